// The editor of a page's values: the page itself, and beside it the list of fields.

import { applyLabelColor } from "../../../web/static/components/span_text.js";
import {
  createButton,
  createElement,
  createKeyHint,
  createText,
  setChildren,
} from "../../../web/static/dom.js";
import { inputGuard } from "../../../web/static/input_guard.js";
import { PageFrame } from "./page_frame.js";

/** @import { Answer, PageState } from "./page_state.js" */

const MAX_LISTED_VALUES = 8;
const MAX_NUMBER_KEY = 9;
const HELP =
  "Click a text or select a part of it to set the chosen field. " +
  "With Shift, it is added to the field's values.";

export class PageEditor {
  #fieldList = createElement("div", "page-fields");
  #activeIndex = 0;
  /** The values before the current click, which a double click replaces. */
  #valuesBeforeClick;
  #state;
  #frame;
  #anchors;

  /**
   * @param {{ html: string, style_sheet: string }} content
   * @param {PageState} state
   * @param {Record<string, string>} anchors
   */
  constructor(content, state, anchors) {
    this.#state = state;
    this.#anchors = new Map(Object.entries(anchors));
    this.#valuesBeforeClick = state.values;
    this.#frame = new PageFrame(content, state, {
      onClick: (nodeIndex, isAdded) => {
        this.#valuesBeforeClick = state.values;
        this.#applyEdit(() => state.clickNode(this.#activeIndex, nodeIndex, isAdded));
      },
      onSelect: (start, end, isAdded, clickCount) =>
        this.#applyEdit(() => {
          if (clickCount > 1 && state.values !== this.#valuesBeforeClick) state.undoEdit();
          this.#valuesBeforeClick = state.values;
          state.selectRange(this.#activeIndex, start, end, isAdded);
        }),
    });
    const tools = createElement(
      "div",
      "actions",
      createButton("Select all like it", () => this.#selectSimilar(), { key: "A" }),
      createButton("Clear", () => this.#clearField(), { key: "⌫" }),
    );
    const help = createElement("p", "help", HELP);
    const sidebar = createElement("div", "page-sidebar", this.#fieldList, tools, help);
    this.element = createElement("div", "page-editor", this.#frame.element, sidebar);
    this.element.tabIndex = -1;
    this.#renderFields();
  }

  /** @param {KeyboardEvent} event */
  handleKey({ key }) {
    const fieldCount = this.#state.fields.length;
    const step = { ArrowDown: 1, ArrowUp: fieldCount - 1 }[key];
    if (step !== undefined) this.#activateField((this.#activeIndex + step) % fieldCount);
    else if (/^[1-9]$/.test(key) && Number(key) <= fieldCount) this.#activateField(Number(key) - 1);
    else if (key === "Backspace" || key === "Delete") this.#clearField();
    else if (key.toLowerCase() === "a") this.#selectSimilar();
    else return false;
    return true;
  }

  /**
   * Show newer suggestions in the fields that have not been edited.
   *
   * @param {Answer} answer
   * @param {Record<string, string>} anchors
   */
  updateSuggestions(answer, anchors) {
    this.#anchors = new Map(Object.entries(anchors));
    const wasEmpty = this.#state.values.flat().length === 0;
    if (!this.#state.updateSuggestions(answer)) return;
    this.#applyEdit(() => wasEmpty && this.#frame.revealValues());
    // An Enter that was meant for the previous values must not accept these.
    if (this.element.isConnected) inputGuard.arm();
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  undoEdit() {
    return this.#applyEdit(() => this.#state.undoEdit());
  }

  redoEdit() {
    return this.#applyEdit(() => this.#state.redoEdit());
  }

  /**
   * @template Result
   * @param {() => Result} edit
   */
  #applyEdit(edit) {
    const result = edit();
    this.#frame.renderValues();
    this.#renderFields();
    return result;
  }

  #selectSimilar() {
    this.#applyEdit(() => this.#state.selectSimilar(this.#activeIndex));
  }

  #clearField() {
    this.#applyEdit(() => this.#state.setValues(this.#activeIndex, []));
  }

  /** @param {number} index */
  #activateField(index) {
    this.#activeIndex = index;
    this.#renderFields();
    this.#fieldList.children[index]?.scrollIntoView({ block: "nearest" });
    this.#frame.revealOffset(this.#state.values[index]?.[0]?.offset);
  }

  #renderFields() {
    const hadFocus = this.#fieldList.contains(document.activeElement);
    setChildren(
      this.#fieldList,
      this.#state.fields.map((field, index) => this.#renderField(field, index)),
    );
    if (hadFocus) this.focus();
  }

  /**
   * @param {string} field
   * @param {number} index
   */
  #renderField(field, index) {
    const values = this.#state.values[index] ?? [];
    const key = index < MAX_NUMBER_KEY && createKeyHint(String(index + 1));
    const button = createButton(field, () => this.#activateField(index), {
      className: "label-swatch",
    });
    button.append(key || "");
    button.ariaPressed = String(index === this.#activeIndex);
    button.title = this.#anchors.get(field) ?? "";
    const items = values.slice(0, MAX_LISTED_VALUES).map((value) => {
      const others = values.filter((other) => other !== value);
      const removeValue = () => this.#applyEdit(() => this.#state.setValues(index, others));
      const remove = createButton("×", removeValue, { className: "quiet" });
      remove.ariaLabel = `Remove ${value.text}`;
      return createElement("li", "", createText("span", { title: value.text }, value.text), remove);
    });
    const hiddenCount = values.length - items.length;
    const note =
      values.length === 0 ? "not on this page" : hiddenCount > 0 && `${hiddenCount} more`;
    const list = createElement("ul", "", items, note && createElement("li", "muted", note));
    const element = createElement("section", "page-field", button, list);
    applyLabelColor(element, index);
    return element;
  }
}
