/** Renders the shared state: the tabs, the counts, the name, the notice and the connection. */

import { createButton, createElement, createText, getElement, setChildren } from "./dom.js";
import { formatCount, formatNumber } from "./format.js";
import { askName } from "./identity.js";
import { store } from "./store.js";

/** @import { Navigation } from "./navigation.js" */

/** @param {Navigation} navigation */
export function mountHeader(navigation) {
  const conflictBadge = createElement("span", { className: "badge warning", hidden: true });
  const personButton = createButton("", askName, { className: "person" });
  personButton.dir = "auto";
  setChildren(
    getElement("tools"),
    createToolButton("Undo", "Ctrl Z", () => navigation.undo()),
    createToolButton("Redo", "Ctrl Shift Z", () => navigation.redo()),
    personButton,
  );

  navigation.tabStore.subscribe(({ tabs, tabIndex }, previous) => {
    const nav = getElement("tabs");
    if (tabs !== previous.tabs) {
      const buttons = tabs.map(({ title }, index) => {
        const button = createButton(title, () => navigation.openTab(index));
        if (title === "Review") button.append(conflictBadge);
        return button;
      });
      setChildren(nav, buttons);
    }
    for (const [index, button] of [...nav.children].entries()) {
      button.ariaCurrent = index === tabIndex ? "page" : null;
    }
  });

  store.subscribe((state, previous) => {
    const { counts, person, notice, connectionError } = state;
    getElement("count").textContent = `${formatNumber(counts.answer_count)} answered`;
    conflictBadge.hidden = counts.conflict_count === 0;
    conflictBadge.textContent = formatNumber(counts.conflict_count);
    conflictBadge.title = formatCount(counts.conflict_count, "conflict");
    personButton.hidden = person === "";
    personButton.textContent = person;
    personButton.ariaLabel = `Answering as ${person}: change the name`;
    getElement("tools").ariaBusy = state.pendingActionCount > 0 ? "true" : null;
    if (connectionError !== previous.connectionError) renderConnectionError(connectionError);
    if (notice && notice !== previous.notice) {
      const className = notice.isError ? "toast failure" : "toast";
      setChildren(getElement("notice"), createText("p", className, notice.text));
    }
  });
}

/** @param {string} message Empty once the server is reachable. */
function renderConnectionError(message) {
  Object.assign(getElement("connection-error"), { hidden: !message, textContent: message });
  getElement("view").inert = message !== "";
  getElement("tools").inert = message !== "";
  // An earlier "Saved" must not be read as the outcome of the pending action.
  if (message) setChildren(getElement("notice"));
}

/**
 * @param {string} title
 * @param {string} shortcut
 * @param {() => unknown} onClick
 */
function createToolButton(title, shortcut, onClick) {
  const button = createButton(title, onClick, { className: "quiet" });
  return Object.assign(button, { title: `${title} (${shortcut})` });
}
