// The classify task's part of the page.

import { createButton } from "../../../web/static/dom.js";
import {
  createBulkLabelEditor,
  renderHasLabelCard,
  renderLabelsCard,
  renderRelationCard,
} from "./cards.js";
import { showExplanationForm, showSimilarItems } from "./item_actions.js";
import { createProposalsView } from "./proposals_view.js";
import { createRulesView } from "./rules_view.js";

/** @import { TaskModule } from "../../../web/static/task_module.js" */

/** @type {TaskModule} */
export default {
  cardRenderers: {
    WhichLabels: renderLabelsCard,
    HasLabel: renderHasLabelCard,
    HasRelation: renderRelationCard,
  },
  questionModeTitles: { labels: "Whole items", "yes-no": "Yes or no" },
  tabs: [
    { title: "Proposals", createView: createProposalsView, isSetupStep: true },
    { title: "Rules", createView: createRulesView },
  ],
  bulkEditor: {
    title: "Label the selected rows",
    minSelectedCount: 1,
    createEditor: createBulkLabelEditor,
  },

  createCardActions({ question: { item } }, page) {
    if (typeof item !== "number") return [];
    const showItems = () => showSimilarItems(page, item, "the current item");
    return [createButton("More like this", showItems, { className: "quiet" })];
  },

  createRowActions({ list, items: [item, otherItem] }, page) {
    if (!item || otherItem) return [];
    return list === "search"
      ? [createButton("Similar", () => showSimilarItems(page, item.index, item.name))]
      : [createButton("Why?", () => showExplanationForm(page, item))];
  },
};
