import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ALL_ITEMS,
  countSelected,
  isSelected,
  NO_ITEMS,
  serializeSelection,
  toggleItem,
} from "../../../src/askless/web/static/selection.js";

const search = { query: "courier" };

test("toggling an item twice deselects it", () => {
  assert.equal(isSelected(toggleItem(NO_ITEMS, 3), 3), true);
  assert.equal(isSelected(toggleItem(toggleItem(NO_ITEMS, 3), 3), 3), false);
});

test("single items are sent without the search", () => {
  const expected = { indices: [3], search: null, excluded: [] };
  assert.deepEqual(serializeSelection(toggleItem(NO_ITEMS, 3), search), expected);
});

test("all hits are sent as the search with its exclusions", () => {
  const state = toggleItem(ALL_ITEMS, 3);
  assert.equal(countSelected(state, 120), 119);
  assert.deepEqual(serializeSelection(state, search), { indices: [], search, excluded: [3] });
});

test("all items of a given list are sent as indices", () => {
  const expected = { indices: [5, 2], search: null, excluded: [] };
  assert.deepEqual(serializeSelection(ALL_ITEMS, [5, 2]), expected);
});
