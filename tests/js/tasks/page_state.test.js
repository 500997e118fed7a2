import assert from "node:assert/strict";
import { test } from "node:test";
import { PageState } from "../../../src/askless/tasks/pages/static/page_state.js";

/** Return a state for space-separated texts, each given with its phrase and its groups. */
function createState(entries, answer = {}) {
  let start = 0;
  const nodes = entries.map(([text, phrase, ...groups]) => {
    const node = { start, end: start + [...text].length, phrase, groups };
    start = node.end + 1;
    return node;
  });
  const text = entries.map(([entry]) => entry).join(" ");
  return new PageState({ text, nodes }, ["name", "constructor"], answer);
}

test("a click selects the whole phrase, at its offset in code points", () => {
  const state = createState([
    ["😀", 0],
    ["The", 1],
    ["Big", 1],
    ["Book", 1],
  ]);
  state.clickNode(0, 2, false);
  assert.deepEqual(state.toAnswer(), {
    name: [{ text: "The Big Book", offset: 2 }],
    constructor: [],
  });
});

test("similar nodes lose the example's prefix, and the resemblance widens on each call", () => {
  const state = createState([
    ["No. 1", 0, 0, 0],
    ["No. 22", 1, 0, 0],
    ["Sold", 2, 0, 0],
    ["No. 3", 3, 1, 0],
  ]);
  state.selectRange(0, 3, 6, false);
  state.selectSimilar(0);
  assert.deepEqual(
    state.values[0].map(({ text }) => text),
    ["1", "22"],
  );
  state.selectSimilar(0);
  assert.deepEqual(
    state.values[0].map(({ text }) => text),
    ["1", "22", "3"],
  );
  assert.equal(state.selectSimilar(0), false);
});

test("newer suggestions leave an edited field alone, and survive its undo", () => {
  const state = createState(
    [
      ["a", 0],
      ["b", 1],
    ],
    { name: ["old"] },
  );
  state.clickNode(0, 1, false);
  state.updateSuggestions({ name: ["new"], constructor: ["new"] });
  assert.deepEqual(state.toAnswer(), { name: [{ text: "b", offset: 2 }], constructor: ["new"] });
  state.undoEdit();
  assert.deepEqual(state.toAnswer(), { name: ["old"], constructor: ["new"] });
});
