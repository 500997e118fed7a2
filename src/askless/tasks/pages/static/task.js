// The pages task's part of the page: a card on which a saved page's values are clicked.

import { runQuery } from "../../../web/static/api.js";
import { renderPrefillNote } from "../../../web/static/components/prefill_note.js";
import { createButton, createElement, createEmptyState } from "../../../web/static/dom.js";
import { formatCount } from "../../../web/static/format.js";
import { PageEditor } from "./page_editor.js";
import { PageState } from "./page_state.js";

/** @import { CardRenderer, TaskModule } from "../../../web/static/task_module.js" */
/** @import { Answer, TextNode } from "./page_state.js" */

/**
 * @typedef {object} PageCardContent
 * @property {string} name
 * @property {string} html
 * @property {string} style_sheet
 * @property {string} text
 * @property {TextNode[]} nodes
 * @property {string} problem
 */
/**
 * @typedef {object} PageHints
 * @property {Answer} values
 * @property {Record<string, string>} anchors
 * @property {string[]} suggested_fields
 */

/**
 * Replace the card's predictions, which predate the latest answer, once the model has caught up.
 *
 * @param {PageEditor} editor
 * @param {unknown} item
 * @param {string[]} keptFields
 */
async function refreshPredictions(editor, item, keptFields) {
  const hints = /** @type {PageHints} */ (await runQuery("hints", { item }));
  const entries = Object.entries(hints.values).filter(([field]) => !keptFields.includes(field));
  editor.updateSuggestions(Object.fromEntries(entries), hints.anchors);
}

/** @type {CardRenderer} */
function renderPageCard(card, { setup, submit }) {
  const content = /** @type {PageCardContent} */ (card.content);
  if (content.problem) {
    const element = createEmptyState(`This page is refused: ${content.problem}.`);
    return { title: content.name, element, actions: [] };
  }
  const hints = /** @type {PageHints | null} */ (card.hints);
  const stored = /** @type {Answer} */ (card.answers[0]?.answer ?? {});
  const fields = setup.labels.map(({ key }) => key);
  const state = new PageState(content, fields, { ...hints?.values, ...stored });
  const editor = new PageEditor(content, state, hints?.anchors ?? {});
  const note = renderPrefillNote(card, formatCount(Object.values(stored).flat().length, "value"));
  if (note) editor.element.append(note);

  const status = createElement("span", { className: "help", role: "status" });
  // An audit or a second opinion has no hints, and must show no prediction.
  if (hints) {
    status.textContent = "Updating the predictions…";
    refreshPredictions(editor, card.question.item, [
      ...hints.suggested_fields,
      ...Object.keys(stored),
    ])
      .then(() => status.replaceChildren())
      .catch(() => status.replaceChildren("The predictions could not be updated."));
  }

  const submitValues = () => submit([{ question: card.question, answer: state.toAnswer() }]);
  return {
    title: `Where are the fields of ${content.name}?`,
    element: editor.element,
    actions: [createButton("Accept", submitValues, { key: "Enter", className: "primary" }), status],
    handleKey(event) {
      if (event.key !== "Enter") return editor.handleKey(event);
      submitValues();
      return true;
    },
    focus: () => editor.focus(),
    undoEdit: () => editor.undoEdit(),
    redoEdit: () => editor.redoEdit(),
  };
}

/** @type {TaskModule} */
export default { cardRenderers: { WhichValues: renderPageCard } };
