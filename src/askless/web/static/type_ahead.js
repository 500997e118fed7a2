/** Collects the text that is typed while a card is being saved. It does not depend on the DOM. */

export class TypeAheadBuffer {
  /** @type {string[]} */
  #characters = [];
  #submitKey = "";

  /**
   * Record the key that may submit the card, whose repeats are a double press and not text.
   *
   * @param {string} key
   */
  setSubmitKey(key) {
    this.#submitKey = key;
  }

  /**
   * Apply a key to the text.
   *
   * @param {string} key A `KeyboardEvent.key`.
   * @returns {boolean} Whether the key was a character or deleted one.
   */
  addKey(key) {
    if (key === "Backspace") return this.#characters.pop() !== undefined;
    if ([...key].length !== 1) return false;
    if (key !== this.#submitKey) {
      this.#characters.push(key);
      this.#submitKey = "";
    }
    return true;
  }

  /** Return the text, and empty the buffer. */
  takeText() {
    return this.#characters.splice(0).join("");
  }
}
