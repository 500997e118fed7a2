/** The entry point: loads the task, identifies the person and opens the first tab. */

import { callApi } from "./api.js";
import { createElement, getElement } from "./dom.js";
import { formatError } from "./format.js";
import { mountHeader } from "./header.js";
import { identifyPerson } from "./identity.js";
import { listenToInput } from "./input.js";
import { Navigation } from "./navigation.js";
import { getSetup, getTask, loadProject } from "./project.js";
import { showNotice, store } from "./store.js";
import { createAnswerView } from "./views/answer.js";
import { createHistoryView } from "./views/history.js";
import { createLabelsView } from "./views/labels.js";
import { createProgressView } from "./views/progress.js";
import { createReviewView } from "./views/review.js";
import { createSearchView } from "./views/search.js";

const POLL_INTERVAL_MS = 2000;

function listTabs() {
  const hasLabels = getSetup().edit_operations.length > 0;
  return [
    { title: "Answer", createView: createAnswerView },
    { title: "Search", createView: createSearchView },
    { title: "History", createView: createHistoryView },
    { title: "Review", createView: createReviewView },
    ...(hasLabels ? [{ title: "Labels", createView: createLabelsView }] : []),
    ...(getTask().tabs ?? []),
    { title: "Progress", createView: createProgressView },
  ];
}

/** Follow the actions of other tabs and people, and detect a lost connection. */
async function pollCounts() {
  try {
    const { actionCount } = store.state;
    const counts = await callApi("counts", {});
    const isCurrent = store.state.actionCount === actionCount && !store.state.pendingActionCount;
    if (isCurrent) store.update({ counts });
  } finally {
    setTimeout(pollCounts, POLL_INTERVAL_MS);
  }
}

addEventListener("unhandledrejection", (event) => {
  showNotice(formatError(event.reason), { isError: true });
  // Any other rejection is a defect, which the console should show.
  if (event.reason?.name === "ApiError") event.preventDefault();
});
addEventListener("beforeunload", (event) => {
  if (store.state.pendingActionCount > 0 && store.state.connectionError) event.preventDefault();
});

const navigation = new Navigation(getElement("view"));
mountHeader(navigation);
listenToInput(navigation);
await loadProject();
const { project_name: projectName, task_name: taskName } = getSetup();
const href = `/static/tasks/${taskName}/static/task.css`;
document.head.append(createElement("link", { rel: "stylesheet", href }));
document.title = `${projectName} · askless`;
getElement("project").textContent = projectName;
await identifyPerson();
navigation.setTabs(listTabs());
setTimeout(pollCounts, POLL_INTERVAL_MS);
