import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assignLabel,
  createSpanState,
  getSelectedRange,
  moveCursor,
  moveSpanEnd,
  redoEdit,
  selectUnits,
  splitSpan,
  stretchSpan,
  undoEdit,
} from "../../../src/askless/web/static/components/span_state.js";
import {
  findUnitAt,
  findUnspacedRun,
} from "../../../src/askless/web/static/components/text_units.js";

/** @import { SpanState } from "../../../src/askless/web/static/components/span_state.js" */

/**
 * @param {string} text
 * @param {string} substring
 * @param {number} [index]
 */
function locateSubstring(text, substring, index = text.indexOf(substring)) {
  const start = Array.from(text.slice(0, index)).length;
  return { start, end: start + Array.from(substring).length };
}

/**
 * @param {string} text
 * @param {Record<string, string>} [labelsBySubstring]
 */
function createState(text, labelsBySubstring = {}) {
  const tokenBounds = Array.from(text.matchAll(/\p{L}+|\p{N}+|\S/gu), (match) =>
    Object.values(locateSubstring(text, match[0], match.index)),
  );
  const spans = Object.entries(labelsBySubstring).map(([substring, label]) => ({
    ...locateSubstring(text, substring),
    label,
  }));
  return createSpanState(text, tokenBounds, spans);
}

/**
 * @param {SpanState} state
 * @param {string} substring
 */
function selectText(state, substring) {
  const { start, end } = locateSubstring(state.characters.join(""), substring);
  return selectUnits(state, findUnitAt(state.units, start), findUnitAt(state.units, end - 1));
}

/** @param {SpanState} state */
function getSelectedText(state) {
  const { start, end } = getSelectedRange(state);
  return state.characters.slice(start, end).join("");
}

/** @param {SpanState | null} state */
function describeSpans(state) {
  return state?.spans.map(
    ({ start, end, label }) => `${label}=${state.characters.slice(start, end).join("")}`,
  );
}

test("the cursor skips attached punctuation", () => {
  const state = createState("(Acme), Inc.");
  assert.equal(getSelectedText(state), "Acme");
  assert.equal(getSelectedText(moveCursor(state, 1)), "Inc");
  assert.equal(getSelectedText(moveCursor(moveCursor(state, 1), 1)), "Inc");
});

test("the cursor stops at a detached symbol", () => {
  assert.equal(getSelectedText(moveCursor(createState("Smith & Sons"), 1)), "&");
});

test("includesPunctuation moves by one mark and stops at the text's end", () => {
  const options = { extendsSelection: true, includesPunctuation: true };
  const state = moveCursor(createState("Inc."), 1, options);
  assert.equal(getSelectedText(state), "Inc.");
  assert.equal(getSelectedText(moveCursor(state, 1, options)), "Inc.");
});

for (const value of ["-5.5", ".NET", "$120,000", "Inc."]) {
  test(`a span keeps the punctuation of ${value}`, () => {
    const state = selectText(createState(`a ${value} b`), value);
    assert.deepEqual(describeSpans(assignLabel(state, "x")), [`x=${value}`]);
  });
}

test("offsets count code points", () => {
  const state = assignLabel(selectText(createState("😀 Paris"), "Paris"), "city");
  assert.deepEqual(state.spans, [{ start: 2, end: 7, label: "city" }]);
});

test("consecutive words with one label form one span", () => {
  const state = assignLabel(assignLabel(assignLabel(createState("Main St, Rome"), "x"), "x"), "y");
  assert.deepEqual(describeSpans(state), ["x=Main St", "y=Rome"]);
});

test("spans with a word in between stay separate", () => {
  const state = selectText(createState("a b c", { a: "x" }), "c");
  assert.deepEqual(describeSpans(assignLabel(state, "x")), ["x=a", "x=c"]);
});

test("a punctuation mark joins and leaves an adjacent span", () => {
  const joined = assignLabel(selectText(createState("at -5.5", { 5.5: "x" }), "-"), "x");
  assert.deepEqual(describeSpans(joined), ["x=-5.5"]);
  assert.deepEqual(describeSpans(assignLabel(selectText(joined, "-"), null)), ["x=5.5"]);
});

test("relabelling a word removes the separators from the remainders", () => {
  const state = selectText(createState("$a, b, c.", { "$a, b, c.": "x" }), "b");
  assert.deepEqual(describeSpans(assignLabel(state, "y")), ["x=$a", "y=b", "x=c."]);
});

test("repeating a word's label keeps its span and records no edit", () => {
  const state = assignLabel(selectText(createState("$120", { $120: "x" }), "120"), "x");
  assert.deepEqual(describeSpans(state), ["x=$120"]);
  assert.equal(undoEdit(state), null);
});

test("a selected bracket brings its counterpart", () => {
  const state = selectText(createState("(555) 12 (home)"), "555) 12 (home");
  assert.deepEqual(describeSpans(assignLabel(state, "x")), ["x=(555) 12 (home)"]);
});

test("a span that ends inside a token survives another edit", () => {
  const state = selectText(createState("Hauptstrasse 5", { Haupt: "x" }), "5");
  assert.deepEqual(describeSpans(assignLabel(state, "y")), ["x=Haupt", "y=5"]);
});

test("stretchSpan takes words from the next span", () => {
  const state = createState("a b c d", { "a b": "x", "c d": "y" });
  assert.deepEqual(describeSpans(stretchSpan(selectText(state, "b c"))), ["x=a b c", "y=d"]);
  assert.deepEqual(describeSpans(stretchSpan(selectText(state, "a b"))), ["x=a b", "y=c d"]);
});

test("moveSpanEnd moves the boundary between two spans", () => {
  const state = createState("a b, c d", { "a b": "x", "c d": "y" });
  assert.deepEqual(describeSpans(moveSpanEnd(state, 1)), ["x=a b, c", "y=d"]);
  assert.deepEqual(describeSpans(moveSpanEnd(state, -1)), ["x=a", "y=b, c d"]);
});

test("moveSpanEnd never empties a span", () => {
  const state = createState("a b", { b: "x" });
  assert.deepEqual(describeSpans(moveSpanEnd(selectText(state, "b"), -1)), ["x=b"]);
});

test("splitSpan starts a second span at the cursor", () => {
  const state = selectText(createState("a, b c", { "a, b c": "x" }), "b");
  assert.deepEqual(describeSpans(splitSpan(state)), ["x=a", "x=b c"]);
});

test("undo restores the spans and the selection, and redo repeats the edit", () => {
  const undone = undoEdit(assignLabel(assignLabel(createState("a b c"), "x"), "y"));
  assert.ok(undone);
  assert.deepEqual(describeSpans(undone), ["x=a"]);
  assert.equal(getSelectedText(undone), "b");
  assert.deepEqual(describeSpans(redoEdit(undone)), ["x=a", "y=b"]);
  assert.equal(redoEdit(assignLabel(undone, "z")), null);
});

test("a drag that ends in whitespace omits the punctuation before it", () => {
  const { units } = createState("ab cd, (ef");
  assert.equal(findUnitAt(units, 6, 0), 1);
  assert.equal(findUnitAt(units, 6, 4), 4);
  assert.equal(findUnitAt(units, 5, 0), 2);
});

test("findUnspacedRun extends to the surrounding whitespace", () => {
  assert.deepEqual(findUnspacedRun(createState("a $120,000 b").units, 2), [1, 4]);
});
