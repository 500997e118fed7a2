// The entities task's part of the page: a card on which the mentions of a passage are marked.

import { createSpanCard, getInitialSpans } from "../../../web/static/components/span_card.js";
import { SpanEditor } from "../../../web/static/components/span_editor.js";
import { createElement } from "../../../web/static/dom.js";

/** @import { Span } from "../../../web/static/components/span_state.js" */
/** @import { CardRenderer, TaskModule } from "../../../web/static/task_module.js" */

/**
 * @typedef {object} PassageCardContent See `cards.py`.
 * @property {string} text
 * @property {[number, number][]} token_bounds
 * @property {number} offset
 * @property {[number, number]} passage
 * @property {number} document_length
 */

/**
 * @param {readonly Span[]} spans
 * @param {number} distance
 */
function shiftSpans(spans, distance) {
  return spans.map((span) => ({ ...span, start: span.start + distance, end: span.end + distance }));
}

/** @param {PassageCardContent} content */
function renderPosition({ offset, passage: [start, end], document_length: length }) {
  const [first, last, total] = [offset + start + 1, offset + end, length].map((count) =>
    count.toLocaleString("en"),
  );
  const text = `Characters ${first} to ${last} of ${total}. The grey text is only context.`;
  return createElement("p", "help passage-position", text);
}

/** @type {CardRenderer} */
function renderPassageCard(card, { setup, submit }) {
  const content = /** @type {PassageCardContent} */ (card.content);
  const { offset, text } = content;
  const [start, end] = content.passage;
  const length = Array.from(text).length;
  const spans = shiftSpans(getInitialSpans(card), -offset);
  // An imported answer can have spans anywhere in the document.
  const hiddenSpans = spans.filter((span) => span.start < 0 || span.end > length);
  const editor = new SpanEditor({
    text,
    tokenBounds: content.token_bounds,
    spans: spans.filter((span) => !hiddenSpans.includes(span)),
    labels: setup.labels,
    clearTitle: "No entity",
    passage: { start, end },
  });
  if (end - start < content.document_length) editor.element.append(renderPosition(content));
  const title = "Which entities are mentioned?";
  const getSpans = () => shiftSpans([...editor.spans, ...hiddenSpans], offset);
  return createSpanCard(card, { title, noun: "mention", editor, getSpans, submit });
}

/** @type {TaskModule} */
export default { cardRenderers: { WhichEntities: renderPassageCard } };
