// Draws a text with its spans. An update replaces only the runs that changed, and the selection is
// a CSS custom highlight, so the number of DOM nodes does not grow with the number of tokens.

import { createElement, createText } from "../dom.js";
import { findPartitionIndex } from "./text_units.js";

/** @import { Span } from "./span_state.js" */

/**
 * A span or the text between two spans. `node` is `textNode`, or the element around it.
 * @typedef {{ start: number, end: number, node: ChildNode, textNode: Text }} Run
 */

const SELECTION_HIGHLIGHT = "span-selection";
const CONTEXT_HIGHLIGHT = "span-context";
const FIRST_HUE_DEGREES = 215;
const GOLDEN_ANGLE_DEGREES = 137.5;

/**
 * Give `element` the colour of the label at `labelIndex`.
 * @param {HTMLElement} element
 * @param {number} labelIndex
 */
export function applyLabelColor(element, labelIndex) {
  const hue = (FIRST_HUE_DEGREES + labelIndex * GOLDEN_ANGLE_DEGREES) % 360;
  element.style.setProperty("--hue", String(hue));
}

export class SpanText {
  element = createText("div", { className: "span-text", tabIndex: -1 });
  #text;
  #labels;
  /** The UTF-16 offset of each code point, and of the text's end. */
  #utf16Offsets = [0];
  /** @type {Map<string, Run>} */
  #runsByKey = new Map();
  /** @type {Run[]} */
  #runs = [];

  /**
   * @param {string} text
   * @param {readonly string[]} labels Their order determines their colours.
   */
  constructor(text, labels) {
    this.#text = text;
    this.#labels = labels;
    let offset = 0;
    for (const character of text) {
      offset += character.length;
      this.#utf16Offsets.push(offset);
    }
  }

  /** @param {readonly Span[]} spans Sorted and disjoint. */
  showSpans(spans) {
    const previousRuns = this.#runsByKey;
    this.#runsByKey = new Map();
    /** @type {(start: number, end: number, label?: string) => void} */
    const addRun = (start, end, label) => {
      if (start === end) return;
      const key = JSON.stringify([start, end, label]);
      this.#runsByKey.set(key, previousRuns.get(key) ?? this.#createRun(start, end, label));
      previousRuns.delete(key);
    };
    let offset = 0;
    for (const { start, end, label } of spans) {
      addRun(offset, start);
      addRun(start, end, label);
      offset = end;
    }
    addRun(offset, this.#utf16Offsets.length - 1);
    for (const { node } of previousRuns.values()) node.remove();
    this.#runs = [...this.#runsByKey.values()];
    let nextNode = this.element.firstChild;
    for (const { node } of this.#runs) {
      if (node === nextNode) nextNode = node.nextSibling;
      else this.element.insertBefore(node, nextNode);
    }
  }

  /** @param {{ start: number, end: number }} range */
  showSelection({ start, end }) {
    const highlight = new Highlight(this.#createRange(start, end));
    highlight.priority = 1;
    CSS.highlights.set(SELECTION_HIGHLIGHT, highlight);
  }

  /**
   * Dim the text outside `passage`.
   * @param {{ start: number, end: number }} passage
   */
  showContext({ start, end }) {
    const length = this.#utf16Offsets.length - 1;
    const highlight = new Highlight();
    if (start > 0) highlight.add(this.#createRange(0, start));
    if (end < length) highlight.add(this.#createRange(end, length));
    CSS.highlights.set(CONTEXT_HIGHLIGHT, highlight);
  }

  /**
   * Scroll the text as little as possible to show the character at `offset`.
   * @param {number} offset
   */
  scrollToOffset(offset) {
    const { top, bottom, height } = this.#createRange(offset, offset + 1).getBoundingClientRect();
    const viewport = this.element.getBoundingClientRect();
    const overflowAbove = Math.max(0, viewport.top - top + height);
    const overflowBelow = Math.max(0, bottom + height - viewport.bottom);
    this.element.scrollTop += overflowBelow - overflowAbove;
  }

  /**
   * Return the offset of the character nearest to the pointer, or null outside the text.
   * @param {MouseEvent} event
   */
  findOffsetAt({ clientX, clientY }) {
    const caret = document.caretPositionFromPoint(clientX, clientY);
    const run = this.#runs.find(({ node }) => node.contains(caret?.offsetNode ?? null));
    if (!caret || !run) return null;
    if (caret.offsetNode !== run.textNode) return run.end - 1;
    const caretUtf16Offset = this.#toUtf16(run.start) + caret.offset;
    const after = findPartitionIndex(this.#utf16Offsets, (offset) => offset >= caretUtf16Offset);
    if (after === run.start || after === run.end) return Math.min(after, run.end - 1);
    // A caret lies between two characters. Comparing boxes is independent of writing direction.
    const boxes = [...this.#createRange(after - 1, after).getClientRects()];
    return boxes.some(({ left, right }) => left <= clientX && clientX <= right) ? after - 1 : after;
  }

  /** @param {number} offset */
  #toUtf16(offset) {
    return this.#utf16Offsets[offset] ?? this.#text.length;
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {string} [label]
   * @returns {Run}
   */
  #createRun(start, end, label) {
    const textNode = new Text(this.#text.slice(this.#toUtf16(start), this.#toUtf16(end)));
    if (label === undefined) return { start, end, node: textNode, textNode };
    const node = createElement("mark", "labeled-span", textNode);
    node.dataset.label = label;
    applyLabelColor(node, this.#labels.indexOf(label));
    return { start, end, node, textNode };
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  #createRange(start, end) {
    const first = this.#runs[findPartitionIndex(this.#runs, (run) => run.end > start)];
    const last = this.#runs[findPartitionIndex(this.#runs, (run) => run.end >= end)];
    const range = new Range();
    if (first && last) {
      range.setStart(first.textNode, this.#toUtf16(start) - this.#toUtf16(first.start));
      range.setEnd(last.textNode, this.#toUtf16(end) - this.#toUtf16(last.start));
    }
    return range;
  }
}
