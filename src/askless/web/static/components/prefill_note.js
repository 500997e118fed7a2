// Says which earlier answer a card starts from.

import { createElement, createText } from "../dom.js";

/** @import { Card } from "../api_types.js" */

/**
 * Return the note for a card that has `answers`, or else null.
 * @param {Card} card
 * @param {string} description The answer as a short text.
 */
export function renderPrefillNote(card, description) {
  if (card.answers.length === 0) return null;
  const title = card.annotation_ids.length > 0 ? "Stored answer: " : "Undone answer: ";
  return createElement("p", "prefill-note", title, createText("bdi", "", description));
}
