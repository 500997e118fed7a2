// The paged list of the clusters that retraining has changed.

import { renderItems, renderRow } from "../../../web/static/annotation_list.js";
import { runQuery } from "../../../web/static/api.js";
import {
  createButton,
  createElement,
  createEmptyState,
  createText,
} from "../../../web/static/dom.js";
import { formatCount } from "../../../web/static/format.js";
import { createPagedList } from "../../../web/static/paged_list.js";
import { openCluster } from "./cluster_view.js";

/** @import { PageContext, View } from "../../../web/static/task_module.js" */
/** @import { Cluster, RecordView } from "./cluster_view.js" */

/** @typedef {Cluster & { added: RecordView[], removed: RecordView[] }} ClusterChange */
/** @typedef {{ rows: ClusterChange[], total_count: number, answer_count: number }} ChangePage */

const PREVIEW_RECORD_COUNT = 2;

/**
 * @param {PageContext} page
 * @param {number} pageSize
 * @returns {View}
 */
export function createChangeList(page, pageSize) {
  const summary = createElement("p", "change-summary");
  const list = createPagedList({
    pageSize,
    loadingMessage: "Comparing the clusters…",
    async loadPage(offset) {
      const changes = /** @type {ChangePage} */ (
        await runQuery("changes", { offset, limit: pageSize })
      );
      const answers = formatCount(changes.answer_count, "answer");
      const clusters = formatCount(changes.total_count, "other cluster");
      summary.textContent = `The latest ${answers} changed ${clusters}.`;
      summary.hidden = changes.total_count === 0;
      return changes;
    },
    renderRow: (change) =>
      renderRow(
        renderChange(change),
        createButton("Inspect", () => openCluster(page, change.id)),
      ),
    renderEmpty: () => createEmptyState("No other cluster has changed"),
  });
  return { element: createElement("div", "stack", summary, list.element), refresh: list.refresh };
}

/** @param {ClusterChange} change */
function renderChange({ size, records, added, removed }) {
  const addedIndices = new Set(added.map(({ index }) => index));
  const kept = records.filter(({ index }) => !addedIndices.has(index));
  /** @type {(title: string, changed: RecordView[]) => HTMLElement[]} */
  const renderChanged = (title, changed) =>
    changed.slice(0, PREVIEW_RECORD_COUNT).map(({ text }) => createText("p", "help", title + text));
  return [
    ...renderItems(kept.slice(0, 1)),
    ...renderChanged("Joined: ", added),
    ...renderChanged("Left: ", removed),
    createElement("p", "help", `Now ${formatCount(size, "row")}`),
  ];
}
