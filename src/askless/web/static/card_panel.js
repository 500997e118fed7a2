/** The frame of a card. It passes input to the editor only once the person can have seen it. */

import { createElement, createLoadingState, createText, hasTypedText, setChildren } from "./dom.js";
import { inputGuard } from "./input_guard.js";
import { getSetup, getTask } from "./project.js";
import { store } from "./store.js";
import { TypeAheadBuffer } from "./type_ahead.js";

/** @import { AnswerEntry, Card } from "./api_types.js" */
/** @import { Child } from "./dom.js" */
/** @import { CardEditor } from "./task_module.js" */

/**
 * Return the task's editor for `card`.
 *
 * @param {Card} card
 * @param {(answers: AnswerEntry[], schemaVersion: number) => void} submit
 */
export function createCardEditor(card, submit) {
  const kind = String(card.question.kind);
  const renderCard = getTask().cardRenderers[kind];
  if (!renderCard) throw new Error(`the task has no card for questions of kind ${kind}`);
  const setup = getSetup();
  const version = setup.counts.schema_version;
  return renderCard(card, { setup, submit: (answers) => submit(answers, version) });
}

/**
 * Return a string that changes whenever the editor of `card` must be rebuilt.
 *
 * @param {Card} card
 */
export function getCardKey(card) {
  return JSON.stringify([{ ...card, hints: null }, getSetup().counts.schema_version]);
}

export class CardPanel {
  element = createElement("section", "card", createLoadingState());
  isSaving = false;
  /** @type {CardEditor | null} */
  #editor = null;
  #typeAhead = new TypeAheadBuffer();
  /** The store's `actionCount` when the card was last known to be current. */
  #actionCount = -1;

  /** Whether the card is current, and nothing is being stored. */
  get isIdle() {
    const { actionCount, pendingActionCount } = store.state;
    return !this.isSaving && pendingActionCount === 0 && actionCount === this.#actionCount;
  }

  /**
   * @param {CardEditor} editor
   * @param {{badge?: Child, actions?: Child}} frame
   */
  showEditor(editor, { badge, actions }) {
    this.#editor = editor;
    const spacer = createElement("span", "spacer");
    setChildren(
      this.element,
      createElement("div", "card-header", createText("h1", "", editor.title), badge),
      editor.element,
      createElement("div", "actions card-footer", editor.actions, spacer, actions),
    );
    inputGuard.arm();
    this.focus();
  }

  /** @param {HTMLElement} message Shown in place of a card. */
  showMessage(message) {
    this.#editor = null;
    setChildren(this.element, message);
  }

  /**
   * Accept input again, and hand over the text that was typed meanwhile.
   *
   * @param {number} actionCount The store's value when the card was requested.
   */
  markCurrent(actionCount) {
    this.#actionCount = actionCount;
    this.element.ariaBusy = null;
    this.#flushTypeAhead();
  }

  /**
   * Run `action` unless the card is outdated or is being saved.
   *
   * @param {() => Promise<unknown>} action
   * @param {() => Promise<void>} reload Runs afterwards, even after an error. It calls `markCurrent`.
   */
  async save(action, reload) {
    if (!this.isIdle) return;
    this.isSaving = true;
    this.element.ariaBusy = "true";
    try {
      await action();
    } finally {
      this.isSaving = false;
      await reload().catch((error) => {
        this.element.ariaBusy = null; // Otherwise Cancel could not be clicked.
        throw error;
      });
    }
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Record<string, () => unknown>} [shortcuts] The keys of the frame's own actions.
   */
  handleKey(event, shortcuts = {}) {
    const { key } = event;
    const isReady = this.isIdle && this.#editor !== null;
    const isHarmless = key === "Escape" || key.startsWith("Arrow");
    if (isReady && (isHarmless || !inputGuard.isTooEarly(event.timeStamp))) {
      this.#typeAhead.setSubmitKey(key);
      const shortcut = hasTypedText(event.target) ? undefined : shortcuts[key];
      shortcut?.();
      return shortcut !== undefined || (this.#editor?.handleKey?.(event) ?? false);
    }
    const isText = this.#typeAhead.addKey(key);
    this.#flushTypeAhead();
    return isText || key === "Enter";
  }

  focus() {
    this.#editor?.focus?.();
  }

  /** Undo the editor's last edit, or else clear its search text. */
  undoEdit() {
    if (!this.isIdle) return false;
    if (this.#editor?.undoEdit?.()) return true;
    const input = [...this.element.querySelectorAll("input")].find(hasTypedText);
    if (input) Object.assign(input, { value: "" }).dispatchEvent(new Event("input"));
    return input !== undefined;
  }

  redoEdit() {
    return this.isIdle && (this.#editor?.redoEdit?.() ?? false);
  }

  /** Return the methods of `KeyTarget`, for a view that consists of this panel. */
  getKeyTarget() {
    return {
      handleKey: (/** @type {KeyboardEvent} */ event) => this.handleKey(event),
      focus: () => this.focus(),
      undoEdit: () => this.undoEdit(),
      redoEdit: () => this.redoEdit(),
    };
  }

  #flushTypeAhead() {
    if (!this.isIdle || !this.#editor) return;
    const text = this.#typeAhead.takeText();
    if (text) this.#editor.insertText?.(text);
  }
}
