// The label picker: connects the search box, the list and the keys to the picker state.

import { createButton, createElement, createText, setChildren } from "../../../web/static/dom.js";
import { inputGuard } from "../../../web/static/input_guard.js";
import { describeShortcut, renderChip, renderOption } from "./picker_rows.js";
import {
  activateCursor,
  applyDigit,
  applyShortcuts,
  confirmPicks,
  getShortcutDelay,
  listRows,
  moveCursor,
  pickLabel,
  pickNone,
  setExpanded,
  setQuery,
  toggleTree,
  unpickLabel,
} from "./picker_state.js";

/** @import { CardEditor } from "../../../web/static/task_module.js" */
/** @import { PickerAnswer, PickerState, Transition } from "./picker_state.js" */

/**
 * @param {PickerState} initialState
 * @param {(answer: PickerAnswer) => void} onAnswer
 * @returns {Omit<CardEditor, "title">}
 */
export function createLabelPicker(initialState, onAnswer) {
  let state = initialState;
  /** @type {number | undefined} Set while the query may still turn out to be shortcuts. */
  let shortcutTimer;
  /** @type {ReadonlySet<string>[]} */
  const undoStack = [];
  /** @type {ReadonlySet<string>[]} */
  const redoStack = [];

  const list = createElement("ul", {
    className: "label-options",
    role: "listbox",
    ariaLabel: "Labels",
  });
  const input = createText("input", {
    placeholder: "Type to find a label",
    ariaLabel: "Find a label",
    role: "combobox",
    ariaExpanded: "true",
    ariaControlsElements: [list],
    autocomplete: "off",
    spellcheck: false,
  });
  const chips = createElement("span", "label-chips");
  const message = createText("p", { role: "status" });
  const field = createElement(
    "div",
    { className: "picker-field", onclick: focusInput },
    chips,
    input,
  );
  const element = createElement("div", "label-picker", field, list, message);

  /** @type {(title: string, key: string, getTransition: () => Transition) => HTMLButtonElement} */
  const createAction = (title, key, getTransition) =>
    createButton(title, () => applyTransition(getTransition()), { key });
  const confirmButton = createAction("Confirm", "Enter", () => confirmPicks(state, false));
  const partialButton = createAction("Partly sure", "⇧ Enter", () => confirmPicks(state, true));
  const noneButton = createAction("None of these", describeShortcut(state.index, 0), () =>
    pickNone(state),
  );
  const treeButton = createAction("Tree", "/", () => ({ state: toggleTree(state) }));
  confirmButton.className = "primary";
  partialButton.title = "These labels apply, and perhaps others or narrower ones";
  treeButton.hidden = state.suggestions.length === 0;

  function focusInput() {
    // On a touch screen the focus opens a keyboard, which covers the list.
    if (!matchMedia("(pointer: coarse)").matches) input.focus({ preventScroll: true });
  }

  function cancelShortcuts() {
    clearTimeout(shortcutTimer);
    shortcutTimer = undefined;
  }

  /** Clear the search text and any pending shortcut, and return whether there was any. */
  function clearQuery() {
    if (!state.query) return false;
    applyTransition({ state: setQuery(state, "") });
    return true;
  }

  /** @param {Transition} transition */
  function applyTransition({ state: nextState, answer, error }) {
    cancelShortcuts();
    if (nextState.pickedKeys !== state.pickedKeys && !answer) {
      undoStack.push(state.pickedKeys);
      redoStack.length = 0;
    }
    state = nextState;
    render(error);
    focusInput();
    if (answer) onAnswer(answer);
  }

  /** @type {(source: ReadonlySet<string>[], target: ReadonlySet<string>[]) => boolean} */
  function restorePicks(source, target) {
    const pickedKeys = source.pop();
    if (!pickedKeys) return false;
    target.push(state.pickedKeys);
    state = { ...state, pickedKeys };
    render();
    return true;
  }

  /** @param {string} [error] */
  function render(error) {
    // Pending shortcuts show their outcome at once, although they can still become search text.
    const shown = (shortcutTimer !== undefined && applyShortcuts(state)?.state) || state;
    const options = listRows(shown).map((row, rowIndex) =>
      renderOption(shown, row, rowIndex, {
        onPick: () => applyTransition(pickLabel(shown, row.label.key)),
        onExpand: (isExpanded) =>
          applyTransition({ state: setExpanded(shown, row.label.key, isExpanded) }),
      }),
    );
    setChildren(list, options);
    options[shown.cursor]?.scrollIntoView({ block: "nearest" });
    input.ariaActiveDescendantElement = options[shown.cursor] ?? null;
    if (input.value !== state.query) input.value = state.query;
    const removeLabel = (/** @type {string} */ key) =>
      applyTransition({ state: unpickLabel(state, key) });
    setChildren(
      chips,
      Array.from(state.pickedKeys, (key) => renderChip(key, () => removeLabel(key))),
    );
    message.className = error ? "picker-message error" : "picker-message muted";
    message.textContent = error ?? (options.length ? "" : `No label matches “${state.query}”.`);
    confirmButton.disabled = partialButton.disabled = state.pickedKeys.size === 0;
    treeButton.ariaPressed = String(state.isBrowsing);
  }

  /** @param {InputEvent} event */
  function handleInput(event) {
    const canBeShortcut =
      event.inputType === "insertText" && (!state.query || shortcutTimer !== undefined);
    cancelShortcuts();
    state = setQuery(state, input.value);
    const transition = canBeShortcut && applyShortcuts(state);
    if (transition) {
      const commit = () => (element.isConnected ? applyTransition(transition) : clearQuery());
      shortcutTimer = setTimeout(commit, getShortcutDelay(state));
    }
    render();
  }

  /** @param {KeyboardEvent} event */
  function handleAltDigit(event) {
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    if (!digit || !event.altKey || event.ctrlKey || event.metaKey || state.query) return;
    event.preventDefault();
    const transition = applyDigit(state, digit);
    if (transition && !event.repeat && !inputGuard.isTooEarly(event.timeStamp)) {
      applyTransition(transition);
    }
  }

  /** @param {KeyboardEvent} event */
  function handleKey(event) {
    if (event.isComposing) return false;
    if (shortcutTimer !== undefined && /^(Enter|Arrow.*)$/.test(event.key)) {
      const transition = applyShortcuts(state) ?? { state };
      applyTransition(event.shiftKey ? { state: transition.state } : transition);
      if (transition.answer && !event.shiftKey) return true;
    }
    const transition = reduceKey(state, event);
    if (transition) applyTransition(transition);
    else if (event.key.length === 1) input.focus({ preventScroll: true });
    return transition !== null;
  }

  input.addEventListener("input", (event) => handleInput(/** @type {InputEvent} */ (event)));
  input.addEventListener("keydown", handleAltDigit);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  render();
  return {
    element,
    actions: [confirmButton, partialButton, noneButton, treeButton],
    handleKey,
    focus: focusInput,
    insertText: (text) => applyTransition({ state: setQuery(state, state.query + text) }),
    undoEdit: () => clearQuery() || restorePicks(undoStack, redoStack),
    redoEdit: () => restorePicks(redoStack, undoStack),
  };
}

/**
 * Return the effect of a key, or null if the search box or the page is to handle it.
 * @param {PickerState} state
 * @param {KeyboardEvent} event
 * @returns {Transition | null}
 */
function reduceKey(state, { key, shiftKey }) {
  if (key === "Enter") return activateCursor(state, shiftKey);
  if (key === "ArrowDown" || key === "ArrowUp") {
    return { state: moveCursor(state, key === "ArrowDown" ? 1 : -1) };
  }
  if (state.query) return key === "Escape" ? { state: setQuery(state, "") } : null;
  if (key === "/") return { state: toggleTree(state) };
  // Where the picker needs confirmation, Escape is left to the page, which cancels.
  if (key === "Escape" && !state.requiresConfirmation && state.pickedKeys.size > 0) {
    return { state: { ...state, pickedKeys: new Set(), cursor: -1 } };
  }
  const label = listRows(state)[state.cursor]?.label;
  if (label && (key === "ArrowRight" || key === "ArrowLeft")) {
    return { state: setExpanded(state, label.key, key === "ArrowRight") };
  }
  return null;
}
