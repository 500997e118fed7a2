// The editor of a question whose answer is true or false.

import { createButton, createElement } from "../dom.js";
import { renderPrefillNote } from "./prefill_note.js";

/** @import { Card } from "../api_types.js" */
/** @import { Child } from "../dom.js" */
/** @import { CardContext, CardEditor } from "../task_module.js" */

const ANSWERS_BY_KEY = new Map([
  ["y", true],
  ["1", true],
  ["n", false],
  ["2", false],
]);

/**
 * Create the editor. A pre-filled answer is shown as pressed, and Enter submits it.
 * @param {Card} card
 * @param {CardContext} context
 * @param {{ title: string, body: Child, trueTitle?: string, falseTitle?: string }} options
 * @returns {CardEditor}
 */
export function createBinaryEditor(card, context, options) {
  const { title, body, trueTitle = "Yes", falseTitle = "No" } = options;
  const prefilled = card.answers.at(-1)?.answer;
  /** @param {boolean} answer */
  const submitAnswer = (answer) => context.submit([{ question: card.question, answer }]);
  const actions = [true, false].map((answer) => {
    const button = createButton(answer ? trueTitle : falseTitle, () => submitAnswer(answer), {
      key: answer ? "Y" : "N",
      className: answer ? "binary-choice positive" : "binary-choice negative",
    });
    if (prefilled !== undefined) button.ariaPressed = String(answer === prefilled);
    return button;
  });
  const note = renderPrefillNote(card, prefilled ? trueTitle : falseTitle);
  return {
    title,
    element: createElement("div", "stack", body, note),
    actions,
    handleKey({ key }) {
      const answer = key === "Enter" ? prefilled : ANSWERS_BY_KEY.get(key.toLowerCase());
      if (typeof answer !== "boolean") return false;
      submitAnswer(answer);
      return true;
    },
  };
}
