/** The Search tab, and the view of a given list of items. */

import { createButton, createElement, createText } from "../dom.js";
import { createItemList } from "./item_list.js";

/** @import { PageContext, View, ViewFactory } from "../task_module.js" */

/** The server's `MAX_QUERY_LENGTH`. */
const MAX_QUERY_LENGTH = 500;

/** @type {ViewFactory} */
export function createSearchView(page) {
  let query = "";
  let list = createItemList(page, { query });
  const input = createText("input", {
    type: "search",
    className: "search-input",
    placeholder: 'Words or "a phrase"',
    ariaLabel: "Search",
    maxLength: MAX_QUERY_LENGTH,
  });
  const searchButton = createElement("button", "", "Search");
  const form = createElement("form", { className: "toolbar", role: "search" }, input, searchButton);

  function search() {
    if (input.value !== query) {
      query = input.value;
      const previous = list;
      list = createItemList(page, { query });
      previous.element.replaceWith(list.element);
    }
    return list.refresh();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  input.addEventListener("input", () => input.value === "" && search());

  return {
    element: createElement("div", "stack", form, list.element),
    refresh: () => list.refresh(),
    focus: () => input.focus({ preventScroll: true }),
    undoEdit() {
      const isEdited = input.value !== query;
      input.value = query;
      return isEdited;
    },
  };
}

/**
 * @param {PageContext} page
 * @param {string} title
 * @param {number[]} indices
 * @returns {View}
 */
export function createItemsView(page, title, indices) {
  const list = createItemList(page, indices);
  const backButton = createButton("Back", () => page.closeView(), { key: "Esc" });
  const toolbar = createElement("div", "toolbar", createText("h1", "spacer", title), backButton);
  return { element: createElement("div", "stack", toolbar, list.element), refresh: list.refresh };
}
