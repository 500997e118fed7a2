// The state of the span editor, as pure functions. Offsets count code points, as the server's do.

import { buildUnits, findAdjacentWord, findPartitionIndex, getUnit } from "./text_units.js";

/** @import { TextUnit } from "./text_units.js" */

/** @typedef {{ start: number, end: number, label: string }} Span */

/**
 * @typedef {object} Snapshot
 * @property {readonly Span[]} spans Sorted and disjoint.
 * @property {number} anchor The index of the unit at which the selection began.
 * @property {number} cursor The index of the unit at the selection's moving end.
 */

/**
 * @typedef {Snapshot & {
 *   characters: readonly string[],
 *   units: readonly TextUnit[],
 *   undoStack: readonly Snapshot[],
 *   redoStack: readonly Snapshot[],
 * }} SpanState
 */

const BRACKET_PAIRS = /** @type {const} */ ([
  ["(", ")"],
  ["[", "]"],
]);

/**
 * Return the initial state, with the first word selected.
 * @param {string} text
 * @param {readonly [number, number][]} tokenBounds The start and end of each token.
 * @param {readonly Span[]} spans
 * @returns {SpanState}
 */
export function createSpanState(text, tokenBounds, spans) {
  const characters = Array.from(text);
  const boundaries = spans.flatMap(({ start, end }) => [start, end]);
  const units = buildUnits(characters, tokenBounds, boundaries);
  const cursor = findAdjacentWord(units, -1, 1) ?? 0;
  const history = { undoStack: [], redoStack: [] };
  return { characters, units, spans: sortSpans(spans), anchor: cursor, cursor, ...history };
}

/**
 * Return the offsets of the selection.
 * @param {SpanState} state
 */
export function getSelectedRange({ units, anchor, cursor }) {
  return {
    start: getUnit(units, Math.min(anchor, cursor)).start,
    end: getUnit(units, Math.max(anchor, cursor)).end,
  };
}

/**
 * Select the units from `anchor` to `cursor`.
 * @param {SpanState} state
 * @param {number} anchor
 * @param {number} [cursor]
 * @returns {SpanState}
 */
export function selectUnits(state, anchor, cursor = anchor) {
  return { ...state, anchor, cursor };
}

/**
 * Move the cursor by one word, or by one unit of any kind with `includesPunctuation`.
 * @param {SpanState} state
 * @param {number} direction 1 or -1.
 * @param {{ extendsSelection?: boolean, includesPunctuation?: boolean }} [options]
 */
export function moveCursor(state, direction, { extendsSelection, includesPunctuation } = {}) {
  const cursor = includesPunctuation
    ? Math.max(0, Math.min(state.units.length - 1, state.cursor + direction))
    : (findAdjacentWord(state.units, state.cursor, direction) ?? state.cursor);
  return selectUnits(state, extendsSelection ? state.anchor : cursor, cursor);
}

/**
 * Give the selection `label`, or no label if it is null, and move to the next word. The new span
 * joins an adjacent one with the same label.
 * @param {SpanState} state
 * @param {string | null} label
 */
export function assignLabel(state, label) {
  const range = label === null ? getSelectedRange(state) : balanceBrackets(state);
  let spans = removeRange(state, range, label);
  if (label !== null) spans = insertAndJoin(state, spans, { ...range, label });
  const last = Math.max(state.anchor, state.cursor);
  return selectUnits(recordEdit(state, spans), findAdjacentWord(state.units, last, 1) ?? last);
}

/**
 * Extend the span at the anchor to the cursor. Do nothing unless the selection leaves that span.
 * @param {SpanState} state
 */
export function stretchSpan(state) {
  const span = findSpanAt(state, state.anchor);
  if (!span || span === findSpanAt(state, state.cursor)) return state;
  const { start, end } = getSelectedRange(state);
  const stretched = { ...span, start: Math.min(start, span.start), end: Math.max(end, span.end) };
  return selectUnits(overwriteRange(state, stretched), state.cursor);
}

/**
 * Move the end of the span at the cursor by one word. A following span yields or takes that word.
 * If the cursor is in unlabelled text, move the start of the following span instead.
 * @param {SpanState} state
 * @param {number} direction 1 or -1.
 */
export function moveSpanEnd(state, direction) {
  const { units, spans, cursor } = state;
  const span = findSpanAt(state, cursor);
  const following = spans.find(({ start }) => start >= getUnit(units, cursor).end);
  const runEnd = span?.end ?? following?.start ?? Number.POSITIVE_INFINITY;
  const nextIndex = findPartitionIndex(units, (unit) => unit.end > runEnd);
  const nextWord = findAdjacentWord(units, nextIndex - 1, 1);
  if (direction > 0) {
    if (nextWord === undefined) return state;
    if (span) return overwriteRange(state, { ...span, end: getUnit(units, nextWord).end });
    return recordEdit(
      state,
      removeRange(state, { start: runEnd, end: getUnit(units, nextWord).end }),
    );
  }
  const lastWord = findAdjacentWord(units, nextIndex, -1) ?? 0;
  const newLastWord = findAdjacentWord(units, lastWord, -1);
  if (newLastWord === undefined || findSpanAt(state, newLastWord) !== span) return state;
  const { start } = getUnit(units, lastWord);
  const recipient = nextWord === undefined ? undefined : findSpanAt(state, nextWord);
  const edited = recipient
    ? overwriteRange(state, { ...recipient, start })
    : recordEdit(state, removeRange(state, { start, end: runEnd }));
  return selectUnits(edited, Math.min(cursor, newLastWord));
}

