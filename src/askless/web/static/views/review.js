/** The Review tab: conflicts, disagreements, suspect answers and the task's own sections. */

import { runAction, submitAnswers } from "../actions.js";
import { renderAnswer, renderItems, renderRow } from "../annotation_list.js";
import { callApi } from "../api.js";
import { createButton, createElement, createHeading, createText } from "../dom.js";
import { createPagedList } from "../paged_list.js";
import { getTask } from "../project.js";
import { renderEditableRow } from "./history.js";

/** @import { AnnotationView, Disagreement } from "../api_types.js" */
/** @import { ReviewSection, ViewFactory } from "../task_module.js" */

/** @param {string} text */
function renderEmptySection(text) {
  return createElement("p", "empty-section", text);
}

/** @type {ReviewSection[]} */
const SECTIONS = [
  {
    title: "Conflicts",
    description: "Answers that contradict the rules or each other. They are not used for training.",
    createView: (page) =>
      createPagedList({
        loadPage: (offset) => callApi("conflicts", { offset }),
        renderRow: (annotation) => renderEditableRow(page, annotation, "withdraw"),
        renderEmpty: () => renderEmptySection("No answer is in conflict."),
      }),
  },
  {
    title: "Disagreements",
    description: "Questions that two people answered differently.",
    createView: () =>
      createPagedList({
        loadPage: (offset) => callApi("disagreements", { offset }),
        renderRow: renderDisagreement,
        renderEmpty: () => renderEmptySection("Nobody disagrees."),
      }),
  },
  {
    title: "Suspect answers",
    description: "Answers that a model trained without them strongly disagrees with.",
    createView: (page) =>
      createPagedList({
        loadPage: (offset) => callApi("suspects", { offset }),
        renderRow: (annotation) => renderEditableRow(page, annotation, "keep"),
        renderEmpty: () => renderEmptySection("No answer looks wrong."),
        loadingMessage: "Checking each answer against a model that hasn't seen it…",
      }),
  },
];

/** @param {Disagreement} disagreement */
function renderDisagreement({ standing, opinion }) {
  const keepStanding = () => runAction("keep", { annotation_id: standing.id });
  const adoptOpinion = async () =>
    submitAnswers(await callApi("opinion", { annotation_id: opinion.id }));
  const sides = [renderOpinion(standing, keepStanding), renderOpinion(opinion, adoptOpinion)];
  return renderRow([
    renderItems(standing.items),
    createText("p", "help", standing.items.map((item) => item.name).join(" and ")),
    createElement("div", "opinions", sides),
  ]);
}

/**
 * @param {AnnotationView} annotation
 * @param {() => unknown} settle
 */
function renderOpinion(annotation, settle) {
  return createElement(
    "div",
    "opinion",
    createText("h3", "", `${annotation.person || "An unnamed person"} said`),
    createElement("p", "answers", renderAnswer(annotation)),
    createButton("Use this answer", settle),
  );
}

/** @type {ViewFactory} */
export function createReviewView(page) {
  const sections = [...SECTIONS, ...(getTask().reviewSections ?? [])].map((section) => {
    const { title, description, createView } = section;
    const view = createView(page);
    const properties = { className: "stack", ariaLabel: title };
    const heading = createHeading("h2", title, description);
    return { view, element: createElement("section", properties, heading, view.element) };
  });
  const elements = sections.map(({ element }) => element);
  return {
    element: createElement("div", "stack sections", elements),
    async refresh() {
      await Promise.all(sections.map(({ view }) => view.refresh()));
    },
  };
}
