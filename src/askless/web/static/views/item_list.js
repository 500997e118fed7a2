/** A paged list of items with their answers, from which several can be answered at once. */

import { renderAnswer, renderItems, renderRow } from "../annotation_list.js";
import { callApi } from "../api.js";
import { createButton, createElement, createEmptyState, createText, setChildren } from "../dom.js";
import { formatCount, formatNumber } from "../format.js";
import { createPagedList, PAGE_SIZE } from "../paged_list.js";
import { getTask } from "../project.js";
import {
  ALL_ITEMS,
  countSelected,
  isSelected,
  NO_ITEMS,
  serializeSelection,
  toggleItem,
} from "../selection.js";
import { createBulkView } from "./bulk.js";

/** @import { Search, SearchRow } from "../api_types.js" */
/** @import { SelectionState } from "../selection.js" */
/** @import { PageContext } from "../task_module.js" */

/**
 * @param {Search | number[]} source
 * @param {number} offset
 */
async function loadRows(source, offset) {
  if (!Array.isArray(source)) return callApi("search", { search: source, offset });
  const rows = await callApi("items", { indices: source.slice(offset, offset + PAGE_SIZE) });
  return { rows, total_count: source.length };
}

/**
 * Create the list of one source. Its selection never outlives that source.
 *
 * @param {PageContext} page
 * @param {Search | number[]} source A search, or the indices to list.
 */
export function createItemList(page, source) {
  const { bulkEditor, createRowActions } = getTask();
  let selection = NO_ITEMS;
  let totalCount = 0;
  /** @type {Map<number, HTMLInputElement>} The checkbox of each item that has been shown. */
  const checkboxes = new Map();

  const summary = createElement("span", { className: "muted", role: "status" });
  const selectAll = createElement("input", { type: "checkbox" });
  selectAll.addEventListener("change", () =>
    setSelection(selectAll.checked ? ALL_ITEMS : NO_ITEMS),
  );
  const bulkButton = createButton(bulkEditor?.title ?? "", openBulkView, { className: "primary" });
  const toolbar = createElement(
    "div",
    { className: "actions list-toolbar", hidden: true },
    bulkEditor && createElement("label", "select-all", selectAll, "Select all"),
    summary,
    createElement("span", "spacer"),
    bulkEditor && bulkButton,
  );
  const list = createPagedList({
    async loadPage(offset) {
      const result = await loadRows(source, offset);
      totalCount = result.total_count;
      setSelection(selection);
      return result;
    },
    renderRow: renderItemRow,
    renderEmpty: () =>
      createEmptyState("No item matches", "Search matches whole words, and phrases in quotes."),
  });

  /** @param {SelectionState} state */
  function setSelection(state) {
    selection = state;
    const selectedCount = countSelected(selection, totalCount);
    const total = formatCount(totalCount, "item");
    setChildren(
      summary,
      selectedCount ? `${formatNumber(selectedCount)} of ${total} selected` : total,
    );
    toolbar.hidden = totalCount === 0;
    selectAll.checked = selectedCount > 0 && selectedCount === totalCount;
    selectAll.indeterminate = selectedCount > 0 && selectedCount < totalCount;
    bulkButton.disabled = selectedCount < (bulkEditor?.minSelectedCount ?? 1);
    for (const [index, checkbox] of checkboxes) checkbox.checked = isSelected(selection, index);
  }

  function openBulkView() {
    if (!bulkEditor) return;
    const subject = {
      selection: serializeSelection(selection, source),
      selectedCount: countSelected(selection, totalCount),
      firstIndex: checkboxes.keys().find((index) => isSelected(selection, index)) ?? 0,
    };
    page.pushView(() => createBulkView(page, bulkEditor, subject, () => setSelection(NO_ITEMS)));
  }

  /** @param {SearchRow} row */
  function renderItemRow(row) {
    const { index, name, question, annotations } = row;
    const checkbox = createElement("input", {
      type: "checkbox",
      checked: isSelected(selection, index),
      ariaLabel: `Select ${name}`,
      onchange: () => setSelection(toggleItem(selection, index)),
    });
    checkboxes.set(index, checkbox);
    const answers = annotations.map((annotation) => {
      const others = annotation.items.filter((item) => item.index !== index);
      const description = [annotation.description, ...others.map((item) => item.name)].join(" · ");
      return renderAnswer({ ...annotation, description });
    });
    const content = createElement(
      "div",
      "",
      renderItems([row]),
      createElement("p", "answers", answers, createText("span", "help", name)),
    );
    return renderRow(
      bulkEditor ? createElement("label", "selectable", checkbox, content) : content,
      [
        createRowActions?.({ list: "search", items: [row], question }, page),
        question && createButton("Open", () => page.openQuestion(question)),
      ],
    );
  }

  return {
    element: createElement("div", "item-list", toolbar, list.element),
    refresh: list.refresh,
  };
}
