// The cards of the classify task, and the bulk editor.

import { createBinaryEditor } from "../../../web/static/components/binary_choice.js";
import { renderPrefillNote } from "../../../web/static/components/prefill_note.js";
import { createElement, createText } from "../../../web/static/dom.js";
import { formatCount, formatPercent } from "../../../web/static/format.js";
import { buildAnswers, listPrefilledLabels } from "./answers.js";
import { buildLabelIndex } from "./label_index.js";
import { createLabelPicker } from "./label_picker.js";
import { createPickerState } from "./picker_state.js";

/** @import { Card, Setup } from "../../../web/static/api_types.js" */
/** @import { BulkEditor, CardRenderer } from "../../../web/static/task_module.js" */
/** @import { LabelIndex } from "./label_index.js" */

/** @typedef {{ items: Record<string, string>[], known: string[], evidence: string[] }} LabelCard */
/** @typedef {{ likely: { label: string, probability: number }[], words: string[] }} LabelHints */

const LONG_TEXT_LENGTH = 400;

/** @type {WeakMap<Setup, LabelIndex>} */
const labelIndexCache = new WeakMap();

/** @type {CardRenderer} */
export function renderLabelsCard(card, { setup, submit }) {
  const { content, hints } = parseCard(card);
  const among = /** @type {string[] | undefined} */ (card.question.among);
  const prefilledLabels = listPrefilledLabels(card.answers);
  const state = createPickerState(getLabelIndex(setup, among), {
    likely: hints?.likely,
    pickedKeys: card.answers.length > 0 ? prefilledLabels : content.known,
    // A card's `among` is a group of mutually exclusive labels.
    isSingleLabel: isSingleLabel(setup) || among !== undefined,
    requiresConfirmation: card.annotation_ids.length > 0,
  });
  const picker = createLabelPicker(state, (answer) => submit(buildAnswers(card.question, answer)));
  const isPartial = card.answers.every(({ question }) => question.kind === "HasLabel");
  const description = prefilledLabels.join(", ") || "no label";
  const note = renderPrefillNote(card, isPartial ? `${description} (partly sure)` : description);
  const item = renderItem(content.items[0], hints?.words);
  return {
    ...picker,
    title: state.isSingleLabel ? "Which label applies?" : "Which labels apply?",
    element: createElement("div", "stack", item, note, picker.element),
  };
}

/** @type {CardRenderer} */
export function renderHasLabelCard(card, context) {
  const { content, hints } = parseCard(card);
  const key = String(card.question.label);
  const label = getLabelIndex(context.setup).labelsByKey.get(key);
  const probability = hints?.likely[0]?.probability;
  const subject = createElement(
    "div",
    "question-subject",
    createText("p", "subject-name", label?.path ?? key),
    probability !== undefined && createElement("p", "help", `Model: ${formatPercent(probability)}`),
    label?.description ? createText("p", "subject-description", label.description) : null,
  );
  const body = [renderItem(content.items[0], hints?.words), subject];
  return createBinaryEditor(card, context, { title: "Does this label apply?", body });
}

/** @type {CardRenderer} */
export function renderRelationCard(card, context) {
  const { items, evidence } = parseCard(card).content;
  const relation = createText("p", "subject-name", String(card.question.relation));
  const body = [
    createElement(
      "div",
      "relation",
      renderItem(items[0]),
      createElement("div", "question-subject", relation),
      renderItem(items[1]),
    ),
    ...evidence.map((line) => createText("blockquote", "relation-evidence", line)),
  ];
  return createBinaryEditor(card, context, { title: "Does this relation hold?", body });
}

/** @type {BulkEditor["createEditor"]} */
export function createBulkLabelEditor({ setup, submit, selectedCount, firstIndex }) {
  const options = { isSingleLabel: isSingleLabel(setup), requiresConfirmation: true };
  const question = { kind: "WhichLabels", item: firstIndex };
  const picker = createLabelPicker(createPickerState(getLabelIndex(setup), options), (answer) =>
    submit(buildAnswers(question, answer)),
  );
  return { ...picker, title: `Which labels apply to ${formatCount(selectedCount, "item")}?` };
}

/** @param {Card} card */
function parseCard({ content, hints }) {
  return {
    content: /** @type {LabelCard} */ (content),
    hints: /** @type {LabelHints | null} */ (hints),
  };
}

/** @param {Setup} setup */
function isSingleLabel(setup) {
  return setup.settings?.is_single_label === true;
}

/**
 * @param {Setup} setup
 * @param {string[]} [among] The keys of the only labels to include.
 */
function getLabelIndex(setup, among) {
  if (among) return buildLabelIndex(setup.labels.filter(({ key }) => among.includes(key)));
  const index = labelIndexCache.get(setup) ?? buildLabelIndex(setup.labels);
  labelIndexCache.set(setup, index);
  return index;
}

/**
 * @param {Record<string, string>} [cells]
 * @param {string[]} [markedWords] In lower case.
 */
function renderItem(cells = {}, markedWords = []) {
  const entries = Object.entries(cells);
  const isLong = entries.some(([, value]) => value.length > LONG_TEXT_LENGTH);
  return createElement(
    "div",
    isLong ? "item-cells long" : "item-cells",
    entries.length === 0 && createElement("p", "muted", "(empty)"),
    entries.map(([name, value]) => [
      entries.length > 1 && createText("h3", "", name),
      createText("p", "", markWords(value, markedWords)),
    ]),
  );
}

/**
 * @param {string} text
 * @param {string[]} words
 */
function markWords(text, words) {
  if (words.length === 0) return [text];
  return text
    .split(/([\p{L}\p{M}\p{N}]+)/u)
    .map((part) => (words.includes(part.toLowerCase()) ? createElement("mark", "", part) : part));
}
