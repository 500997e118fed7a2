/** The forms of the Labels tab. Each previews its edit, and stays open unless that is applied. */

import { editSchema } from "../actions.js";
import { showFormDialog } from "../dialog.js";

/** @import { LabelInfo, Setup } from "../api_types.js" */
/** @import { FormField } from "../dialog.js" */
/** @typedef {(setup: Setup, label: LabelInfo) => Promise<void>} LabelForm */

const SUBMIT_TITLE = "Preview";

/**
 * @param {string} title
 * @param {string} operation
 * @param {unknown[]} values
 */
function confirmEdit(title, operation, values) {
  return editSchema(title, [{ operation, arguments: values }]);
}

/**
 * @param {Setup} setup
 * @param {LabelInfo} [excluded]
 */
function listLabelKeys(setup, excluded) {
  return setup.labels.filter((label) => label !== excluded).map((label) => label.key);
}

/**
 * @param {Setup} setup
 * @param {LabelInfo} [label]
 * @returns {FormField}
 */
function createParentField(setup, label) {
  const suggestions = listLabelKeys(setup, label);
  return { title: "Parent", value: label?.parent ?? "", help: "Empty for none.", suggestions };
}

/**
 * Add a label. Only labels that can be moved have a parent and a description.
 *
 * @param {Setup} setup
 */
export function showAddForm(setup) {
  const isTree = setup.edit_operations.includes("move");
  /** @type {Record<string, FormField>} */
  const fields = {
    name: { title: "Name", isRequired: true },
    ...(isTree && { parent: createParentField(setup), description: { title: "Description" } }),
  };
  return showFormDialog({
    title: "Add a label",
    fields,
    submitTitle: SUBMIT_TITLE,
    onSubmit: ({ name, parent, description }) =>
      confirmEdit(`Add “${name}”?`, "add", isTree ? [name, parent || null, description] : [name]),
  });
}

/** @type {LabelForm} */
function showDescribeForm(_setup, { key, description, keywords }) {
  return showFormDialog({
    title: `Describe “${key}”`,
    fields: {
      description: { title: "Description", value: description },
      keywords: { title: "Keywords", value: keywords.join(", "), help: "Separated by commas." },
    },
    submitTitle: SUBMIT_TITLE,
    onSubmit(values) {
      const words = values.keywords.split(",").map((word) => word.trim());
      // Unedited keywords are kept as they are, because one may contain a comma.
      const edited = values.keywords === keywords.join(", ") ? keywords : words.filter(Boolean);
      const title = `Change the description of “${key}”?`;
      return confirmEdit(title, "describe", [key, values.description, edited]);
    },
  });
}

/** @type {LabelForm} */
function showRenameForm(_setup, { key }) {
  return showFormDialog({
    title: `Rename “${key}”`,
    fields: { name: { title: "New name", value: key, isRequired: true } },
    submitTitle: SUBMIT_TITLE,
    onSubmit: ({ name }) => confirmEdit(`Rename “${key}” to “${name}”?`, "rename", [key, name]),
  });
}

/** @type {LabelForm} */
function showMoveForm(setup, label) {
  const { key } = label;
  return showFormDialog({
    title: `Move “${key}”`,
    fields: { parent: createParentField(setup, label) },
    submitTitle: SUBMIT_TITLE,
    onSubmit({ parent }) {
      const title = `Move “${key}” ${parent ? `under “${parent}”` : "to the top level"}?`;
      return confirmEdit(title, "move", [key, parent || null]);
    },
  });
}

/** @type {LabelForm} */
function showMergeForm(setup, label) {
  const { key } = label;
  return showFormDialog({
    title: `Merge “${key}” into another label`,
    fields: { into: { title: "Into", isRequired: true, suggestions: listLabelKeys(setup, label) } },
    submitTitle: SUBMIT_TITLE,
    onSubmit: ({ into }) => confirmEdit(`Merge “${key}” into “${into}”?`, "merge", [key, into]),
  });
}

export const LABEL_FORMS = [
  { operation: "describe", title: "Describe", showForm: showDescribeForm },
  { operation: "rename", title: "Rename", showForm: showRenameForm },
  { operation: "move", title: "Move", showForm: showMoveForm },
  { operation: "merge", title: "Merge", showForm: showMergeForm },
];
