// A person's choices among the proposed labels, before they are added to the project.

/**
 * @typedef {object} Proposal
 * @property {string} name
 * @property {string | null} parent
 * @property {string[]} keywords
 * @property {number} share
 * @property {number} none_count
 * @property {string[]} examples
 * @property {number[]} item_indices
 */

/** @typedef {{ name?: string, parent?: string, isDropped?: boolean, into?: string }} Choice */
/** @typedef {Record<string, Choice>} Choices By proposal id. */
/** @typedef {Proposal & { id: string, isDropped: boolean, mergedIds: string[] }} DraftLabel */

/**
 * Return an id that is the same whenever the same group is proposed.
 *
 * @param {Proposal} proposal
 */
export function getProposalId({ item_indices: indices, keywords }) {
  return JSON.stringify([indices[0], indices.length, keywords]);
}

/**
 * Apply `choices`. A merged proposal adds its keywords and its items to another.
 *
 * @param {Proposal[]} proposals
 * @param {Choices} choices
 * @returns {DraftLabel[]}
 */
export function applyChoices(proposals, choices) {
  const labels = new Map(
    proposals.map((proposal) => {
      const id = getProposalId(proposal);
      const {
        name = proposal.name,
        parent = proposal.parent,
        isDropped = false,
      } = choices[id] ?? {};
      const mergedIds = /** @type {string[]} */ ([]);
      return [id, { ...proposal, id, name, parent: parent || null, isDropped, mergedIds }];
    }),
  );
  for (const [id, label] of labels) {
    const target = labels.get(choices[id]?.into ?? "");
    if (!target) continue;
    target.keywords = [...new Set([...target.keywords, ...label.keywords])];
    target.item_indices = [...target.item_indices, ...label.item_indices];
    target.examples = [...target.examples, ...label.examples.slice(0, 1)];
    target.share += label.share;
    target.none_count += label.none_count;
    target.mergedIds.push(id);
    labels.delete(id);
  }
  return [...labels.values()];
}

/**
 * Return `choices` with `change` made for each of `ids`.
 *
 * @param {Choices} choices
 * @param {string[]} ids
 * @param {Choice} change
 * @returns {Choices}
 */
export function updateChoices(choices, ids, change) {
  return {
    ...choices,
    ...Object.fromEntries(ids.map((id) => [id, { ...choices[id], ...change }])),
  };
}
