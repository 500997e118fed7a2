/** The Labels tab. It offers the edits that `Setup.edit_operations` names. */

import { editSchema } from "../actions.js";
import { renderRow } from "../annotation_list.js";
import {
  createButton,
  createElement,
  createEmptyState,
  createHeading,
  createText,
} from "../dom.js";
import { filterLabels } from "../label_tree.js";
import { createPagedList, PAGE_SIZE } from "../paged_list.js";
import { LABEL_FORMS, showAddForm } from "./label_forms.js";

/** @import { LabelInfo, Setup } from "../api_types.js" */
/** @import { ViewFactory } from "../task_module.js" */

/** @type {ViewFactory} */
export function createLabelsView(page) {
  const input = createText("input", {
    type: "search",
    className: "search-input",
    placeholder: "Filter the labels",
    ariaLabel: "Filter the labels",
  });
  const list = createPagedList({
    async loadPage(offset) {
      const rows = filterLabels(page.setup.labels, input.value);
      return { rows: rows.slice(offset, offset + PAGE_SIZE), total_count: rows.length };
    },
    renderRow: (label) => renderLabelRow(page.setup, label),
    renderEmpty: () => createEmptyState("No label matches"),
  });
  input.addEventListener("input", list.showFirstPage);
  const addButton = createButton("Add a label", () => showAddForm(page.setup), {
    className: "primary",
  });
  const element = createElement(
    "div",
    "stack labels",
    createHeading("h1", "Labels", "Every edit shows its effect on the answers before it applies."),
    createElement("div", "toolbar", input, addButton),
    list.element,
  );
  return { element, refresh: list.refresh, focus: () => input.focus({ preventScroll: true }) };
}

/**
 * @param {Setup} setup
 * @param {LabelInfo} label
 */
function renderLabelRow(setup, label) {
  const { name, path, description, keywords } = label;
  const ancestors = path.endsWith(name) ? path.slice(0, -name.length) : "";
  const content = [
    createText(
      "p",
      "label-name",
      createElement("span", "muted", ancestors),
      createElement("strong", "", path.slice(ancestors.length)),
      label.is_target && createElement("span", "badge", "Target"),
    ),
    description ? createText("p", "help", description) : null,
    keywords.length > 0 && createText("p", "help", `Keywords: ${keywords.join(", ")}`),
  ];
  const buttons = LABEL_FORMS.filter((form) => setup.edit_operations.includes(form.operation)).map(
    ({ title, showForm }) =>
      createButton(title, () => showForm(setup, label), { className: "quiet" }),
  );
  const hasTargets = setup.edit_operations.includes("target");
  return renderRow(content, [buttons, hasTargets && createTargetButton(setup, label)]);
}

/**
 * @param {Setup} setup
 * @param {LabelInfo} label
 */
function createTargetButton(setup, label) {
  const targets = setup.labels
    .filter((other) => other.is_target !== (other.key === label.key))
    .map((other) => other.key);
  const title = label.is_target ? `Stop targeting “${label.key}”?` : `Target “${label.key}”?`;
  const toggle = () => editSchema(title, [{ operation: "target", arguments: [targets] }]);
  return Object.assign(createButton("Target", toggle, { className: "quiet" }), {
    ariaPressed: String(label.is_target),
    title: "If there are targets, questions serve only those labels",
  });
}
