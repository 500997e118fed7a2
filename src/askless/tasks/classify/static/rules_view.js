// The Rules tab: the declared rules, and those that the answers suggest.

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
import { formatCount, formatNumber, formatPercent } from "../../../web/static/format.js";
import { createPagedList, PAGE_SIZE } from "../../../web/static/paged_list.js";

/** @import { ViewFactory } from "../../../web/static/task_module.js" */

/** @typedef {{ contradicted: number, flagged: boolean }} Violations */
/** @typedef {Violations & { rule: string }} DeclaredRule */
/** @typedef {Violations & { labels: string[], required: boolean }} DeclaredGroup */
/** @typedef {{ rule: string, support: number, exceptions: number, bound: number }} ProposedRule */
/** @typedef {{ rules: DeclaredRule[], groups: DeclaredGroup[], proposed: ProposedRule[] }} RuleReport */

/** @type {ViewFactory} */
export function createRulesView() {
  /** @type {RuleReport} */
  let report = { rules: [], groups: [], proposed: [] };
  const declaredList = createPagedList({
    loadPage: async (offset) => slicePage([...report.rules, ...report.groups], offset),
    renderRow: (entry) => ("rule" in entry ? renderRule(entry) : renderGroup(entry)),
    renderEmpty: () => createEmptyState("No rules yet"),
  });
  const proposedList = createPagedList({
    loadPage: async (offset) => slicePage(report.proposed, offset),
    renderRow: renderProposal,
    renderEmpty: () =>
      createEmptyState("No proposals yet", "A proposal needs 20 answers that it applies to."),
  });
  const element = createElement(
    "div",
    "stack",
    createElement(
      "div",
      "actions",
      createHeading("h1", "Rules", "A rule lets one answer settle other labels too."),
      createElement("span", "spacer"),
      createButton("Add a rule", showRuleForm, { className: "primary" }),
    ),
    declaredList.element,
    createElement("h2", "rules-heading", "Proposed from the answers"),
    proposedList.element,
  );
  return {
    element,
    async refresh() {
      report = /** @type {RuleReport} */ (await runQuery("rules"));
      await Promise.all([declaredList.refresh(), proposedList.refresh()]);
    },
  };
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {number} offset
 */
function slicePage(rows, offset) {
  return { rows: rows.slice(offset, offset + PAGE_SIZE), total_count: rows.length };
}

/**
 * @param {"Add" | "Withdraw" | "Reject"} verb
 * @param {string} rule
 */
function editRule(verb, rule) {
  const edit = { operation: `${verb.toLowerCase()}_rule`, arguments: [rule] };
  return editSchema(`${verb} the rule “${rule}”?`, [edit]);
}

function showRuleForm() {
  const help = "For example: refund and late implies complaint";
  return showFormDialog({
    title: "Add a rule",
    fields: { rule: { title: "Rule", help, isRequired: true } },
    submitTitle: "Preview",
    onSubmit: ({ rule }) => editRule("Add", rule),
  });
}

/** @param {Violations} violations */
function renderViolations({ flagged, contradicted }) {
  const text = `Contradicted ${formatCount(contradicted, "time")}`;
  return flagged && createElement("span", "badge warning", text);
}

/** @param {DeclaredRule} entry */
function renderRule(entry) {
  return renderRow(createText("p", "rule-text", entry.rule), [
    renderViolations(entry),
    createButton("Withdraw", () => editRule("Withdraw", entry.rule)),
  ]);
}

/** @param {DeclaredGroup} group */
function renderGroup(group) {
  const quantifier = createElement(
    "span",
    "muted",
    `${group.required ? "Exactly" : "At most"} one of `,
  );
  const labels = createText("bdi", "", group.labels.join(" · "));
  return renderRow(createElement("p", "", quantifier, labels), renderViolations(group));
}

/** @param {ProposedRule} proposal */
function renderProposal({ rule, support, exceptions, bound }) {
  const evidence =
    `Holds for ${formatNumber(support - exceptions)} of ${formatCount(support, "answer")}; ` +
    `fails for at most ${formatPercent(bound)} of items`;
  return renderRow(
    [createText("p", "rule-text", rule), createElement("p", "help", evidence)],
    [
      createButton("Accept", () => editRule("Add", rule)),
      createButton("Reject", () => editRule("Reject", rule)),
    ],
  );
}
