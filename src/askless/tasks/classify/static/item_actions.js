// The "Similar" and "Why?" actions on an item.

import { runQuery } from "../../../web/static/api.js";
import { showChoiceDialog, showFormDialog } from "../../../web/static/dialog.js";
import { createElement, createText } from "../../../web/static/dom.js";
import { capitalize } from "../../../web/static/format.js";

/** @import { ItemView } from "../../../web/static/api_types.js" */
/** @import { PageContext } from "../../../web/static/task_module.js" */

/**
 * List the items that are most similar to the item at `index`.
 * @param {PageContext} page
 * @param {number} index
 * @param {string} itemName
 */
export async function showSimilarItems(page, index, itemName) {
  const { indices } = /** @type {{ indices: number[] }} */ (
    await runQuery("similar", { item: index })
  );
  page.showItems(`Similar to ${itemName}`, indices);
}

/**
 * Ask for a label, and show the answers and deductions that settle it for `item`.
 * @param {PageContext} page
 * @param {ItemView} item
 */
export function showExplanationForm(page, item) {
  const suggestions = page.setup.labels.map(({ key }) => key);
  return showFormDialog({
    title: "Why does this item have, or lack, a label?",
    description: item.text,
    fields: { label: { title: "Label", isRequired: true, suggestions } },
    submitTitle: "Explain",
    async onSubmit({ label }) {
      const report = await runQuery("why", { item: item.index, label });
      const [verdict, ...steps] = /** @type {{ steps: string[] }} */ (report).steps;
      const title = verdict ? capitalize(verdict) : `No answer settles “${label}” for this item`;
      const chain = createElement(
        "ol",
        "chain",
        steps.map((step) => createText("li", "", step)),
      );
      const isAskingAgain = await showChoiceDialog(title, chain, [
        { title: "Another label", value: true },
        { title: "Close", value: false, className: "primary", isDefault: true },
      ]);
      return !isAskingAgain;
    },
  });
}
