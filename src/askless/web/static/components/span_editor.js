// The span editor: connects the mouse and the keyboard to the span state, and draws it.

import { createButton, createElement, createKeyHint } from "../dom.js";
import {
  assignMention,
  findWord,
  markOccurrences,
  moveToMention,
  selectMention,
} from "./span_mentions.js";
import {
  assignLabel,
  createSpanState,
  getSelectedRange,
  moveCursor,
  moveSpanEnd,
  redoEdit,
  selectUnits,
  splitSpan,
  stretchSpan,
  undoEdit,
} from "./span_state.js";
import { applyLabelColor, SpanText } from "./span_text.js";
import { findUnitAt, findUnspacedRun, getUnit } from "./text_units.js";

/** @import { LabelInfo } from "../api_types.js" */
/** @import { Span, SpanState } from "./span_state.js" */

const LABEL_KEYS = [..."123456789abcdefghijklmnopqrstuvwxyz"];

/** @type {[keys: string[], effect: string][]} */
const KEY_HELP = [
  [["←", "→"], "word"],
  [["↑", "↓"], "punctuation too"],
  [["Shift"], "select"],
  [[",", "."], "move the end"],
  [["/"], "cut in two"],
];
/** @type {[keys: string[], effect: string]} */
const OCCURRENCES_HELP = [["="], "same for other occurrences"];

export class SpanEditor {
  element;
  #state;
  #labels;
  #passage;
  #view;

