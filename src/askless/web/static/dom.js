/** Element builders. Strings become text nodes, so no user text is ever parsed as markup. */

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | ReadonlyArray<Leaf | ReadonlyArray<Leaf | ReadonlyArray<Leaf>>>} Child */

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
function flattenChildren(children) {
  return children.flat(3).filter((child) => child instanceof Node || typeof child === "string");
}

/**
 * Create an element. False, null and undefined children are omitted.
 *
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] A string is the class name.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  if (typeof properties !== "string") Object.assign(element, properties);
  else if (properties) element.className = properties;
  element.append(...flattenChildren(children));
  return element;
}

/**
 * Create an element for user text, whose writing direction follows its content.
 *
 * @type {typeof createElement}
 */
export function createText(tag, properties, ...children) {
  return Object.assign(createElement(tag, properties, ...children), { dir: "auto" });
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function setChildren(element, ...children) {
  element.replaceChildren(...flattenChildren(children));
}

/** @param {string} name */
export function createKeyHint(name) {
  return createElement("kbd", { ariaHidden: "true" }, name);
}

/**
 * Create a button that ignores clicks while the promise from `onClick` is pending.
 *
 * @param {string} title
 * @param {() => unknown} onClick A rejection is shown as a notice.
 * @param {{key?: string, className?: string}} [options] `key` is the shortcut to display.
 */
export function createButton(title, onClick, { key, className = "" } = {}) {
  const hint = key ? createKeyHint(key) : null;
  const button = createElement("button", { type: "button", className }, title, hint);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await onClick();
    } finally {
      button.ariaBusy = null;
    }
  });
  return button;
}

/**
 * Create the placeholder of a view that has nothing to show.
 *
 * @param {string} title
 * @param {Child[]} details
 */
export function createEmptyState(title, ...details) {
  return createElement("div", "empty-state", createText("p", "empty-title", title), ...details);
}

/** @param {string} message */
export function createLoadingState(message = "Loading…") {
  return createElement("div", { className: "loading-state", role: "status" }, message);
}

/** @param {string} id */
export function getElement(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no element with id ${id}`);
  return element;
}

/**
 * Return whether `target` is a text input that is not empty.
 *
 * @param {EventTarget | null} target
 */
export function hasTypedText(target) {
  return target instanceof HTMLInputElement && target.type !== "checkbox" && target.value !== "";
}

/**
 * Create the title of a view or a section, with a line that explains it.
 *
 * @param {"h1" | "h2"} tag
 * @param {string} title
 * @param {string} description
 */
export function createHeading(tag, title, description) {
  const text = createElement("p", "muted", description);
  return createElement("hgroup", "", createText(tag, "", title), text);
}
