/** The card of one chosen question, pre-filled with its stored answer. */

import { submitAnswers } from "../actions.js";
import { callApi } from "../api.js";
import { CardPanel, createCardEditor, getCardKey } from "../card_panel.js";
import { createButton, createElement } from "../dom.js";
import { store } from "../store.js";

/** @import { AnnotationRequest, Card, QuestionRequest } from "../api_types.js" */
/** @import { PageContext, View } from "../task_module.js" */

/**
 * @param {PageContext} page
 * @param {QuestionRequest | AnnotationRequest} request
 * @returns {View}
 */
export function createChangeView(page, request) {
  const panel = new CardPanel();
  let shownKey = "";
  let isStored = false;

  async function refresh() {
    const { actionCount } = store.state;
    if (panel.isSaving) return;
    if (isStored) return panel.element.isConnected ? page.closeView() : undefined;
    const card = await ("question" in request
      ? callApi("question", request)
      : callApi("annotation", request));
    if (getCardKey(card) !== shownKey) render(card);
    shownKey = getCardKey(card);
    panel.markCurrent(actionCount);
  }

  /** @param {Card} card */
  function render(card) {
    const { question, purpose, strategy, annotation_ids: withdraw } = card;
    const editor = createCardEditor(card, (answers, schemaVersion) => {
      const fields = { answers, withdraw, schema_version: schemaVersion };
      panel.save(async () => {
        isStored = await submitAnswers({ ...fields, card: { question, purpose, strategy } });
      }, refresh);
    });
    panel.showEditor(editor, {
      badge: withdraw.length > 0 && createElement("span", "badge", "Changing a stored answer"),
      actions: createButton("Cancel", () => page.closeView(), { key: "Esc", className: "quiet" }),
    });
  }

  return { ...panel.getKeyTarget(), element: panel.element, refresh };
}
