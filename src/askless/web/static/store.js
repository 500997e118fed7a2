/** The state that all views share. It does not depend on the DOM. */

/** @import { Counts } from "./api_types.js" */

/**
 * @typedef {object} PageState
 * @property {string} person
 * @property {string} mode The question mode. Empty for the task's default.
 * @property {Counts} counts
 * @property {{text: string, isError: boolean} | null} notice
 * @property {string} connectionError Empty while the server is reachable.
 * @property {number} actionCount The number of actions that this page has stored.
 * @property {number} pendingActionCount The number of actions that have no reply yet.
 */

/** @template {object} State */
export class Store {
  #state;
  /** @type {Set<(state: State, previous: State) => void>} */
  #listeners = new Set();

  /** @param {State} state */
  constructor(state) {
    this.#state = state;
  }

  /** @returns {Readonly<State>} */
  get state() {
    return this.#state;
  }

  /** @param {Partial<State>} changes */
  update(changes) {
    const previous = this.#state;
    this.#state = { ...previous, ...changes };
    for (const listener of this.#listeners) listener(this.#state, previous);
  }

  /** @param {(state: State, previous: State) => void} listener Called after every update. */
  subscribe(listener) {
    this.#listeners.add(listener);
  }
}

export const store = new Store(
  /** @type {PageState} */ ({
    person: "",
    mode: "",
    counts: { answer_count: 0, conflict_count: 0, schema_version: 0 },
    notice: null,
    connectionError: "",
    actionCount: 0,
    pendingActionCount: 0,
  }),
);

/**
 * @param {string} text
 * @param {{isError?: boolean}} [options]
 */
export function showNotice(text, { isError = false } = {}) {
  store.update({ notice: { text, isError } });
}
