// A saved page in a sandboxed frame. Its clicks and selections are handled from outside.

import { applyLabelColor } from "../../../web/static/components/span_text.js";
import { createElement } from "../../../web/static/dom.js";
import { getEnd, overlaps } from "./page_state.js";
import { applyPageStyles, restoreContrast } from "./page_styles.js";

/** @import { PageState } from "./page_state.js" */

const TEXT_TAG = "askless-text";
const POLICY = "default-src 'none'; base-uri 'none'; form-action 'none'";

/**
 * @typedef {object} FrameListener
 * @property {(nodeIndex: number, isAdded: boolean) => void} onClick
 * @property {(start: number, end: number, isAdded: boolean, clickCount: number) => void} onSelect
 */

export class PageFrame {
  element = createElement("iframe", { className: "page-frame", title: "The saved page" });
  /** @type {Map<number, HTMLElement>} */
  #elements = new Map();
  /** What each node's element shows, so that an unchanged one is left alone. */
  #renderedKeys = new Map();
  #state;

  /**
   * @param {{ html: string, style_sheet: string }} content The server has sanitised `html`.
   * @param {PageState} state
   * @param {FrameListener} listener
   */
  constructor(content, state, listener) {
    this.#state = state;
    // Without allow-scripts the frame runs nothing, so sharing the origin gives it no access.
    this.element.sandbox.add("allow-same-origin");
    const policy = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`;
    this.element.srcdoc = `<!doctype html>${policy}<body>${content.html}`;
    this.element.ariaBusy = "true";
    this.element.addEventListener("load", () => {
      const frameWindow = /** @type {Window & typeof globalThis} */ (this.element.contentWindow);
      const elements = /** @type {HTMLElement[]} */ ([
        ...frameWindow.document.querySelectorAll(TEXT_TAG),
      ]);
      this.#elements = new Map(elements.map((element) => [Number(element.dataset.index), element]));
      this.#renderedKeys.clear();
      applyPageStyles(frameWindow, content.style_sheet);
      restoreContrast(elements);
      this.#listenToInput(frameWindow, listener);
      this.renderValues();
      this.revealValues();
      this.element.ariaBusy = null;
    });
  }

  /** Outline every value that has a position. */
  renderValues() {
    const state = this.#state;
    const marks = state.values.flatMap((values, fieldIndex) =>
      values.map((value) => ({ ...value, fieldIndex })),
    );
    for (const [index, element] of this.#elements) {
      const { start = 0, end = 0 } = state.nodes[index] ?? {};
      const own = marks.filter((mark) => overlaps(mark, start, end));
      const key = own.length > 0 ? JSON.stringify(own) : undefined;
      if (key === this.#renderedKeys.get(index)) continue;
      this.#renderedKeys.set(index, key);
      const children = [];
      let offset = start;
      for (const mark of own.toSorted((left, right) => (left.offset ?? 0) - (right.offset ?? 0))) {
        const [first, last] = [Math.max(mark.offset ?? 0, offset), Math.min(getEnd(mark), end)];
        if (first >= last) continue;
        const title = state.fields[mark.fieldIndex];
        const child = createElement("mark", { title }, state.sliceText(first, last));
        applyLabelColor(child, mark.fieldIndex);
        children.push(state.sliceText(offset, first), child);
        offset = last;
      }
      element.replaceChildren(...children, state.sliceText(offset, end));
    }
  }

  /** Scroll to the first value that has a position. */
  revealValues() {
    this.revealOffset(this.#state.values.flat().find(({ offset }) => offset !== undefined)?.offset);
  }

  /**
   * Scroll the frame, and nothing around it, until the text at `offset` is visible.
   *
   * @param {number | undefined} offset
   */
  revealOffset(offset) {
    const index = this.#state.nodes.findIndex(({ end }) => end > (offset ?? Infinity));
    const box = this.#elements.get(index)?.getBoundingClientRect();
    const frameWindow = this.element.contentWindow;
    if (!box || !frameWindow) return;
    const { innerWidth, innerHeight } = frameWindow;
    const left = box.left < 0 || box.left > innerWidth * 0.9 ? box.left - innerWidth / 3 : 0;
    const top = box.top < 0 || box.bottom > innerHeight ? box.top - innerHeight / 3 : 0;
    frameWindow.scrollBy(left, top);
  }

  /**
   * @param {Window} frameWindow
   * @param {FrameListener} listener
   */
  #listenToInput(frameWindow, listener) {
    frameWindow.addEventListener("mousedown", (event) => {
      // Otherwise Shift would extend the selection from the previous click.
      if (event.detail === 1) frameWindow.getSelection()?.removeAllRanges();
    });
    frameWindow.addEventListener("mouseup", (event) => {
      if (event.button !== 0) return;
      const isAdded = event.shiftKey || event.ctrlKey || event.metaKey;
      const selection = frameWindow.getSelection();
      const range = selection && !selection.isCollapsed ? selection.getRangeAt(0) : null;
      const bounds = range && this.#convertRange(range);
      selection?.removeAllRanges();
      const clicked = /** @type {Element} */ (event.target).closest?.(TEXT_TAG);
      if (bounds) listener.onSelect(...bounds, isAdded, event.detail);
      else if (clicked) listener.onClick(Number(clicked.getAttribute("data-index")), isAdded);
    });
    frameWindow.addEventListener("keydown", (event) => {
      if (!dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
    });
  }

  /**
   * Return the offsets of the text in `range`, or null if it has none.
   *
   * @param {Range} range
   * @returns {[start: number, end: number] | null}
   */
  #convertRange(range) {
    const offsets = [];
    for (const [index, element] of this.#elements) {
      const node = this.#state.nodes[index];
      if (!node || !range.intersectsNode(element)) continue;
      /** @type {(container: Node, offset: number, fallback: number) => number} */
      const convertPoint = (container, offset, fallback) => {
        if (!element.contains(container)) return fallback;
        const prefix = element.ownerDocument.createRange();
        prefix.setStart(element, 0);
        prefix.setEnd(container, offset);
        return node.start + [...prefix.toString()].length;
      };
      const start = convertPoint(range.startContainer, range.startOffset, node.start);
      const end = convertPoint(range.endContainer, range.endOffset, node.end);
      if (start < end) offsets.push(start, end);
    }
    return offsets.length > 0 ? [offsets[0] ?? 0, offsets.at(-1) ?? 0] : null;
  }
}
