/** Which items of a list are selected. It is immutable, and does not depend on the DOM. */

/** @import { Search, Selection } from "./api_types.js" */

/**
 * @typedef {object} SelectionState
 * @property {boolean} isInverted Whether every item of the list is selected, on every page.
 * @property {ReadonlySet<number>} toggled The selected items, or the excluded ones if inverted.
 */

/** @type {SelectionState} */
export const NO_ITEMS = { isInverted: false, toggled: new Set() };
/** @type {SelectionState} */
export const ALL_ITEMS = { isInverted: true, toggled: new Set() };

/**
 * @param {SelectionState} state
 * @param {number} index
 * @returns {SelectionState}
 */
export function toggleItem(state, index) {
  return { ...state, toggled: state.toggled.symmetricDifference(new Set([index])) };
}

/**
 * @param {SelectionState} state
 * @param {number} index
 */
export function isSelected(state, index) {
  return state.toggled.has(index) !== state.isInverted;
}

/**
 * @param {SelectionState} state
 * @param {number} totalCount The length of the list.
 */
export function countSelected({ isInverted, toggled }, totalCount) {
  return isInverted ? totalCount - toggled.size : toggled.size;
}

/**
 * Return the selection in the form that the server resolves.
 *
 * @param {SelectionState} state
 * @param {Search | number[]} source The search or the indices that the list shows.
 * @returns {Selection}
 */
export function serializeSelection({ isInverted, toggled }, source) {
  if (!isInverted) return { indices: [...toggled], search: null, excluded: [] };
  const excluded = [...toggled];
  if (Array.isArray(source)) return { indices: source, search: null, excluded };
  return { indices: [], search: source, excluded };
}
