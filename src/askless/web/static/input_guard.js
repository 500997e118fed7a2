/** Keeps the second half of a double click or a double key press off newly shown content. */

/** Shorter than the time to read a card and react, and longer than a bounced key press. */
export const GUARD_INTERVAL_MS = 250;

export class InputGuard {
  #armedAt = -Infinity;
  #firstClickAt = Infinity;
  /** @type {(() => void) | undefined} */
  onArm;

  /**
   * Record that the content under the pointer and the keyboard has been replaced.
   *
   * @param {number} time On the clock of `Event.timeStamp`.
   */
  arm(time = performance.now()) {
    this.#armedAt = time;
    this.onArm?.();
  }

  /**
   * Return whether input at `time` is too early to be a reaction to the current content.
   *
   * @param {number} time
   */
  isTooEarly(time) {
    return time < this.#armedAt + GUARD_INTERVAL_MS;
  }

  /**
   * Record a mouse press, and return whether it is meant for the current content.
   *
   * @param {number} time
   * @param {number} clickCount 2 for the second press of a double click.
   */
  acceptPress(time, clickCount) {
    if (clickCount === 1) this.#firstClickAt = time;
    const isSplitDoubleClick = clickCount === 2 && this.#firstClickAt <= this.#armedAt;
    return !isSplitDoubleClick && !this.isTooEarly(time);
  }
}

export const inputGuard = new InputGuard();
