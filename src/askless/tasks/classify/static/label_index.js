// The labels that a picker offers, indexed for type-ahead and for browsing as a tree.

/** @typedef {import("../../../web/static/api_types.js").LabelInfo} Label */

/**
 * @typedef {object} LabelIndex
 * @property {Map<string, Label>} labelsByKey
 * @property {Map<string | null, Label[]>} childrenByParent Roots have the parent null.
 * @property {Map<Label, string[]>} searchFields Normalised texts, the most specific first.
 * @property {Set<string>} nameDigits The digits that start a word of a path or of a keyword.
 * @property {Set<string>} descriptionDigits The digits that start a word of a description.
 */

const MAX_MATCH_COUNT = 60;

/**
 * @param {readonly Label[]} labels
 * @returns {LabelIndex}
 */
export function buildLabelIndex(labels) {
  const labelsByKey = new Map(labels.map((label) => [label.key, label]));
  return {
    labelsByKey,
    childrenByParent: Map.groupBy(labels, ({ parent }) =>
      parent && labelsByKey.has(parent) ? parent : null,
    ),
    searchFields: new Map(labels.map((label) => [label, buildSearchFields(label)])),
    nameDigits: findInitialDigits(labels.flatMap(({ path, keywords = [] }) => [path, ...keywords])),
    descriptionDigits: findInitialDigits(labels.map(({ description = "" }) => description)),
  };
}

/**
 * Return the labels that contain every word of `query`, the best match first.
 * @param {LabelIndex} index
 * @param {string} query
 */
export function searchLabels(index, query) {
  const words = normalizeText(query).split(/\s+/).filter(Boolean);
  const matches = [];
  for (const [label, fields] of index.searchFields) {
    const fieldRank = fields.findIndex((field) => words.every((word) => field.includes(word)));
    const [name = ""] = fields;
    const prefixRank = name === words.join(" ") ? 0 : name.startsWith(words[0] ?? "") ? 1 : 2;
    if (fieldRank >= 0) matches.push({ label, fieldRank, prefixRank });
  }
  matches.sort((a, b) => a.fieldRank - b.fieldRank || a.prefixRank - b.prefixRank);
  return matches.slice(0, MAX_MATCH_COUNT).map(({ label }) => label);
}

/**
 * Return the labels under `parent` in depth-first order, omitting those in collapsed branches.
 * @param {LabelIndex} index
 * @param {ReadonlySet<string>} expandedKeys
 * @param {string | null} [parent]
 * @param {number} [depth]
 * @returns {{ label: Label, depth: number }[]}
 */
export function flattenTree(index, expandedKeys, parent = null, depth = 0) {
  return (index.childrenByParent.get(parent) ?? []).flatMap((label) => [
    { label, depth },
    ...(expandedKeys.has(label.key) ? flattenTree(index, expandedKeys, label.key, depth + 1) : []),
  ]);
}

/**
 * Return the keys of the ancestors of the label `key`, its parent first.
 * @param {LabelIndex} index
 * @param {string} key
 * @returns {string[]}
 */
export function listAncestors(index, key) {
  const parent = index.labelsByKey.get(key)?.parent;
  return parent ? [parent, ...listAncestors(index, parent)] : [];
}

/** @param {string} text */
function normalizeText(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
}

/** @param {Label} label */
function buildSearchFields({ name, path, description = "", keywords = [] }) {
  return [name, path, [path, description, ...keywords].join(" ")].map(normalizeText);
}

/** @param {readonly string[]} texts */
function findInitialDigits(texts) {
  return new Set(normalizeText(texts.join(" ")).match(/(?<![\p{L}\p{N}])\d/gu));
}
