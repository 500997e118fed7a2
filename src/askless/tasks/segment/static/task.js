// The segment task's part of the page: a card on which a string's fields are marked.

import { createSpanCard, getInitialSpans } from "../../../web/static/components/span_card.js";
import { SpanEditor } from "../../../web/static/components/span_editor.js";

/** @import { CardRenderer, TaskModule } from "../../../web/static/task_module.js" */

/** @typedef {{ text: string, token_bounds: [number, number][] }} SpanCardContent */

/** @type {CardRenderer} */
function renderFieldsCard(card, { setup, submit }) {
  const content = /** @type {SpanCardContent} */ (card.content);
  const editor = new SpanEditor({
    text: content.text,
    tokenBounds: content.token_bounds,
    spans: getInitialSpans(card),
    labels: setup.labels,
    clearTitle: "No field",
  });
  const title = "Where are the fields?";
  const getSpans = () => editor.spans;
  return createSpanCard(card, { title, noun: "field", editor, getSpans, submit });
}

/** @type {TaskModule} */
export default { cardRenderers: { WhichFields: renderFieldsCard } };
