import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assignMention,
  markOccurrences,
} from "../../../src/askless/web/static/components/span_mentions.js";
import {
  createSpanState,
  selectUnits,
} from "../../../src/askless/web/static/components/span_state.js";

const TEXT = "York or New York or york or Yorkshire or York";
const SCOPE = { start: 0, end: 38 };

/** @param {[number, number, string][]} spans */
function createState(spans) {
  /** @type {[number, number][]} */
  const bounds = [...TEXT.matchAll(/\S+/g)].map(({ index, 0: word }) => [
    index,
    index + word.length,
  ]);
  return createSpanState(
    TEXT,
    bounds,
    spans.map(([start, end, label]) => ({ start, end, label })),
  );
}

/** @param {ReturnType<typeof createState>} state */
function listSpans({ spans }) {
  return spans.map(({ start, end, label }) => `${TEXT.slice(start, end)}:${label}`);
}

test("occurrences leave longer mentions, longer words and the context alone", () => {
  const state = createState([
    [0, 4, "a"],
    [8, 16, "b"],
    [20, 24, "b"],
  ]);
  assert.deepEqual(listSpans(markOccurrences(state, SCOPE)), ["York:a", "New York:b", "york:a"]);
});

test("an unmarked selection unmarks its occurrences", () => {
  const state = createState([
    [8, 16, "b"],
    [20, 24, "b"],
  ]);
  assert.deepEqual(listSpans(markOccurrences(state, SCOPE)), ["New York:b"]);
});

test("a mention replaces the whole of one that it overlaps", () => {
  const state = selectUnits(createState([[8, 16, "b"]]), 3);
  assert.deepEqual(listSpans(assignMention(state, "a")), ["York:a"]);
});
