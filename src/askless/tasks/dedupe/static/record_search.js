// Finds a record, so that its cluster can be compared with the open one.

import { renderItems, renderRow } from "../../../web/static/annotation_list.js";
import { callApi } from "../../../web/static/api.js";
import {
  createButton,
  createElement,
  createEmptyState,
  createText,
} from "../../../web/static/dom.js";
import { createPagedList } from "../../../web/static/paged_list.js";

/** @param {(recordIndex: number) => unknown} onChoose */
export function createRecordSearch(onChoose) {
  const title = "Find a row to merge with";
  const input = createText("input", {
    className: "search-input",
    type: "search",
    placeholder: title,
    ariaLabel: title,
  });
  let query = "";
  const list = createPagedList({
    loadPage: (offset) => callApi("search", { search: { query }, offset }),
    renderRow: (row) =>
      renderRow(
        [renderItems([row]), createText("p", "help", row.name)],
        createButton("Compare", () => onChoose(row.index)),
      ),
    renderEmpty: () => createEmptyState("No row has these words"),
  });
  const form = createElement("form", "", input);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    query = input.value.trim();
    if (!query) return list.element.remove();
    form.after(list.element);
    await list.showFirstPage();
  });
  return createElement("div", "stack", form);
}