  /**
   * @param {object} options
   * @param {string} options.text
   * @param {readonly [number, number][]} options.tokenBounds
   * @param {readonly Span[]} options.spans The initial spans.
   * @param {readonly LabelInfo[]} options.labels
   * @param {string} options.clearTitle The text of the button that removes a label.
   * @param {{ start: number, end: number }} [options.passage] For prose, the range that is asked
   *   about. Spans are then mentions; see `span_mentions.js`.
   */
  constructor({ text, tokenBounds, spans, labels, clearTitle, passage }) {
    this.#labels = labels.map(({ key }) => key);
    this.#passage = passage;
    this.#state = createSpanState(text, tokenBounds, spans);
    this.#view = new SpanText(text, this.#labels);
    this.#view.showSpans(this.#state.spans);
    this.element = createElement("div", "stack", this.#view.element);
    if (this.#state.units.length === 0) return;
    if (passage) {
      this.#view.element.classList.add("prose");
      const firstUnit = findUnitAt(this.#state.units, passage.start);
      this.#state = selectMention(selectUnits(this.#state, firstUnit));
    }
    this.element.prepend(this.#renderPalette(labels, clearTitle));
    this.element.append(renderKeyHelp(passage ? [...KEY_HELP, OCCURRENCES_HELP] : KEY_HELP));
    this.#view.element.addEventListener("mousedown", (event) => this.#handleMouseDown(event));
  }

  get spans() {
    return this.#state.spans;
  }

  /** Take the focus and show the selection, whose range collapses if the editor is detached. */
  focus() {
    this.#view.element.focus({ preventScroll: true });
    if (this.#state.units.length > 0) this.#setState(this.#state);
  }

  /** Revert the latest edit, and return whether there was one. */
  undoEdit() {
    return this.#applyKeyboardState(undoEdit(this.#state));
  }

  /** Repeat the edit that was undone last, and return whether there was one. */
  redoEdit() {
    return this.#applyKeyboardState(redoEdit(this.#state));
  }

  /**
   * Apply a key, and return whether it has a meaning here.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    return this.#state.units.length > 0 && this.#applyKeyboardState(this.#reduceKey(event));
  }

  /** @param {KeyboardEvent} event */
  #reduceKey({ key, shiftKey: extendsSelection }) {
    const state = this.#state;
    switch (key) {
      case "ArrowLeft":
      case "ArrowRight": {
        const forwardKey = this.#view.element.matches(":dir(rtl)") ? "ArrowLeft" : "ArrowRight";
        const move = this.#passage ? moveToMention : moveCursor;
        return move(state, key === forwardKey ? 1 : -1, { extendsSelection });
      }
      case "ArrowUp":
      case "ArrowDown": {
        const options = { extendsSelection, includesPunctuation: true };
        return moveCursor(state, key === "ArrowDown" ? 1 : -1, options);
      }
      case ",":
      case ".": {
        const moved = moveSpanEnd(state, key === "." ? 1 : -1);
        return this.#passage ? selectMention(moved) : moved;
      }
      case "=":
        return this.#passage ? markOccurrences(state, this.#passage) : null;
      case "/":
        return splitSpan(state);
      case "0":
      case "Backspace":
      case "Delete":
        return this.#assignLabel(null);
      default: {
        const label = this.#labels[LABEL_KEYS.indexOf(key.toLowerCase())];
        return label === undefined ? null : this.#assignLabel(label);
      }
    }
  }

  /** @param {string | null} label */
  #assignLabel(label) {
    return (this.#passage ? assignMention : assignLabel)(this.#state, label);
  }

  /** @param {SpanState | null} state */
  #applyKeyboardState(state) {
    if (!state) return false;
    this.#setState(state);
    this.#view.scrollToOffset(getUnit(state.units, state.cursor).start);
    return true;
  }

  /** @param {SpanState} state */
  #setState(state) {
    if (state.spans !== this.#state.spans) this.#view.showSpans(state.spans);
    this.#state = state;
    this.#view.showSelection(getSelectedRange(state));
    if (this.#passage) this.#view.showContext(this.#passage);
  }

  /** @param {MouseEvent} event */
  #handleMouseDown(event) {
    const { element } = this.#view;
    const contentX = event.clientX - element.getBoundingClientRect().left - element.clientLeft;
    const isOnScrollbar = contentX < 0 || contentX >= element.clientWidth;
    const offset = this.#view.findOffsetAt(event);
    if (event.button !== 0 || isOnScrollbar || offset === null) return;
    event.preventDefault();
    this.focus();
    const { units, anchor } = this.#state;
    const index = findUnitAt(units, offset, event.shiftKey ? anchor : undefined);
    if (event.shiftKey) {
      this.#setState(selectUnits(this.#state, anchor, index));
    } else if (event.detail > 1) {
      const word = this.#passage ? findWord(this.#state, index) : findUnspacedRun(units, index);
      this.#setState(selectUnits(this.#state, ...word));
    } else {
      this.#setState(selectUnits(this.#state, index));
      this.#trackDrag(index);
    }
  }

  /**
   * Select from `anchor` to the pointer until its release. A drag out of a span stretches it.
   * @param {number} anchor
   */
  #trackDrag(anchor) {
    const controller = new AbortController();
    /** @param {MouseEvent} event */
    const handleMove = (event) => {
      const offset = this.#view.findOffsetAt(event);
      if (offset === null) return;
      const cursor = findUnitAt(this.#state.units, offset, anchor);
      if (cursor !== this.#state.cursor) this.#setState(selectUnits(this.#state, anchor, cursor));
    };
    const handleRelease = () => {
      controller.abort();
      const state = stretchSpan(this.#state);
      const selectsMention = this.#passage && state.anchor === state.cursor;
      this.#setState(selectsMention ? selectMention(state) : state);
    };
    addEventListener("mousemove", handleMove, { signal: controller.signal });
    addEventListener("mouseup", handleRelease, { signal: controller.signal, capture: true });
  }

  /**
   * @param {readonly LabelInfo[]} labels
   * @param {string} clearTitle
   */
  #renderPalette(labels, clearTitle) {
    /** @type {(title: string, label: string | null, key?: string) => HTMLElement} */
    const createLabelButton = (title, label, key) => {
      const className = label === null ? "quiet" : "label-swatch";
      const assign = () => {
        this.#setState(this.#assignLabel(label));
        // Otherwise Enter would press this button again, instead of accepting the answer.
        this.focus();
      };
      const button = createButton(title, assign, { key, className });
      // An assignment moves the selection, so a double click would also label the next word.
      button.addEventListener("click", ignoreRepeatedClick, { capture: true });
      return button;
    };
    const swatches = labels.map(({ key, description }, index) => {
      const button = createLabelButton(key, key, LABEL_KEYS[index]);
      if (description) button.title = description;
      applyLabelColor(button, index);
      return button;
    });
    return createElement("div", "span-palette", swatches, createLabelButton(clearTitle, null, "0"));
  }
}

/** @param {MouseEvent} event */
function ignoreRepeatedClick(event) {
  if (event.detail > 1) event.stopImmediatePropagation();
}

/** @param {typeof KEY_HELP} keyHelp */
function renderKeyHelp(keyHelp) {
  const entries = keyHelp.map(([keys, effect]) =>
    createElement("span", "", keys.map(createKeyHint), ` ${effect}`),
  );
  return createElement("p", "help key-help", entries);
}