/**
 * Divide the span at the cursor in two, the second of which starts at the cursor.
 * @param {SpanState} state
 */
export function splitSpan(state) {
  const span = findSpanAt(state, state.cursor);
  return span
    ? overwriteRange(state, { ...span, start: getUnit(state.units, state.cursor).start })
    : state;
}

/**
 * Revert the latest edit. Return null if there is none.
 * @param {SpanState} state
 * @returns {SpanState | null}
 */
export function undoEdit(state) {
  const snapshot = state.undoStack.at(-1);
  if (!snapshot) return null;
  const redoStack = [...state.redoStack, takeSnapshot(state)];
  return { ...state, ...snapshot, undoStack: state.undoStack.slice(0, -1), redoStack };
}

/**
 * Repeat the edit that was undone last. Return null if there is none.
 * @param {SpanState} state
 * @returns {SpanState | null}
 */
export function redoEdit(state) {
  const snapshot = state.redoStack.at(-1);
  if (!snapshot) return null;
  const undoStack = [...state.undoStack, takeSnapshot(state)];
  return { ...state, ...snapshot, undoStack, redoStack: state.redoStack.slice(0, -1) };
}

/** @param {SpanState} state */
function takeSnapshot({ spans, anchor, cursor }) {
  return { spans, anchor, cursor };
}

/** @param {readonly Span[]} spans */
function sortSpans(spans) {
  return spans.toSorted((left, right) => left.start - right.start);
}

/**
 * @param {SpanState} state
 * @param {number} unitIndex
 */
export function findSpanAt({ units, spans }, unitIndex) {
  const { start, end } = getUnit(units, unitIndex);
  return spans.find((span) => span.start < end && start < span.end);
}

/**
 * Replace the spans. An edit that changes nothing leaves no undo entry.
 * @param {SpanState} state
 * @param {readonly Span[]} spans
 * @returns {SpanState}
 */
export function recordEdit(state, spans) {
  const sorted = sortSpans(spans);
  const isUnchanged =
    sorted.length === state.spans.length &&
    state.spans.every(({ start, end, label }, index) => {
      const other = sorted[index];
      return start === other?.start && end === other.end && label === other.label;
    });
  if (isUnchanged) return state;
  const undoStack = [...state.undoStack, takeSnapshot(state)];
  return { ...state, spans: sorted, undoStack, redoStack: [] };
}

/**
 * @param {SpanState} state
 * @param {Span} span
 */
function overwriteRange(state, span) {
  return recordEdit(state, [...removeRange(state, span), span]);
}

/**
 * Return the spans without `range`. Where the range's edge is a word, the remainder of a span ends
 * at a word too, so that it keeps no dangling separator.
 * @param {SpanState} state
 * @param {{ start: number, end: number }} range
 * @param {string | null} [keptLabel] Remainders with this label keep their punctuation.
 * @returns {Span[]}
 */
function removeRange({ units, spans }, range, keptLabel = null) {
  const first = findPartitionIndex(units, (unit) => unit.end > range.start);
  const last = findPartitionIndex(units, (unit) => unit.start >= range.end) - 1;
  return spans.flatMap((span) => {
    if (span.end <= range.start || range.end <= span.start) return [span];
    /** @type {(index: number, direction: number) => TextUnit | undefined} */
    const findEdge = (index, direction) =>
      getUnit(units, index).isWord && span.label !== keptLabel
        ? units[findAdjacentWord(units, index, direction) ?? -1]
        : units[index + direction];
    return [
      { ...span, end: findEdge(first, -1)?.end ?? span.start },
      { ...span, start: findEdge(last, 1)?.start ?? span.end },
    ].filter(({ start, end }) => start < end);
  });
}

/**
 * Add `span` to `spans`, joined with the neighbours that have its label and no word in between.
 * @param {SpanState} state
 * @param {readonly Span[]} spans
 * @param {Span} span
 */
function insertAndJoin({ units }, spans, span) {
  const index = findPartitionIndex(spans, ({ start }) => start >= span.end);
  /** @type {(left: Span, right: Span) => boolean} */
  const canJoin = (left, right) => {
    if (left.label !== right.label) return false;
    const gapIndex = findPartitionIndex(units, (unit) => unit.start >= left.end);
    const nextWord = findAdjacentWord(units, gapIndex - 1, 1);
    return nextWord === undefined || getUnit(units, nextWord).start >= right.start;
  };
  const [previous, next] = [spans[index - 1], spans[index]];
  const before = previous && canJoin(previous, span) ? previous : span;
  const after = next && canJoin(span, next) ? next : span;
  const others = spans.filter((other) => other !== before && other !== after);
  return [...others, { ...span, start: before.start, end: after.end }];
}

/**
 * Return the selected range, with an adjacent bracket if its counterpart is selected.
 * @param {SpanState} state
 */
function balanceBrackets(state) {
  let { start, end } = getSelectedRange(state);
  const selected = state.characters.slice(start, end);
  for (const [opener, closer] of BRACKET_PAIRS) {
    const [openerIndex, closerIndex] = [selected.indexOf(opener), selected.indexOf(closer)];
    const hasUnopened = closerIndex >= 0 && (openerIndex < 0 || closerIndex < openerIndex);
    const hasUnclosed = selected.lastIndexOf(opener) > selected.lastIndexOf(closer);
    if (hasUnopened && state.characters[start - 1] === opener) start--;
    if (hasUnclosed && state.characters[end] === closer) end++;
  }
  return { start, end };
}
