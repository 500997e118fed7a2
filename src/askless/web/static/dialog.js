/** Modal dialogs. Each is its own element, so a confirmation can open over a form. */

import { createButton, createElement, createText, setChildren } from "./dom.js";
import { formatError } from "./format.js";
import { inputGuard } from "./input_guard.js";

/** @import { Child } from "./dom.js" */

/**
 * Open a dialog, which is removed when it closes.
 *
 * @param {string} title
 * @param {Child} body
 * @param {() => void} [onClose]
 */
export function openDialog(title, body, onClose) {
  const dialog = createElement("dialog", { ariaLabel: title }, createText("h2", "", title), body);
  dialog.addEventListener("close", () => {
    dialog.remove();
    onClose?.();
  });
  document.body.append(dialog);
  dialog.showModal();
  inputGuard.arm();
  return dialog;
}

/**
 * Ask for one of `choices`. The first has the focus, so it must be the one that changes nothing,
 * unless another is marked `isDefault`.
 *
 * @template Value
 * @param {string} title
 * @param {Child} body
 * @param {{title: string, value: Value, className?: string, isDefault?: boolean}[]} choices
 * @returns {Promise<Value | null>} Null on Escape.
 */
export function showChoiceDialog(title, body, choices) {
  return new Promise((resolve) => {
    const buttons = choices.map(({ title, value, className }) => {
      const choose = () => {
        resolve(value);
        dialog.close();
        inputGuard.arm();
      };
      return createButton(title, choose, { className });
    });
    const content = createElement("div", "dialog-body", body);
    const actions = createElement("div", "actions", buttons);
    const dialog = openDialog(title, [content, actions], () => resolve(null));
    (buttons[choices.findIndex((choice) => choice.isDefault)] ?? buttons[0])?.focus();
  });
}

/**
 * @typedef {object} FormField
 * @property {string} title
 * @property {string} [value]
 * @property {string} [help]
 * @property {boolean} [isRequired]
 * @property {string[]} [suggestions]
 */

/**
 * Show a form until `onSubmit` succeeds or the person cancels. If `onSubmit` throws or returns
 * false, the form stays open with its text.
 *
 * @template {string} Name
 * @param {object} form
 * @param {string} form.title
 * @param {string} [form.description]
 * @param {Record<Name, FormField>} form.fields
 * @param {string} form.submitTitle
 * @param {(values: Record<Name, string>) => Promise<boolean>} form.onSubmit Gets trimmed values.
 * @param {boolean} [form.isCancelable]
 * @returns {Promise<void>} Resolves when the form closes.
 */
export function showFormDialog(form) {
  const { title, description, fields, submitTitle, onSubmit, isCancelable = true } = form;
  const { promise, resolve } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers());
  const errorText = createText("p", { className: "error", role: "alert" });
  const submitButton = createElement("button", "primary", submitTitle);
  const element = createElement(
    "form",
    { autocomplete: "off" },
    description ? createText("p", "muted", description) : null,
    Object.entries(fields).map(([name, field]) => createField(name, field)),
    errorText,
    createElement(
      "div",
      "actions",
      isCancelable && createButton("Cancel", () => dialog.close()),
      submitButton,
    ),
  );
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submitButton.ariaBusy) return;
    submitButton.ariaBusy = "true";
    setChildren(errorText);
    const entries = [...new FormData(element)].map(([name, value]) => [name, `${value}`.trim()]);
    try {
      if (await onSubmit(Object.fromEntries(entries))) dialog.close();
    } catch (error) {
      setChildren(errorText, formatError(error));
      element.querySelector("input")?.focus();
    } finally {
      submitButton.ariaBusy = null;
    }
  });
  const dialog = openDialog(title, element, resolve);
  if (!isCancelable) dialog.setAttribute("closedby", "none");
  element.querySelector("input")?.select();
  return promise;
}

/**
 * @param {string} name
 * @param {FormField} field
 */
function createField(name, { title, value = "", help, isRequired = false, suggestions }) {
  const input = createText("input", { name, value, required: isRequired });
  const options = suggestions?.map((suggestion) => createElement("option", { value: suggestion }));
  const list = options && createElement("datalist", { id: `suggestions-${name}` }, options);
  if (list) input.setAttribute("list", list.id);
  const helpText = help ? createElement("p", "help", help) : null;
  return createElement("div", "field", createElement("label", "", title, input), helpText, list);
}
