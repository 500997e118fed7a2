// The submissions that split and merge clusters. Their answers are templates, which the server
// applies to each selected record.

/** @import { AnswerEntry, Selection } from "../../../web/static/api_types.js" */

/** @typedef {{ answers: AnswerEntry[], selection: Selection }} BulkSubmission */

/** The template that says that all selected records are the same. */
export const SAME_TEMPLATE = createTemplate(0, true);

/**
 * Say that the records at `indices` are all the same.
 * @param {number[]} indices
 * @returns {BulkSubmission}
 */
export function buildSameSubmission(indices) {
  return { answers: [SAME_TEMPLATE], selection: createSelection(indices) };
}

/**
 * Say that each of `indices` differs from each of `otherIndices`, and nothing about the records
 * within either group.
 * @param {number[]} indices
 * @param {number[]} otherIndices
 * @returns {BulkSubmission}
 */
export function buildDifferentSubmission(indices, otherIndices) {
  const answers = indices.map((index) => createTemplate(index, false));
  return { answers, selection: createSelection(otherIndices) };
}

/**
 * @param {number} left
 * @param {boolean} answer
 * @returns {AnswerEntry}
 */
function createTemplate(left, answer) {
  return { question: { kind: "SameEntity", left, right: 0 }, answer };
}

/**
 * @param {number[]} indices
 * @returns {Selection}
 */
function createSelection(indices) {
  return { indices, search: null, excluded: [] };
}
