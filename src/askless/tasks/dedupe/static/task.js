// The dedupe task's part of the page.

import { createButton, createElement, createHeading } from "../../../web/static/dom.js";
import { formatCount } from "../../../web/static/format.js";
import { createChangeList } from "./change_list.js";
import { SAME_TEMPLATE } from "./cluster_answers.js";
import { createClusterList } from "./cluster_list.js";
import { openCluster } from "./cluster_view.js";
import { renderPairCard } from "./pair_card.js";

/** @import { BulkEditor, TaskModule, ViewFactory } from "../../../web/static/task_module.js" */

const TAB_PAGE_SIZE = 20;
const REVIEW_PAGE_SIZE = 5;

/** @type {ViewFactory} */
function createClustersTab(page) {
  const list = createClusterList(page, TAB_PAGE_SIZE);
  const help = "The least confident come first. To find a row's cluster, use Search.";
  const element = createElement(
    "div",
    "stack",
    createHeading("h1", "Clusters", help),
    list.element,
  );
  return { element, refresh: list.refresh };
}

/** @type {BulkEditor["createEditor"]} */
function createSameEditor({ submit, selectedCount }) {
  const submitSame = () => submit([SAME_TEMPLATE]);
  return {
    title: `Are these ${formatCount(selectedCount, "row")} the same?`,
    element: createElement("p", "muted", "They will be in one cluster."),
    actions: [createButton("Same", submitSame, { key: "Enter", className: "primary" })],
    handleKey({ key }) {
      if (key === "Enter") submitSame();
      return key === "Enter";
    },
  };
}

/** @type {TaskModule} */
export default {
  cardRenderers: { SameEntity: renderPairCard },
  tabs: [{ title: "Clusters", createView: createClustersTab }],
  reviewSections: [
    {
      title: "Uncertain clusters",
      description: "Open a cluster to confirm, split or merge it.",
      createView: (page) => createClusterList(page, REVIEW_PAGE_SIZE),
    },
    {
      title: "Changed by retraining",
      description: "A split or merge changes no other cluster. Other answers retrain the model.",
      createView: (page) => createChangeList(page, REVIEW_PAGE_SIZE),
    },
  ],
  bulkEditor: {
    title: "The selected rows are the same",
    minSelectedCount: 2,
    createEditor: createSameEditor,
  },

  createRowActions({ list, items: [item] }, page) {
    if (list !== "search" || !item) return [];
    return [createButton("Cluster", () => openCluster(page, item.index))];
  },
};
