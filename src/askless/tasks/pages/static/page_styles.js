// Copies the harmless part of a saved page's CSS into its frame.

/** No listed property takes a URL, hides text or moves it over other text. */
const ALLOWED_PROPERTY =
  /^(color|background-color|font-(family|size|style|weight)|text-(align|decoration-line)|vertical-align|list-style-type|padding-(top|right|bottom|left)|border-(collapse|(top|right|bottom|left)-(color|style|width)))$/;
const HIDING_VALUE = /^(transparent|0px|rgba\(.*, 0\))$/;
const MIN_CONTRAST = 60;

const BASE_STYLES = `
  html { color-scheme: light; background: white; color: black; }
  body { margin: 12px; font: 15px / 1.45 system-ui, sans-serif; overflow-wrap: break-word; }
  img { color: gray; font-size: 11px; }
  askless-text { cursor: pointer; }
  askless-text:hover { outline: 1px dashed #2f5fd0; }
  askless-text mark {
    border-radius: 2px;
    outline: 2px solid oklch(55% 0.16 var(--hue)) !important;
    background: oklch(93% 0.055 var(--hue)) !important;
    color: black !important;
    scroll-margin: 80px;
  }`;

/**
 * @param {CSSStyleDeclaration} source
 * @returns {[name: string, value: string][]}
 */
function listAllowedProperties(source) {
  return [...source]
    .map((name) => /** @type {[string, string]} */ ([name, source.getPropertyValue(name)]))
    .filter(([name, value]) => ALLOWED_PROPERTY.test(name) && !value.includes("var("))
    .filter(([name, value]) => !(/^(color|font-size)$/.test(name) && HIDING_VALUE.test(value)));
}

/**
 * @param {CSSStyleDeclaration} style
 */
function removeForbiddenProperties(style) {
  const allowed = listAllowedProperties(style);
  style.cssText = "";
  for (const [name, value] of allowed) style.setProperty(name, value);
}

/**
 * Apply `styleSheet` and the `data-style` attributes to the frame of `frameWindow`.
 *
 * Both are parsed in sheets that no document has adopted yet, so nothing is loaded.
 *
 * @param {Window & typeof globalThis} frameWindow
 * @param {string} styleSheet
 */
export function applyPageStyles(frameWindow, styleSheet) {
  const { CSSStyleSheet, CSSStyleRule, document } = frameWindow;
  const [base, source, filtered] = [new CSSStyleSheet(), new CSSStyleSheet(), new CSSStyleSheet()];
  base.replaceSync(BASE_STYLES);
  source.replaceSync(styleSheet);
  for (const rule of source.cssRules) {
    if (!(rule instanceof CSSStyleRule) || rule.cssRules.length > 0) continue;
    removeForbiddenProperties(rule.style);
    filtered.insertRule(rule.cssText, filtered.cssRules.length);
  }
  const { style } = /** @type {CSSStyleRule} */ (source.cssRules[source.insertRule("a {}")]);
  for (const element of document.querySelectorAll("[data-style]")) {
    style.cssText = element.getAttribute("data-style") ?? "";
    for (const [name, value] of listAllowedProperties(style)) {
      /** @type {HTMLElement} */ (element).style.setProperty(name, value);
    }
  }
  document.adoptedStyleSheets = [base, filtered];
}

/** @param {string} color A computed colour. Null is returned for a transparent one. */
function getBrightness(color) {
  const [red = 0, green = 0, blue = 0, alpha = 1] = color.match(/[\d.]+/g)?.map(Number) ?? [];
  return alpha === 0 ? null : 0.3 * red + 0.59 * green + 0.11 * blue;
}

/**
 * Recolour the texts that were meant for a background image, and so are unreadable without it.
 *
 * @param {HTMLElement[]} elements
 */
export function restoreContrast(elements) {
  /** @type {(element: Element | null) => number} */
  const getBackground = (element) =>
    element
      ? (getBrightness(getComputedStyle(element).backgroundColor) ??
        getBackground(element.parentElement))
      : 255;
  const faint = elements
    .map((element) => ({ element, background: getBackground(element) }))
    .filter(({ element, background }) => {
      const brightness = getBrightness(getComputedStyle(element).color) ?? background;
      return Math.abs(brightness - background) < MIN_CONTRAST;
    });
  for (const { element, background } of faint) {
    element.style.color = background > 127 ? "black" : "white";
  }
}
