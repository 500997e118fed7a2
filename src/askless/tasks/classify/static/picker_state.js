// The state of the label picker, as pure functions.
//
// A digit is both a shortcut and a character of search text, so it is resolved in two steps. It is
// always typed into the query first. If `getShortcutDelay` returns a delay and nothing else is
// typed within it, `applyShortcuts` turns the digits into picks.

import { flattenTree, listAncestors, searchLabels } from "./label_index.js";

/** @import { Label, LabelIndex } from "./label_index.js" */

/** @typedef {{ label: Label, depth?: number, probability?: number }} PickerRow */

/** @typedef {{ labels: string[], isPartial: boolean }} PickerAnswer */

/**
 * @typedef {object} PickerState
 * @property {LabelIndex} index
 * @property {readonly PickerRow[]} suggestions
 * @property {boolean} isSingleLabel Whether a leaf excludes all other leaves.
 * @property {boolean} requiresConfirmation Whether picking never submits by itself.
 * @property {ReadonlySet<string>} pickedKeys
 * @property {ReadonlySet<string>} expandedKeys
 * @property {boolean} isBrowsing Whether the tree is shown instead of the suggestions.
 * @property {string} query
 * @property {number} cursor The index of the marked row, or -1.
 */

/**
 * The next state, with an `answer` to submit or the `error` that prevents one.
 * @typedef {{ state: PickerState, answer?: PickerAnswer, error?: string }} Transition
 */

export const SHORTCUT_DELAY_MS = 300;
export const DESCRIPTION_SHORTCUT_DELAY_MS = 900;

/**
 * @param {LabelIndex} index
 * @param {object} [options]
 * @param {readonly { label: string, probability: number }[]} [options.likely]
 * @param {readonly string[]} [options.pickedKeys]
 * @param {boolean} [options.isSingleLabel]
 * @param {boolean} [options.requiresConfirmation]
 * @returns {PickerState}
 */
export function createPickerState(index, options = {}) {
  const { likely = [], isSingleLabel = false, requiresConfirmation = false } = options;
  const pickedKeys = (options.pickedKeys ?? []).filter((key) => index.labelsByKey.has(key));
  const suggestions = likely.flatMap(({ label: key, probability }) => {
    const label = index.labelsByKey.get(key);
    return label ? [{ label, probability }] : [];
  });
  return {
    index,
    suggestions,
    isSingleLabel,
    requiresConfirmation,
    pickedKeys: new Set(pickedKeys),
    expandedKeys: new Set(pickedKeys.flatMap((key) => listAncestors(index, key))),
    isBrowsing: suggestions.length === 0,
    query: "",
    cursor: -1,
  };
}

/**
 * Return the rows to show: the matches of the query, the tree or the suggestions.
 * @param {PickerState} state
 * @returns {readonly PickerRow[]}
 */
export function listRows({ index, query, isBrowsing, expandedKeys, suggestions }) {
  if (query.trim()) return searchLabels(index, query).map((label) => ({ label }));
  return isBrowsing ? flattenTree(index, expandedKeys) : suggestions;
}

/**
 * @param {PickerState} state
 * @param {string} query
 * @returns {PickerState}
 */
export function setQuery(state, query) {
  return { ...state, query: query.trimStart(), cursor: query.trim() ? 0 : -1 };
}

/**
 * @param {PickerState} state
 * @param {number} step
 * @returns {PickerState}
 */
export function moveCursor(state, step) {
  const [firstIndex, lastIndex] = [state.query ? 0 : -1, listRows(state).length - 1];
  return { ...state, cursor: Math.max(firstIndex, Math.min(lastIndex, state.cursor + step)) };
}

/**
 * Switch between the tree and the suggestions.
 * @param {PickerState} state
 * @returns {PickerState}
 */
export function toggleTree(state) {
  const isBrowsing = !state.isBrowsing || state.suggestions.length === 0;
  return { ...state, isBrowsing, query: "", cursor: isBrowsing ? 0 : -1 };
}

/**
 * @param {PickerState} state
 * @param {string} key
 * @param {boolean} isExpanded
 * @returns {PickerState}
 */
export function setExpanded(state, key, isExpanded) {
  return { ...state, expandedKeys: setMembership(state.expandedKeys, key, isExpanded) };
}

/**
 * Remove the label `key` from the picked ones.
 * @param {PickerState} state
 * @param {string} key
 * @returns {PickerState}
 */
