/** Orders and filters labels. It does not depend on the DOM. */

/** @import { LabelInfo } from "./api_types.js" */

/**
 * Return the labels whose path, description or keywords contain `query`, in depth-first order.
 *
 * @param {LabelInfo[]} labels
 * @param {string} query
 */
export function filterLabels(labels, query) {
  const children = Map.groupBy(labels, (label) => label.parent ?? null);
  /** @type {(parent: string | null) => LabelInfo[]} */
  const listSubtree = (parent) =>
    (children.get(parent) ?? []).flatMap((label) => [label, ...listSubtree(label.key)]);
  const term = query.trim().toLowerCase();
  return listSubtree(null).filter(({ path, description, keywords }) =>
    [path, description, ...keywords].some((text) => text.toLowerCase().includes(term)),
  );
}
