/** Renders items and stored answers as list rows. */

import { createElement, createText } from "./dom.js";
import { capitalize } from "./format.js";

/** @import { AnnotationView, ItemView } from "./api_types.js" */
/** @import { Child } from "./dom.js" */

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {ItemView[]} items */
export function renderItems(items) {
  return items.map(({ text }) =>
    createText("p", text ? "row-text" : "row-text muted", text || "(empty)"),
  );
}

/**
 * Render an answer's description, marked if it is set aside.
 *
 * @param {AnnotationView} annotation
 */
export function renderAnswer({ description, conflict }) {
  return createText("span", conflict ? "answer conflicting" : "answer", description);
}

/**
 * Render the items, the answer, and who gave it when.
 *
 * @param {AnnotationView} annotation
 * @param {Child} [actions]
 */
export function renderAnnotationRow(annotation, actions) {
  const { items, person, purpose, conflict } = annotation;
  const details = [
    items.map((item) => item.name).join(" and "),
    person,
    TIME_FORMAT.format(1000 * annotation.created_at),
    purpose === "query" ? "" : purpose.replaceAll("_", " "),
  ];
  const content = [
    renderItems(items),
    createElement("p", "answers", renderAnswer(annotation)),
    conflict ? createText("p", "conflict-reason", capitalize(conflict)) : null,
    createText("p", "help", details.filter(Boolean).join(" · ")),
  ];
  return renderRow(content, actions);
}

/**
 * Render a row of a `ul.rows`.
 *
 * @param {Child} content
 * @param {Child} [actions]
 */
export function renderRow(content, actions) {
  return createElement(
    "li",
    "row",
    createElement("div", "row-content", content),
    actions ? createElement("div", "row-actions", actions) : null,
  );
}