export function unpickLabel(state, key) {
  return { ...state, pickedKeys: setMembership(state.pickedKeys, key, false) };
}

/**
 * Toggle a label. Where one leaf applies at most, a label replaces those that it excludes, and a
 * leaf is the whole answer.
 * @param {PickerState} state
 * @param {string} key
 * @returns {Transition}
 */
export function pickLabel(state, key) {
  const isFinal = state.isSingleLabel && !state.index.childrenByParent.has(key);
  const cleared = setQuery(state, "");
  if (isFinal && !state.requiresConfirmation) {
    const answer = { labels: [key], isPartial: false };
    return { state: { ...cleared, pickedKeys: new Set([key]) }, answer };
  }
  if (state.pickedKeys.has(key)) return { state: unpickLabel(cleared, key) };
  return { state: setExpanded(addLabel(cleared, key), key, true) };
}

/**
 * Submit the picked labels. Search text is never dropped: the person meant a label by it.
 * @param {PickerState} state
 * @param {boolean} isPartial
 * @returns {Transition}
 */
export function confirmPicks(state, isPartial) {
  if (state.query) {
    const reason = listRows(state).length ? "Pick a match for" : "No label matches";
    return {
      state,
      error: `${reason} “${state.query}”. Nothing was saved; Esc clears the search.`,
    };
  }
  if (state.pickedKeys.size === 0) {
    return { state, error: "Pick a label first, or choose “None of these”." };
  }
  return { state, answer: { labels: [...state.pickedKeys], isPartial } };
}

/**
 * Handle Enter: pick the marked row, or else confirm. With `isPartial`, do both.
 * @param {PickerState} state
 * @param {boolean} isPartial
 * @returns {Transition}
 */
export function activateCursor(state, isPartial) {
  const key = listRows(state)[state.cursor]?.label.key;
  if (key === undefined) return confirmPicks(state, isPartial);
  if (!isPartial) return pickLabel(state, key);
  return confirmPicks(addLabel(setQuery(state, ""), key), true);
}

/**
 * Answer that no label applies.
 * @param {PickerState} state
 * @returns {Transition}
 */
export function pickNone(state) {
  const answer = { labels: [], isPartial: false };
  return { state: { ...setQuery(state, ""), pickedKeys: new Set() }, answer };
}

/**
 * Apply the shortcut `digit`: 0 is no label, and 1 to 9 are rows. Return null if it has no row.
 * @param {PickerState} state
 * @param {string} digit
 * @returns {Transition | null}
 */
export function applyDigit(state, digit) {
  if (digit === "0") return pickNone(state);
  const row = listRows(state)[Number(digit) - 1];
  return row ? pickLabel(state, row.label.key) : null;
}

/**
 * Apply the query as a sequence of shortcuts. Return null if it is search text, which it is if it
 * could start the name of a label, is a number that a label contains, or is no plausible sequence
 * of picks.
 * @param {PickerState} state
 * @returns {Transition | null}
 */
export function applyShortcuts(state) {
  const { query, index } = state;
  const isCandidate = /^(0|[1-9]+)$/.test(query) && new Set(query).size === query.length;
  if (!isCandidate || index.nameDigits.has(query.charAt(0))) return null;
  if (query.length > 1 && searchLabels(index, query).length > 0) return null;
  /** @type {Transition | null} */
  let transition = { state: setQuery(state, "") };
  for (const digit of query) {
    if (!transition || transition.answer) return null;
    transition = applyDigit(transition.state, digit);
  }
  return transition;
}

/**
 * Return how many milliseconds to wait for more typing before `applyShortcuts`.
 * @param {PickerState} state
 */
export function getShortcutDelay({ query, index }) {
  return index.descriptionDigits.has(query.charAt(0))
    ? DESCRIPTION_SHORTCUT_DELAY_MS
    : SHORTCUT_DELAY_MS;
}

/**
 * @param {PickerState} state
 * @param {string} key
 * @returns {PickerState}
 */
function addLabel(state, key) {
  const compatibleKeys = state.isSingleLabel ? [] : state.pickedKeys;
  return { ...state, pickedKeys: new Set([...compatibleKeys, key]) };
}

/**
 * @param {ReadonlySet<string>} keys
 * @param {string} key
 * @param {boolean} isMember
 */
function setMembership(keys, key, isMember) {
  return isMember ? keys.union(new Set([key])) : keys.difference(new Set([key]));
}
