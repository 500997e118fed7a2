/** The forms of the Progress tab: the goal, and the precision at which predictions are accepted. */

import { callApi } from "../api.js";
import { showChoiceDialog, showFormDialog } from "../dialog.js";
import { createElement } from "../dom.js";

/** @import { Status } from "../api_types.js" */

const DIGIT_COUNT = 6;
const DEFAULT_PRECISION = 0.95;

/** @param {number} share From 0 to 1. It is not rounded to whole percents. */
export function formatGoal(share) {
  return `${Number((100 * share).toPrecision(DIGIT_COUNT))}%`;
}

/** @param {string} text Such as "95", "99,5 %" or "0.95". */
function parseShare(text) {
  const value = Number(text.replace(",", ".").replace(/%$/, ""));
  if (!(value > 0 && value < 100)) throw new Error("enter a percentage between 0 and 100");
  const isFraction = value < 1 && !text.endsWith("%");
  return Number((isFraction ? value : value / 100).toPrecision(DIGIT_COUNT));
}

/**
 * @param {Status} status
 * @param {(goal: number) => Promise<void>} setGoal
 */
export function showGoalForm({ objective, goal }, setGoal) {
  const help = `The advice is to stop when the ${objective} is very likely above it.`;
  return showFormDialog({
    title: "Set the goal",
    fields: { goal: { title: "Goal", value: formatGoal(goal), help, isRequired: true } },
    submitTitle: "Save",
    async onSubmit(values) {
      await setGoal(parseShare(values.goal));
      return true;
    },
  });
}

export function showPrecisionForm() {
  const help = "The share of the accepted predictions that must be right.";
  const value = formatGoal(DEFAULT_PRECISION);
  return showFormDialog({
    title: "Accept predictions",
    fields: { precision: { title: "Precision", value, help, isRequired: true } },
    submitTitle: "Check the audits",
    async onSubmit(values) {
      const precision = parseShare(values.precision);
      const { threshold, text } = await callApi("precision", { min_precision: precision });
      const command = createElement("code", "", `askless export --min-precision ${precision}`);
      const body = [
        createElement("p", "", text),
        threshold !== null && createElement("p", "", "To mark them, run ", command),
      ];
      await showChoiceDialog("What the audits show", body, [{ title: "Close", value: true }]);
      return true;
    },
  });
}
