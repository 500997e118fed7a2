// One whole cluster, which can be confirmed, split, or merged with another.

import { submitAnswers } from "../../../web/static/actions.js";
import { runQuery } from "../../../web/static/api.js";
import {
  createButton,
  createElement,
  createLoadingState,
  createText,
  setChildren,
} from "../../../web/static/dom.js";
import { formatCount, formatPercent } from "../../../web/static/format.js";
import { inputGuard } from "../../../web/static/input_guard.js";
import { buildDifferentSubmission, buildSameSubmission } from "./cluster_answers.js";
import { createRecordSearch } from "./record_search.js";

/** @import { Child } from "../../../web/static/dom.js" */
/** @import { PageContext, View } from "../../../web/static/task_module.js" */

/** @typedef {{ index: number, name: string, text: string, confidence: number }} RecordView */
/** @typedef {{ id: number, size: number, confidence: number, records: RecordView[] }} Cluster */
/** @typedef {Cluster & { rival: Cluster | null }} ClusterDetail */

/**
 * Show the cluster that contains the record at `recordIndex`.
 * @param {PageContext} page
 * @param {number} recordIndex
 */
export function openCluster(page, recordIndex) {
  page.pushView(() => createClusterView(page, recordIndex));
}

/**
 * @param {PageContext} page
 * @param {number} initialIndex
 * @returns {View}
 */
function createClusterView(page, initialIndex) {
  // Cluster ids change with every answer, so both clusters are identified by a record.
  let recordIndex = initialIndex;
  /** @type {number | null} */
  let otherIndex = null;
  let latestRequestId = 0;
  const panels = createElement("div", "stack", createLoadingState());
  const search = createRecordSearch(async (index) => {
    otherIndex = index;
    await refresh();
    panels.lastElementChild?.scrollIntoView({ block: "nearest" });
    // Merge may now be under the pointer, where the second click of a double click lands.
    inputGuard.arm();
  });
  const backButton = createButton("Back", () => page.closeView(), { key: "Esc" });
  const header = createElement(
    "div",
    "actions",
    createElement("h1", "spacer", "Cluster"),
    backButton,
  );

  async function refresh() {
    const requestId = ++latestRequestId;
    const cluster = await loadCluster(recordIndex);
    const candidateIndex = otherIndex ?? cluster.rival?.id;
    const other = candidateIndex === undefined ? null : await loadCluster(candidateIndex);
    if (requestId !== latestRequestId) return;
    const otherTitle = otherIndex === null ? "Nearly merged with" : "Compared with";
    setChildren(
      panels,
      renderMembers(cluster, splitCluster),
      other && other.id !== cluster.id && renderCandidate(cluster, other, otherTitle),
      other?.id === cluster.id &&
        createElement("p", "callout", "The compared row is in this cluster."),
    );
  }

  /** @type {(selected: number[], remaining: number[]) => Promise<boolean>} */
  function splitCluster(selected, remaining) {
    if (selected.includes(recordIndex)) recordIndex = remaining[0] ?? recordIndex;
    return submitAnswers(buildDifferentSubmission(selected, remaining));
  }

  return { element: createElement("div", "stack", header, panels, search), refresh };
}

/** @param {number} recordIndex */
async function loadCluster(recordIndex) {
  return /** @type {ClusterDetail} */ (await runQuery("cluster", { item: recordIndex }));
}

/** @param {Cluster} cluster */
function listIndices({ records }) {
  return records.map(({ index }) => index);
}

/**
 * @param {Cluster} cluster
 * @param {(selected: number[], remaining: number[]) => Promise<boolean>} onSplit
 */
function renderMembers(cluster, onSplit) {
  const title = `${formatCount(cluster.size, "row")} · ${formatPercent(cluster.confidence)} confidence`;
  if (cluster.size === 1)
    return renderPanel(
      "cluster-members",
      title,
      cluster.records.map((record) => renderRecord(record)),
    );
  const indices = listIndices(cluster);
  /** @type {Set<number>} */
  const selected = new Set();
  const splitButton = createButton("Split off the selected rows", () =>
    onSplit(
      [...selected],
      indices.filter((index) => !selected.has(index)),
    ),
  );
  const confirmButton = createButton("These are all the same", () =>
    submitAnswers(buildSameSubmission(indices)),
  );
  const updateButtons = () => {
    splitButton.disabled = selected.size === 0 || selected.size === indices.length;
    confirmButton.disabled = selected.size > 0;
  };
  const rows = cluster.records.map((record) => {
    const checkbox = createElement("input", { type: "checkbox" });
    checkbox.addEventListener("change", () => {
      if (checkbox.checked) selected.add(record.index);
      else selected.delete(record.index);
      updateButtons();
    });
    return renderRecord(record, checkbox);
  });
  updateButtons();
  const help = "Splitting says only that the selected rows differ from the other rows.";
  return renderPanel("cluster-members", title, rows, [
    confirmButton,
    splitButton,
    createElement("p", "help", help),
  ]);
}

/**
 * @param {Cluster} cluster
 * @param {Cluster} other
 * @param {string} title
 */
function renderCandidate(cluster, other, title) {
  const [indices, otherIndices] = [listIndices(cluster), listIndices(other)];
  const help = `Merging says that all ${formatCount(cluster.size + other.size, "row")} are the same.`;
  const rows = other.records.map((record) => renderRecord(record));
  return renderPanel("cluster-candidate", `${title} ${formatCount(other.size, "row")}`, rows, [
    createButton("Merge", () => submitAnswers(buildSameSubmission([...indices, ...otherIndices]))),
    createButton("Keep apart", () =>
      submitAnswers(buildDifferentSubmission(indices, otherIndices)),
    ),
    createElement("p", "help", help),
  ]);
}

/**
 * @param {string} className
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {Child} [actions]
 */
function renderPanel(className, title, rows, actions) {
  return createElement(
    "section",
    `panel stack ${className}`,
    createElement("h2", "", title),
    createElement("ul", "cluster-records", rows),
    actions && createElement("div", "actions", actions),
  );
}

/**
 * @param {RecordView} record
 * @param {HTMLElement} [checkbox]
 */
function renderRecord({ text, name }, checkbox) {
  const details = createElement(
    "span",
    "record-details",
    createText("span", "record-text", text),
    createText("span", "help", name),
  );
  return createElement(
    "li",
    "",
    createElement(checkbox ? "label" : "div", "cluster-record", checkbox, details),
  );
}
