/** Text formats of numbers and errors. */

/** @param {number} value */
export function formatNumber(value) {
  return value.toLocaleString("en");
}

/** @param {number} share From 0 to 1. */
export function formatPercent(share) {
  return `${Math.round(100 * share)}%`;
}

/**
 * @param {number} count
 * @param {string} noun In the singular.
 */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {unknown} error */
export function formatError(error) {
  return capitalize(error instanceof Error ? error.message : String(error));
}
