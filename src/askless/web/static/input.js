/** Routes keys to the current view, and drops input that the input guard refuses. */

import { hasTypedText } from "./dom.js";
import { GUARD_INTERVAL_MS, inputGuard } from "./input_guard.js";
import { store } from "./store.js";

/** @import { Navigation } from "./navigation.js" */

/** @type {Record<string, number>} */
const TAB_STEPS = { "[": -1, "]": 1 };

/** @param {Navigation} navigation */
export function listenToInput(navigation) {
  guardPointer();
  addEventListener("keydown", (event) => {
    if (!event.isComposing && handleKey(event, navigation)) event.preventDefault();
  });
  store.subscribe((state, previous) => {
    // The view was inert without a connection, which took its focus.
    const isReconnected = previous.connectionError && !state.connectionError;
    if (isReconnected && !document.querySelector("dialog[open]")) navigation.view?.focus?.();
  });
}

/**
 * @param {KeyboardEvent} event
 * @param {Navigation} navigation
 * @returns {boolean} Whether to prevent the browser's default action.
 */
function handleKey(event, navigation) {
  const { key, target } = event;
  const isActivation = target instanceof HTMLButtonElement && (key === "Enter" || key === " ");
  const isUnintended = event.repeat || inputGuard.isTooEarly(event.timeStamp);
  if (isActivation) return isUnintended;
  if (document.querySelector("dialog[open]")) return key === "Enter" && isUnintended;
  if (store.state.connectionError) return false;
  // AltGr, which types "[" on many layouts, is reported as Ctrl and Alt on Windows.
  const isAltGraph = event.getModifierState("AltGraph");
  if ((event.ctrlKey || event.metaKey) && !isAltGraph) return handleShortcut(event, navigation);
  if (event.altKey && !isAltGraph && !(key in TAB_STEPS)) return false;
  // A held key must not answer one card after another.
  if (event.repeat && !key.startsWith("Arrow")) {
    return key === "Enter" || (key.length === 1 && !hasTypedText(target));
  }
  const { view } = navigation;
  const tabStep = TAB_STEPS[key];
  if (tabStep && !hasTypedText(target)) {
    navigation.openTab(navigation.tabStore.state.tabIndex + tabStep);
    return true;
  }
  if (view?.element.isConnected && view.handleKey?.(event)) return true;
  if (key === "Escape" && !view?.handleEscape?.()) navigation.closeView();
  return false;
}

/**
 * @param {KeyboardEvent} event
 * @param {Navigation} navigation
 */
function handleShortcut(event, navigation) {
  // On a layout without Latin letters, shortcuts go by the position of the key.
  const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  if (letter.toLowerCase() !== "z" || event.altKey) return false;
  if (!event.repeat) void (event.shiftKey ? navigation.redo() : navigation.undo());
  return true;
}

function guardPointer() {
  let timer = 0;
  inputGuard.onArm = () => {
    document.body.toggleAttribute("data-guarded", true);
    clearTimeout(timer);
    timer = setTimeout(() => document.body.removeAttribute("data-guarded"), GUARD_INTERVAL_MS);
  };

  let isPressRefused = false;
  /** @param {MouseEvent} event */
  function filterMouseEvent(event) {
    if (!(event.target instanceof Element) || event.detail === 0) return;
    if (event.type === "mousedown") {
      const isAccepted = inputGuard.acceptPress(event.timeStamp, event.detail);
      isPressRefused = !isAccepted && !event.target.closest("header");
      // A click leaves the keyboard with the card, where Enter must not press the button again.
      if (event.target.closest(":is(.card, .card-tools, header) button")) event.preventDefault();
    }
    if (!isPressRefused) return;
    event.preventDefault();
    event.stopPropagation();
  }
  for (const type of /** @type {const} */ (["mousedown", "click", "dblclick"])) {
    addEventListener(type, filterMouseEvent, { capture: true });
  }
}
