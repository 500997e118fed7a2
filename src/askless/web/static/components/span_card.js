// The card around a span editor: its pre-filled answer, its buttons and the Enter key.

import { createButton } from "../dom.js";
import { formatCount } from "../format.js";
import { renderPrefillNote } from "./prefill_note.js";

/** @import { Card } from "../api_types.js" */
/** @import { CardEditor } from "../task_module.js" */
/** @import { SpanEditor } from "./span_editor.js" */
/** @import { Span } from "./span_state.js" */

/** @typedef {[start: number, end: number, label: string][]} SpanList */

/** @param {Card} card */
function findPrefilledAnswer({ answers }) {
  return answers.find(({ question }) => !question.partial) ?? answers[0];
}

/**
 * Return the spans of the stored answer, or else the suggested ones.
 * @param {Card} card
 * @returns {Span[]}
 */
export function getInitialSpans(card) {
  const spans = findPrefilledAnswer(card)?.answer ?? card.hints?.spans ?? [];
  return /** @type {SpanList} */ (spans).map(([start, end, label]) => ({ start, end, label }));
}

/**
 * @param {Card} card
 * @param {object} options
 * @param {string} options.title
 * @param {string} options.noun What a span is called.
 * @param {SpanEditor} options.editor
 * @param {() => readonly Span[]} options.getSpans Returns the answer.
 * @param {import("../task_module.js").CardContext["submit"]} options.submit
 * @returns {CardEditor}
 */
export function createSpanCard(card, { title, noun, editor, getSpans, submit }) {
  const suffix = findPrefilledAnswer(card)?.question.partial ? ", partly sure" : "";
  const note = renderPrefillNote(card, formatCount(getInitialSpans(card).length, noun) + suffix);
  if (note) editor.element.append(note);

  /** @param {boolean} partial */
  function submitSpans(partial) {
    const answer = getSpans().map(({ start, end, label }) => [start, end, label]);
    submit([{ question: { ...card.question, partial }, answer }]);
  }

  const partialButton = createButton("Partly sure", () => submitSpans(true), { key: "⇧ Enter" });
  partialButton.title = `The marked ${noun}s are right; say nothing about the rest`;
  return {
    title,
    element: editor.element,
    actions: [
      createButton("Accept", () => submitSpans(false), { key: "Enter", className: "primary" }),
      partialButton,
    ],
    handleKey(event) {
      if (event.key !== "Enter") return editor.handleKey(event);
      submitSpans(event.shiftKey);
      return true;
    },
    focus: () => editor.focus(),
    undoEdit: () => editor.undoEdit(),
    redoEdit: () => editor.redoEdit(),
  };
}
