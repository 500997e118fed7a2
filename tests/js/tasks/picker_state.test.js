import assert from "node:assert/strict";
import { test } from "node:test";
import {
  buildLabelIndex,
  searchLabels,
} from "../../../src/askless/tasks/classify/static/label_index.js";
import {
  activateCursor,
  applyShortcuts,
  createPickerState,
  DESCRIPTION_SHORTCUT_DELAY_MS,
  getShortcutDelay,
  listRows,
  pickLabel,
  SHORTCUT_DELAY_MS,
  setQuery,
} from "../../../src/askless/tasks/classify/static/picker_state.js";

/** @param {string[]} paths */
function createIndex(paths, descriptions = /** @type {Record<string, string>} */ ({})) {
  return buildLabelIndex(
    paths.map((path) => {
      const [key, parent = null] = path.split(" > ").reverse();
      return { key, name: key, path, parent, description: descriptions[key] ?? "", keywords: [] };
    }),
  );
}

const FLAT_INDEX = createIndex(["actor", "poet", "painter", "pilot", "401k"], { pilot: "2 seats" });
const TREE_INDEX = createIndex(["billing", "billing > refund", "billing > invoice", "login"]);
const SINGLE_LABEL_STATE = createPickerState(FLAT_INDEX, { isSingleLabel: true });

test("search ranks names before paths and descriptions, and ignores accents", () => {
  const paths = ["tea", "top café", "cafe_bar", "cafe_bar > stool", "Café"];
  const matches = searchLabels(createIndex(paths, { tea: "cafe drink" }), "cafe");
  assert.deepEqual(
    matches.map(({ key }) => key),
    ["Café", "cafe_bar", "top café", "stool", "tea"],
  );
});

test("a digit answers a single-label question", () => {
  assert.deepEqual(applyShortcuts(setQuery(SINGLE_LABEL_STATE, "3"))?.answer?.labels, ["painter"]);
});

test("0 answers that no label applies", () => {
  assert.deepEqual(applyShortcuts(setQuery(SINGLE_LABEL_STATE, "0"))?.answer?.labels, []);
});

for (const query of ["4", "40", "401", "401k", "01", "10", "11", "12", "9", "1a"]) {
  test(`${query} is search text in a single-label project with the label 401k`, () => {
    assert.equal(applyShortcuts(setQuery(SINGLE_LABEL_STATE, query)), null);
  });
}

test("0 is search text if it starts a label", () => {
  assert.equal(applyShortcuts(setQuery(createPickerState(createIndex(["0day"])), "0")), null);
});

test("a number inside a label is search text", () => {
  const state = createPickerState(createIndex(["mp3", "h212", "ogg"]));
  assert.equal(applyShortcuts(setQuery(state, "21")), null);
});

test("a digit that starts a word of a description waits longer", () => {
  assert.equal(getShortcutDelay(setQuery(SINGLE_LABEL_STATE, "1")), SHORTCUT_DELAY_MS);
  assert.equal(getShortcutDelay(setQuery(SINGLE_LABEL_STATE, "2")), DESCRIPTION_SHORTCUT_DELAY_MS);
});

test("several digits pick several labels and submit nothing", () => {
  const transition = applyShortcuts(setQuery(createPickerState(FLAT_INDEX), "13"));
  assert.deepEqual(transition?.state.pickedKeys, new Set(["actor", "painter"]));
  assert.equal(transition?.answer, undefined);
});

test("Enter after a search without a match submits nothing", () => {
  const state = setQuery(createPickerState(FLAT_INDEX, { pickedKeys: ["poet"] }), "zebra");
  for (const isPartial of [false, true]) {
    const { answer, error } = activateCursor(state, isPartial);
    assert.equal(answer, undefined);
    assert.match(error ?? "", /No label matches “zebra”/);
  }
});

test("Enter picks the first match, and then confirms", () => {
  const state = setQuery(createPickerState(FLAT_INDEX, { pickedKeys: ["poet"] }), "401");
  const picked = activateCursor(state, false);
  assert.equal(picked.answer, undefined);
  assert.deepEqual(activateCursor(picked.state, false).answer?.labels, ["poet", "401k"]);
});

test("Shift Enter submits the marked label as a partial answer", () => {
  const { answer } = activateCursor(setQuery(SINGLE_LABEL_STATE, "poe"), true);
  assert.deepEqual(answer, { labels: ["poet"], isPartial: true });
});

test("with requiresConfirmation, a leaf replaces the picked one and submits nothing", () => {
  const options = { isSingleLabel: true, requiresConfirmation: true, pickedKeys: ["refund"] };
  const { state, answer } = pickLabel(createPickerState(TREE_INDEX, options), "login");
  assert.deepEqual(state.pickedKeys, new Set(["login"]));
  assert.equal(answer, undefined);
});

test("picking a parent expands it and submits nothing", () => {
  const initial = createPickerState(TREE_INDEX, { isSingleLabel: true });
  const { state, answer } = pickLabel(initial, "billing");
  assert.deepEqual(
    listRows(state).map(({ label }) => label.key),
    ["billing", "refund", "invoice", "login"],
  );
  assert.equal(answer, undefined);
});

test("the tree opens at the pre-filled labels", () => {
  assert.equal(listRows(createPickerState(TREE_INDEX, { pickedKeys: ["invoice"] })).length, 4);
});
