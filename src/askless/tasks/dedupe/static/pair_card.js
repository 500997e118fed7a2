// The card that shows two records side by side, with their differences marked.

import { createBinaryEditor } from "../../../web/static/components/binary_choice.js";
import { createElement, createText } from "../../../web/static/dom.js";

/** @import { CardRenderer } from "../../../web/static/task_module.js" */

/** @typedef {{ text: string, is_different: boolean }} TextSegment */
/** @typedef {{ name: string, left: TextSegment[], right: TextSegment[] }} FieldRow */
/** @typedef {{ left_name: string, right_name: string, fields: FieldRow[] }} PairCard */

/** @type {CardRenderer} */
export function renderPairCard(card, context) {
  const content = /** @type {PairCard} */ (card.content);
  const headers = [content.left_name, content.right_name].map((name) =>
    createElement("th", { scope: "col" }, createText("bdi", "", name)),
  );
  const rows = content.fields.map(({ name, left, right }) =>
    createElement(
      "tr",
      "",
      createText("th", { scope: "row" }, name),
      renderCell(left),
      renderCell(right),
    ),
  );
  const table = createElement(
    "table",
    "",
    createElement("thead", "", createElement("tr", "", createElement("td"), headers)),
    createElement("tbody", "", rows),
  );
  return createBinaryEditor(card, context, {
    title: "Are these the same?",
    body: createElement("div", "record-pair", table),
    trueTitle: "Same",
    falseTitle: "Different",
  });
}

/** @param {TextSegment[]} segments */
function renderCell(segments) {
  if (segments.length === 0) return createElement("td", "missing-value", "missing");
  const parts = segments.map(({ text, is_different: isDifferent }) =>
    isDifferent ? createElement("mark", "", text) : text,
  );
  return createText("td", "", parts);
}
