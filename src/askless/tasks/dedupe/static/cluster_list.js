// The paged list of all clusters, the least confident first.

import { renderItems, renderRow } from "../../../web/static/annotation_list.js";
import { runQuery } from "../../../web/static/api.js";
import { createButton, createElement, createEmptyState } from "../../../web/static/dom.js";
import { formatCount, formatPercent } from "../../../web/static/format.js";
import { createPagedList } from "../../../web/static/paged_list.js";
import { openCluster } from "./cluster_view.js";

/** @import { PageContext, View } from "../../../web/static/task_module.js" */
/** @import { ClusterDetail } from "./cluster_view.js" */

/** @typedef {{ rows: ClusterDetail[], total_count: number }} ClusterPage */

const PREVIEW_RECORD_COUNT = 3;

/**
 * @param {PageContext} page
 * @param {number} pageSize
 * @returns {View}
 */
export function createClusterList(page, pageSize) {
  return createPagedList({
    pageSize,
    loadingMessage: "Clustering the records…",
    loadPage: async (offset) =>
      /** @type {ClusterPage} */ (await runQuery("clusters", { offset, limit: pageSize })),
    renderRow: (cluster) =>
      renderRow(
        renderSummary(cluster),
        createButton("Open", () => openCluster(page, cluster.id)),
      ),
    renderEmpty: () => createEmptyState("No clusters yet", "Answer some pairs first."),
  });
}

/** @param {ClusterDetail} cluster */
function renderSummary({ size, confidence, records, rival }) {
  const preview = records.slice(0, PREVIEW_RECORD_COUNT);
  const details = [
    size > preview.length
      ? `${preview.length} of ${formatCount(size, "row")}`
      : formatCount(size, "row"),
    `${formatPercent(confidence)} confidence`,
    rival && "nearly merged with another cluster",
  ];
  return [...renderItems(preview), createElement("p", "help", details.filter(Boolean).join(" · "))];
}
