/** The chart of estimated quality against the number of answers. */

import { formatNumber, formatPercent } from "../format.js";

/** @import { QualityEstimate } from "../api_types.js" */

const PLOT = { left: 56, right: 620, top: 12, bottom: 182 };
const GRID_SHARES = [0, 0.25, 0.5, 0.75, 1];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** @param {QualityEstimate[]} curve */
export function renderLearningCurve(curve) {
  const { left, right, top, bottom } = PLOT;
  const maxAnswerCount = Math.max(1, ...curve.map((point) => point.answers));
  /** @param {number} answerCount */
  const getX = (answerCount) => left + ((right - left) * answerCount) / maxAnswerCount;
  /** @param {number} share */
  const getY = (share) => bottom - (bottom - top) * share;
  /** @param {"value" | "low" | "high"} name */
  const listPoints = (name) => curve.map((point) => `${getX(point.answers)},${getY(point[name])}`);
  /** @type {(x: number, y: number, text: string, anchor?: string) => Element} */
  const createLabel = (x, y, text, anchor = "middle") =>
    createSvgElement("text", { x, y, "text-anchor": anchor }, text);

  const grid = GRID_SHARES.flatMap((share) => [
    createSvgElement("line", { x1: left, x2: right, y1: getY(share), y2: getY(share) }),
    createLabel(left - 8, getY(share) + 4, formatPercent(share), "end"),
  ]);
  const markers = curve.flatMap(({ answers, value }) => [
    createSvgElement("circle", { cx: getX(answers), cy: getY(value), r: 3.5 }),
    createLabel(getX(answers), bottom + 20, formatNumber(answers)),
  ]);
  const interval = [...listPoints("high"), ...listPoints("low").reverse()];
  const values = curve.map((point) => `${formatPercent(point.value)} at ${point.answers} answers`);
  const description = `Learning curve: ${values.join(", ")}`;
  return createSvgElement(
    "svg",
    { viewBox: "0 0 640 230", class: "chart", role: "img", "aria-label": description },
    ...grid,
    createSvgElement("polygon", { points: interval.join(" ") }),
    createSvgElement("polyline", { points: listPoints("value").join(" ") }),
    ...markers,
    createLabel((left + right) / 2, bottom + 42, "answers trained on"),
  );
}
