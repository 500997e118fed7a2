/** The History tab: every stored answer, the latest first. */

import { runAction } from "../actions.js";
import { renderAnnotationRow } from "../annotation_list.js";
import { callApi } from "../api.js";
import { createButton, createElement, createEmptyState, createHeading } from "../dom.js";
import { createPagedList } from "../paged_list.js";
import { getTask } from "../project.js";

/** @import { AnnotationView } from "../api_types.js" */
/** @import { PageContext, ViewFactory } from "../task_module.js" */

const ACTION_TITLES = { withdraw: "Withdraw", keep: "Keep" };

/**
 * Render a stored answer with the task's actions, Change, and a button for `action`.
 *
 * @param {PageContext} page
 * @param {AnnotationView} annotation
 * @param {keyof typeof ACTION_TITLES} action
 */
export function renderEditableRow(page, annotation, action) {
  const { id, items, question } = annotation;
  return renderAnnotationRow(annotation, [
    getTask().createRowActions?.({ list: "answers", items, question }, page),
    createButton("Change", () => page.openAnnotation(id)),
    createButton(ACTION_TITLES[action], () => runAction(action, { annotation_id: id })),
  ]);
}

/** @type {ViewFactory} */
export function createHistoryView(page) {
  const list = createPagedList({
    loadPage: (offset) => callApi("history", { offset }),
    renderRow: (annotation) => renderEditableRow(page, annotation, "withdraw"),
    renderEmpty: () =>
      createEmptyState("No answers yet", "Each answer that you give is listed here."),
  });
  const heading = createHeading("h1", "History", "Every stored answer, the latest first.");
  return { element: createElement("div", "stack", heading, list.element), refresh: list.refresh };
}
