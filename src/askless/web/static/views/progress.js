/** The Progress tab: quality, the learning curve, counts, and whether to stop. */

import { callApi } from "../api.js";
import {
  createButton,
  createElement,
  createHeading,
  createLoadingState,
  createText,
  setChildren,
} from "../dom.js";
import { formatCount, formatNumber, formatPercent } from "../format.js";
import { formatGoal, showGoalForm, showPrecisionForm } from "./goal_forms.js";
import { renderLearningCurve } from "./learning_curve.js";

/** @import { LabelCount, Status } from "../api_types.js" */
/** @import { Child } from "../dom.js" */
/** @import { ViewFactory } from "../task_module.js" */

/** @type {Record<"current" | "outdated", [string, string]>} */
const TUNING_TEXTS = {
  current: ["Fine-tuned", "on your answers, apart from the audits"],
  outdated: ["Original", "The tuned one is not used: its answers or labels have changed"],
};

/** @type {ViewFactory} */
export function createProgressView() {
  const element = createElement("div", "stack", createLoadingState("Measuring…"));
  let latestRequestId = 0;

  async function refresh() {
    const requestId = ++latestRequestId;
    const status = await callApi("status", {});
    if (requestId === latestRequestId) setChildren(element, renderStatus(status, setGoal));
  }

  /** @param {number} goal */
  async function setGoal(goal) {
    const requestId = ++latestRequestId;
    const status = await callApi("goal", { goal });
    if (requestId === latestRequestId) setChildren(element, renderStatus(status, setGoal));
  }

  return { element, refresh };
}

/**
 * @param {Status} status
 * @param {(goal: number) => Promise<void>} setGoal
 */
function renderStatus(status, setGoal) {
  const { advice, curve, labels = [], weakest } = status;
  const people = Object.entries(status.people).map(([name, count]) => [name, formatNumber(count)]);
  return [
    createElement(
      "div",
      "actions",
      createElement("h1", "", "Progress"),
      createElement("span", "spacer"),
      createButton("Accept predictions", showPrecisionForm),
      createButton(`Goal: ${formatGoal(status.goal)}`, () => showGoalForm(status, setGoal)),
    ),
    advice ? createText("p", "callout advice", advice) : null,
    createElement("div", "figures", renderFigures(status)),
    curve.length > 1 &&
      renderPanel("Learning curve", "With its 95% interval.", renderLearningCurve(curve)),
    status.machine_sources.length > 0 &&
      renderPanel(
        "Machine labels",
        "Each source and askless, on the audits that the source has labelled.",
        renderMachineSources(status.machine_sources),
      ),
    labels.length > 0 &&
      renderPanel("Labels", `Weakest: ${weakest.join(", ")}`, renderLabelCounts(labels)),
    people.length > 1 &&
      renderPanel("People", "Standing answers by name.", renderTable(["Name", "Answers"], people)),
  ];
}

/** @param {Status} status */
function renderFigures(status) {
  const { quality, minority_quality: minority, recall, agreement, measure } = status;
  const interval = quality && formatInterval(quality.low, quality.high);
  const audits = formatCount(quality?.audited ?? 0, "audit answer");
  const counts = [
    `on ${formatCount(status.items, "item")}`,
    status.none_answers && `${formatNumber(status.none_answers)} with no label`,
    status.skipped > 0 && `${formatNumber(status.skipped)} skipped`,
    status.set_aside > 0 && `${formatNumber(status.set_aside)} in conflict`,
    status.minutes >= 1 && `${formatNumber(Math.round(status.minutes))} min`,
  ];
  return [
    quality
      ? renderFigure(
          "Quality",
          formatPercent(quality.value),
          `of ${measure}. 95% interval: ${interval}, from ${audits}.`,
        )
      : status.objective === "quality" &&
        renderFigure("Quality", "–", "Measured on audits: one question in ten"),
    minority &&
      renderFigure(
        "Without the commonest answer",
        formatPercent(minority.value),
        `95% interval: ${formatInterval(minority.low, minority.high)}. The advice judges this.`,
      ),
    recall &&
      renderFigure(
        "Recall",
        formatPercent(recall.estimate),
        `are found. 95% interval: ${formatInterval(recall.lower, recall.upper)}.`,
      ),
    renderFigure("Answers", formatNumber(status.answers), counts.filter(Boolean).join(" · ")),
    status.tuning !== "none" && renderFigure("Encoder", ...TUNING_TEXTS[status.tuning]),
    agreement.compared > 0 &&
      renderFigure(
        "Agreement",
        formatPercent(agreement.agreed / agreement.compared),
        `on ${formatCount(agreement.compared, "second opinion")}`,
      ),
  ];
}

/**
 * @param {number} low
 * @param {number} high
 */
function formatInterval(low, high) {
  return `${formatPercent(low)} to ${formatPercent(high)}`;
}

/**
 * @param {string} title
 * @param {string} value
 * @param {string} caption
 */
function renderFigure(title, value, caption) {
  return createElement(
    "div",
    "panel figure",
    createElement("h2", "", title),
    createElement("strong", "", value),
    createText("p", "help", caption),
  );
}

/**
 * @param {string} title
 * @param {string} description
 * @param {Child} content
 */
function renderPanel(title, description, content) {
  return createElement("section", "panel stack", createHeading("h2", title, description), content);
}

/** @param {Status["machine_sources"]} sources */
function renderMachineSources(sources) {
  const rows = sources.map(({ name, labels, audited, source_right, askless_right }) => [
    name,
    ...[labels, audited].map(formatNumber),
    ...[source_right, askless_right].map((count) =>
      audited > 0 && count !== null ? formatPercent(count / audited) : "–",
    ),
  ]);
  return renderTable(["Source", "Labels", "Audits", "Source right", "askless right"], rows);
}

/** @param {LabelCount[]} labels */
function renderLabelCounts(labels) {
  const hasNegatives = labels.some(({ no }) => no !== undefined);
  const rows = labels
    .toSorted((first, second) => first.yes - second.yes)
    .map(({ label, yes, no = 0 }) => [
      label,
      ...(hasNegatives ? [yes, no] : [yes]).map(formatNumber),
    ]);
  return renderTable(hasNegatives ? ["Label", "Yes", "No"] : ["Label", "Count"], rows);
}

/**
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function renderTable(headings, rows) {
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const renderCells = (tag, cells) =>
    createElement(
      "tr",
      "",
      cells.map((cell) => createElement(tag, "", createElement("bdi", "", cell))),
    );
  const head = createElement("thead", "", renderCells("th", headings));
  const body = createElement(
    "tbody",
    "",
    rows.map((cells) => renderCells("td", cells)),
  );
  const table = createElement("table", "counts", head, body);
  return createElement("div", { className: "table-scroll", tabIndex: 0 }, table);
}
