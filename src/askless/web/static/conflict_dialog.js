/** Shows why answers were refused, and asks which answers stay. */

import { renderAnnotationRow, renderItems } from "./annotation_list.js";
import { showChoiceDialog } from "./dialog.js";
import { createElement, createText } from "./dom.js";
import { capitalize, formatCount, formatNumber } from "./format.js";

/** @import { ConflictReport, RefusedAnswer } from "./api_types.js" */

/**
 * Return the changes to the submission that the person chose, or null to store nothing.
 *
 * @param {ConflictReport} conflict
 * @returns {Promise<{withdraw: number[], skip_conflicts: boolean} | null>}
 */
export function askConflictResolution({ refused, submitted_count: submittedCount }) {
  const withdraw = [...new Set(refused.flatMap(({ opposing }) => opposing.map(({ id }) => id)))];
  const isBulk = submittedCount > 1;
  const restCount = submittedCount - refused.length;
  const isReplaceable = refused.every(({ opposing }) => opposing.length > 0);
  const earlier = withdraw.length > 1 ? "earlier answers" : "earlier answer";
  const backTitle = isBulk ? "Cancel" : isReplaceable ? `Keep the ${earlier}` : "Back";
  const choices = [
    { title: backTitle, value: null },
    isReplaceable && {
      title: isBulk ? `Replace ${formatCount(withdraw.length, "answer")}` : "Use my new answer",
      value: { withdraw, skip_conflicts: false },
      className: "danger",
    },
    restCount > 0 && {
      title: `Save only the other ${formatNumber(restCount)}`,
      value: { withdraw: [], skip_conflicts: true },
      className: "primary",
    },
  ].filter((choice) => choice !== false);
  const title = isBulk
    ? `Conflicts in ${formatNumber(refused.length)} of ${formatCount(submittedCount, "answer")}`
    : `This answer contradicts ${isReplaceable ? `the ${earlier}` : "the rules"}`;
  const body = refused.map((entry) => renderRefusal(entry, isBulk));
  return showChoiceDialog(title, body, choices);
}

/**
 * @param {RefusedAnswer} refusal
 * @param {boolean} includeItems
 */
function renderRefusal({ items, summary, chain, opposing }, includeItems) {
  const steps = chain.map((step) => createText("li", "", step));
  const rows = opposing.map((annotation) => renderAnnotationRow(annotation));
  const shownIndices = new Set(opposing.flatMap((entry) => entry.items.map(({ index }) => index)));
  return createElement(
    "section",
    "refusal",
    includeItems && renderItems(items.filter(({ index }) => !shownIndices.has(index))),
    createText("p", "conflict-reason", capitalize(summary)),
    steps.length > 0 && createElement("ol", "chain", steps),
    rows.length > 0 && [
      createElement("h3", "", "Replacing withdraws"),
      createElement("ul", "rows", rows),
    ],
  );
}
