/** The card that answers for all selected items at once. */

import { submitAnswers } from "../actions.js";
import { CardPanel } from "../card_panel.js";
import { createButton, createElement } from "../dom.js";
import { formatCount } from "../format.js";
import { store } from "../store.js";

/** @import { AnswerEntry } from "../api_types.js" */
/** @import { BulkContext, BulkEditor, PageContext, View } from "../task_module.js" */

/**
 * @param {PageContext} page
 * @param {BulkEditor} bulkEditor
 * @param {Pick<BulkContext, "selection" | "selectedCount" | "firstIndex">} subject
 * @param {() => void} onStored
 * @returns {View}
 */
export function createBulkView(page, bulkEditor, subject, onStored) {
  const panel = new CardPanel();
  let shownVersion = -1;
  let isStored = false;

  async function refresh() {
    if (panel.isSaving) return;
    if (isStored) return panel.element.isConnected ? page.closeView() : undefined;
    if (page.setup.counts.schema_version !== shownVersion) render();
    panel.markCurrent(store.state.actionCount);
  }

  function render() {
    const { setup } = page;
    shownVersion = setup.counts.schema_version;
    const fields = { selection: subject.selection, schema_version: shownVersion };
    /** @param {AnswerEntry[]} answers */
    const submit = (answers) =>
      panel.save(async () => {
        isStored = await submitAnswers({ ...fields, answers });
        if (isStored) onStored();
      }, refresh);
    panel.showEditor(bulkEditor.createEditor({ ...subject, setup, submit }), {
      badge: createElement("span", "badge", formatCount(subject.selectedCount, "selected item")),
      actions: createButton("Cancel", () => page.closeView(), { key: "Esc", className: "quiet" }),
    });
  }

  return { ...panel.getKeyTarget(), element: panel.element, refresh };
}
