// The edits of the span editor in prose, where a span is a mention that is changed as a whole.

import { findSpanAt, getSelectedRange, moveCursor, recordEdit, selectUnits } from "./span_state.js";
import { findPartitionIndex, findUnspacedRun, getUnit } from "./text_units.js";

/** @import { SpanState } from "./span_state.js" */
/** @typedef {{ start: number, end: number }} TextRange */

const EDGE_PUNCTUATION = /^[\p{Terminal_Punctuation}\p{Ps}\p{Pe}\p{Quotation_Mark}…¿¡]/u;

/**
 * Select the whole mention at the cursor, if there is one.
 * @param {SpanState} state
 * @param {number} [direction] With -1, the cursor is at the mention's start.
 */
export function selectMention(state, direction = 1) {
  const span = findSpanAt(state, state.cursor);
  if (!span) return state;
  const [first, last] = findUnitRange(state, span);
  return direction > 0 ? selectUnits(state, first, last) : selectUnits(state, last, first);
}

/**
 * Move to the adjacent word or mention, or extend the selection by one word.
 * @param {SpanState} state
 * @param {number} direction 1 or -1.
 * @param {{ extendsSelection?: boolean }} options
 */
export function moveToMention(state, direction, options) {
  if (options.extendsSelection) return moveCursor(state, direction, options);
  const edge = (direction > 0 ? Math.max : Math.min)(state.anchor, state.cursor);
  return selectMention(moveCursor(selectUnits(state, edge), direction), direction);
}

/**
 * Return the first and last unit of the word at `index`, without the punctuation around it.
 * @param {SpanState} state
 * @param {number} index
 * @returns {[number, number]}
 */
export function findWord({ units, characters }, index) {
  let [first, last] = findUnspacedRun(units, index);
  /** @type {(unitIndex: number) => boolean} */
  const isEdge = (unitIndex) =>
    EDGE_PUNCTUATION.test(characters[getUnit(units, unitIndex).start] ?? "");
  while (first < index && isEdge(first)) first++;
  while (last > index && isEdge(last)) last--;
  return [first, last];
}

/**
 * Make the selection a mention with `label`, or with null none. It replaces those that it overlaps.
 * @param {SpanState} state
 * @param {string | null} label
 */
export function assignMention(state, label) {
  const range = getSelectedRange(state);
  const others = state.spans.filter((span) => !overlaps(span, range));
  return recordEdit(state, label === null ? others : [...others, { ...range, label }]);
}

/**
 * Treat the other occurrences of the selected mention alike, ignoring case. If the selection is in
 * no mention, unmark the occurrences of its text. A part of a longer mention is left as it is.
 * @param {SpanState} state
 * @param {TextRange} scope The range to search.
 */
export function markOccurrences(state, scope) {
  const { units, characters } = state;
  const source = findSpanAt(state, state.cursor);
  /** @type {(range: TextRange) => string} */
  const readText = ({ start, end }) =>
    characters.slice(start, end).join("").toLowerCase().replace(/\s+/gu, " ");
  const selected = source ?? getSelectedRange(state);
  const [first, last] = findUnitRange(state, selected);
  const expected = readText(selected);
  let spans = state.spans;
  for (const [index, { start }] of units.entries()) {
    const end = units[index + last - first]?.end;
    if (end === undefined || start < scope.start || end > scope.end) continue;
    const range = { start, end };
    if (readText(range) !== expected) continue;
    const overlapped = spans.filter((span) => overlaps(span, range));
    if (overlapped.some((span) => span.start < start || span.end > end)) continue;
    spans = spans.filter((span) => !overlapped.includes(span));
    if (source) spans = [...spans, { ...range, label: source.label }];
  }
  return recordEdit(state, spans);
}

/**
 * @param {TextRange} first
 * @param {TextRange} second
 */
export function overlaps(first, second) {
  return first.start < second.end && second.start < first.end;
}

/**
 * @param {SpanState} state
 * @param {TextRange} range
 * @returns {[number, number]}
 */
function findUnitRange({ units }, { start, end }) {
  return [
    findPartitionIndex(units, (unit) => unit.end > start),
    findPartitionIndex(units, (unit) => unit.start >= end) - 1,
  ];
}
