// The Proposals tab: groups of items without a label, to accept, rename, merge or drop.

import { editSchema } from "../../../web/static/actions.js";
import { renderRow } from "../../../web/static/annotation_list.js";
import { runQuery } from "../../../web/static/api.js";
import { showFormDialog } from "../../../web/static/dialog.js";
import {
  createButton,
  createElement,
  createEmptyState,
  createHeading,
  createText,
} from "../../../web/static/dom.js";
import { formatCount, formatNumber } from "../../../web/static/format.js";
import { inputGuard } from "../../../web/static/input_guard.js";
import { createPagedList, PAGE_SIZE } from "../../../web/static/paged_list.js";
import { applyChoices, updateChoices } from "./proposal_draft.js";

/** @import { ViewFactory } from "../../../web/static/task_module.js" */
/** @import { Choices, DraftLabel, Proposal } from "./proposal_draft.js" */

const MAX_LISTED_ITEM_COUNT = 500;

/** @type {ViewFactory} */
export function createProposalsView(page) {
  const storageKey = `askless.proposals.${page.setup.project_name}`;
  /** @type {{ choices: Choices, count: number | null, isExclusive: boolean }} */
  let draft = JSON.parse(localStorage.getItem(storageKey) ?? "null") ?? {
    choices: {},
    count: null,
    isExclusive: true,
  };
  /** @type {Choices[]} */
  let undoStack = [];
  /** @type {Proposal[]} */
  let proposals = [];
  const listLabels = () => applyChoices(proposals, draft.choices);
  const listKeptLabels = () => listLabels().filter((label) => !label.isDropped);
  const list = createPagedList({
    async loadPage(offset) {
      const rows = listLabels();
      return { rows: rows.slice(offset, offset + PAGE_SIZE), total_count: rows.length };
    },
    renderRow: (label) => renderRow(renderProposal(label), createRowButtons(label)),
    renderEmpty: () =>
      createEmptyState("No proposals", "They come from items that are answered with no label."),
    loadingMessage: "Grouping the items…",
  });
  const acceptButton = createButton("Accept all", () => acceptLabels(listKeptLabels()), {
    className: "primary",
  });
  const checkbox = createElement("input", { type: "checkbox", checked: draft.isExclusive });
  checkbox.addEventListener("change", () => saveDraft({ isExclusive: checkbox.checked }));
  const exclusiveOption = createElement("label", "help", checkbox, " One label for each item");
  const heading = createHeading("h1", "Proposals", "Groups of similar items without a label.");
  const tools = [exclusiveOption, createButton("Number of groups", showCountForm), acceptButton];
  const header = createElement("div", "actions", heading, createElement("span", "spacer"), tools);
  const element = createElement("div", "stack", header, list.element);
  renderHeader();

  function renderHeader() {
    const count = listKeptLabels().length;
    acceptButton.textContent = `Accept ${formatCount(count, "label")}`;
    acceptButton.hidden = count === 0;
    exclusiveOption.hidden = page.setup.labels.length > 0;
  }

  /** @param {Partial<typeof draft>} change */
  function saveDraft(change) {
    draft = { ...draft, ...change };
    localStorage.setItem(storageKey, JSON.stringify(draft));
    renderHeader();
    inputGuard.arm();
    return list.refresh();
  }

  /** @param {Choices} choices */
  async function setChoices(choices) {
    undoStack.push(draft.choices);
    await saveDraft({ choices });
    return true;
  }

  /** @param {number | null} count */
  async function loadProposals(count) {
    const result = await runQuery("proposals", { count });
    proposals = /** @type {{ labels: Proposal[] }} */ (result).labels;
    await saveDraft({ count });
  }

  function showCountForm() {
    const value = String(draft.count ?? "");
    return showFormDialog({
      title: "Number of groups",
      fields: { count: { title: "Groups", value, help: "Empty for the clearest number." } },
      submitTitle: "Group again",
      async onSubmit({ count }) {
        if (!/^([1-9]\d*)?$/.test(count)) throw new Error("enter a whole number from 1 up");
        await loadProposals(count ? Number(count) : null);
        return true;
      },
    });
  }

  /** @param {DraftLabel[]} labels */
  async function acceptLabels(labels) {
    const isFirst = page.setup.labels.length === 0;
    const entries = labels.map(({ name, parent, keywords }) => ({ name, parent, keywords }));
    const edit = { operation: "add_proposed", arguments: [entries, draft.isExclusive] };
    const subject = labels.length > 1 ? `${labels.length} labels` : `“${labels[0]?.name}”`;
    if (!(await editSchema(`Add ${subject}?`, [edit]))) return;
    undoStack = [];
    if (isFirst) page.openTab(0);
  }

  /** @param {DraftLabel} label */
  function showRenameForm({ id, name, parent }) {
    return showFormDialog({
      title: `Rename “${name}”`,
      fields: {
        name: { title: "Name", value: name, isRequired: true },
        parent: { title: "Parent", value: parent ?? "", help: "Empty for none." },
      },
      submitTitle: "Rename",
      onSubmit: (values) => setChoices(updateChoices(draft.choices, [id], values)),
    });
  }

  /** @param {DraftLabel} label */
  function showMergeForm({ id, name, mergedIds }) {
    const others = listKeptLabels().filter((other) => other.id !== id);
    const suggestions = others.map((other) => other.name);
    return showFormDialog({
      title: `Merge “${name}” into another proposal`,
      fields: { into: { title: "Into", isRequired: true, suggestions } },
      submitTitle: "Merge",
      onSubmit({ into }) {
        const target = others.find((other) => other.name === into);
        if (!target) throw new Error(`no other proposal is named “${into}”`);
        return setChoices(updateChoices(draft.choices, [id, ...mergedIds], { into: target.id }));
      },
    });
  }

  /** @param {DraftLabel} label */
  function createRowButtons(label) {
    const { id, name, isDropped, mergedIds, item_indices: indices } = label;
    const toggle = () => setChoices(updateChoices(draft.choices, [id], { isDropped: !isDropped }));
    if (isDropped) return createButton("Restore", toggle);
    const split = () => setChoices(updateChoices(draft.choices, mergedIds, { into: "" }));
    const showItems = () => page.showItems(name, indices.slice(0, MAX_LISTED_ITEM_COUNT));
    const quiet = { className: "quiet" };
    return [
      page.setup.labels.length > 0 && createButton("Accept", () => acceptLabels([label])),
      createButton("Items", showItems, quiet),
      createButton("Rename", () => showRenameForm(label), quiet),
      createButton("Merge", () => showMergeForm(label), quiet),
      mergedIds.length > 0 && createButton("Split", split, quiet),
      createButton("Drop", toggle, quiet),
    ];
  }

  return {
    element,
    // A count that is left from another project of the same name may be too high for this one.
    refresh: () => loadProposals(draft.count).catch(() => loadProposals(null)),
    undoEdit() {
      const choices = undoStack.pop();
      if (choices) saveDraft({ choices });
      return choices !== undefined;
    },
  };
}

/** @param {DraftLabel} label */
function renderProposal({ name, parent, keywords, share, none_count: noneCount, ...label }) {
  const title = createText(
    "p",
    "label-name",
    parent ? createElement("span", "muted", `${parent} > `) : null,
    createElement(label.isDropped ? "s" : "strong", "", name),
  );
  if (label.isDropped) return title;
  const details = [
    `${(100 * share).toFixed(1)}% of the items`,
    noneCount > 0 && `${formatNumber(noneCount)} answered with no label`,
    keywords.length > 0 && `Keywords: ${keywords.join(", ")}`,
  ];
  return [
    title,
    createText("p", "help", details.filter(Boolean).join(" · ")),
    label.examples.map((example) => createText("p", "row-text", example)),
  ];
}
