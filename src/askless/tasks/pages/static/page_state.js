// The values of a page's fields while they are edited. Offsets count code points in the page's text.

/** @typedef {{ text: string, offset?: number }} Value */
/** @typedef {Record<string, (string | Value)[]>} Answer */
/** @typedef {{ start: number, end: number, phrase: number, groups: number[] }} TextNode */

/** @param {Value} value */
export function getEnd(value) {
  return (value.offset ?? 0) + [...value.text].length;
}

/**
 * @param {Answer} answer
 * @param {string} field
 */
function readValues(answer, field) {
  const values = Object.hasOwn(answer, field) ? answer[field] : undefined;
  return values?.map((value) => (typeof value === "string" ? { text: value } : value));
}

export class PageState {
  /** @type {Value[][][]} */
  #undoStack = [];
  /** @type {Value[][][]} */
  #redoStack = [];
  #editedIndices = new Set();
  #characters;

  /**
   * @param {{ text: string, nodes: TextNode[] }} content
   * @param {string[]} fields
   * @param {Answer} answer
   */
  constructor({ text, nodes }, fields, answer) {
    this.#characters = [...text];
    this.nodes = nodes;
    this.fields = fields;
    /** The values of each field, by its index. */
    this.values = fields.map((field) => readValues(answer, field) ?? []);
  }

  /**
   * Replace the values of the fields in `answer` that have never been edited, also in the history.
   *
   * @param {Answer} answer
   * @returns {boolean} Whether anything has changed.
   */
  updateSuggestions(answer) {
    /** @param {Value[][]} lists */
    const update = (lists) =>
      this.fields.map(
        (field, index) =>
          (!this.#editedIndices.has(index) && readValues(answer, field)) || (lists[index] ?? []),
      );
    const previous = JSON.stringify(this.values);
    this.values = update(this.values);
    this.#undoStack = this.#undoStack.map(update);
    this.#redoStack = this.#redoStack.map(update);
    return JSON.stringify(this.values) !== previous;
  }

  /** @returns {Answer} */
  toAnswer() {
    const lists = this.values.map((values) =>
      values.map((value) => (value.offset === undefined ? value.text : value)),
    );
    return Object.fromEntries(this.fields.map((field, index) => [field, lists[index] ?? []]));
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  sliceText(start, end) {
    return this.#characters.slice(start, end).join("");
  }

  /**
   * Select the text between two offsets, without its outer spaces.
   *
   * @param {number} fieldIndex
   * @param {number} start
   * @param {number} end
   * @param {boolean} isAdded Whether the field keeps its values that don't overlap the new one.
   */
  selectRange(fieldIndex, start, end, isAdded) {
    const first = start + Number(this.#characters[start] === " ");
    const text = this.sliceText(first, end).trimEnd();
    if (!text) return;
    const kept = isAdded ? this.#listValuesOutside(fieldIndex, first, end) : [];
    this.setValues(fieldIndex, [...kept, { text, offset: first }]);
  }

  /**
   * Select a node with the rest of its phrase. With `isAdded`, a second click removes it again.
   *
   * @param {number} fieldIndex
   * @param {number} nodeIndex
   * @param {boolean} isAdded
   */
  clickNode(fieldIndex, nodeIndex, isAdded) {
    const phrase = this.nodes.filter((node) => node.phrase === this.nodes[nodeIndex]?.phrase);
    const [start, end] = [phrase[0]?.start ?? 0, phrase.at(-1)?.end ?? 0];
    const others = this.#listValuesOutside(fieldIndex, start, end);
    const isSelected = others.length !== this.values[fieldIndex]?.length;
    if (isAdded && isSelected) this.setValues(fieldIndex, others);
    else this.selectRange(fieldIndex, start, end, isAdded);
  }

  /**
   * Add the nodes that resemble the field's first value, less the same prefix and suffix. Each
   * call widens the resemblance until it finds more. Return whether it did.
   *
   * @param {number} fieldIndex
   */
  selectSimilar(fieldIndex) {
    const values = this.values[fieldIndex] ?? [];
    const example = values.find(({ offset }) => offset !== undefined);
    const offset = example?.offset ?? -1;
    const source = this.nodes.find(({ start, end }) => start <= offset && offset < end);
    if (!example || !source) return false;
    const prefix = this.sliceText(source.start, offset);
    const suffix = this.sliceText(getEnd(example), source.end);
    for (const [level, group] of source.groups.entries()) {
      const added = this.nodes
        .filter((node) => node.groups[level] === group)
        .filter(({ start, end }) => !values.some((value) => overlaps(value, start, end)))
        .flatMap((node) => this.#trimNode(node, prefix, suffix));
      if (added.length === 0) continue;
      this.setValues(fieldIndex, [...values, ...added]);
      return true;
    }
    return false;
  }

  /**
   * @param {number} fieldIndex
   * @param {Value[]} values
   */
  setValues(fieldIndex, values) {
    this.#editedIndices.add(fieldIndex);
    const sorted = values.toSorted((left, right) => (left.offset ?? -1) - (right.offset ?? -1));
    if (JSON.stringify(sorted) === JSON.stringify(this.values[fieldIndex])) return;
    this.#undoStack.push(this.values);
    this.#redoStack = [];
    this.values = this.values.with(fieldIndex, sorted);
  }

  undoEdit() {
    return this.#restoreValues(this.#undoStack, this.#redoStack);
  }

  redoEdit() {
    return this.#restoreValues(this.#redoStack, this.#undoStack);
  }

  /**
   * @param {Value[][][]} source
   * @param {Value[][][]} target
   */
  #restoreValues(source, target) {
    const values = source.pop();
    if (!values) return false;
    target.push(this.values);
    this.values = values;
    return true;
  }

  /**
   * @param {number} fieldIndex
   * @param {number} start
   * @param {number} end
   */
  #listValuesOutside(fieldIndex, start, end) {
    return (this.values[fieldIndex] ?? []).filter((value) => !overlaps(value, start, end));
  }

  /**
   * @param {TextNode} node
   * @param {string} prefix
   * @param {string} suffix
   * @returns {Value[]}
   */
  #trimNode(node, prefix, suffix) {
    const phraseEnd = this.nodes.findLast(({ phrase }) => phrase === node.phrase)?.end ?? node.end;
    const text = this.sliceText(node.start, phraseEnd);
    if (!text.startsWith(prefix)) return [];
    const end = text.endsWith(suffix) ? text.length - suffix.length : text.length;
    const value = { text: text.slice(prefix.length, end), offset: node.start + [...prefix].length };
    return value.text ? [value] : [];
  }
}

/**
 * @param {Value} value
 * @param {number} start
 * @param {number} end
 */
export function overlaps(value, start, end) {
  return value.offset !== undefined && value.offset < end && start < getEnd(value);
}
