// Draws the rows and the chips of the label picker.

import { createElement, createKeyHint, createText } from "../../../web/static/dom.js";
import { formatPercent } from "../../../web/static/format.js";

/** @import { LabelIndex } from "./label_index.js" */
/** @import { PickerRow, PickerState } from "./picker_state.js" */

const PATH_SEPARATOR = " > ";
const SHORTCUT_COUNT = 9;

/**
 * Return the keys of the shortcut `digit`. A digit that starts a label's name needs Alt.
 * @param {LabelIndex} index
 * @param {number} digit
 */
export function describeShortcut(index, digit) {
  return index.nameDigits.has(String(digit)) ? `Alt ${digit}` : String(digit);
}

/**
 * @param {PickerState} state
 * @param {PickerRow} row
 * @param {number} rowIndex
 * @param {{ onPick: () => void, onExpand: (isExpanded: boolean) => void }} handlers
 */
export function renderOption(state, { label, depth, probability }, rowIndex, { onPick, onExpand }) {
  const hasShortcut = rowIndex < SHORTCUT_COUNT && !state.query;
  const shortcut = hasShortcut && createKeyHint(describeShortcut(state.index, rowIndex + 1));
  const parentPath = label.path.slice(0, -(label.name.length + PATH_SEPARATOR.length));
  const option = createElement(
    "li",
    {
      id: `label-option-${rowIndex}`,
      className: rowIndex === state.cursor ? "label-option current" : "label-option",
      role: "option",
      ariaSelected: String(state.pickedKeys.has(label.key)),
      title: label.description ?? "",
      // The second click of a double click would deselect the label, or hit a row that moved.
      onclick: (event) => event.detail <= 1 && onPick(),
    },
    createElement(
      "span",
      state.index.nameDigits.size ? "option-shortcut wide" : "option-shortcut",
      shortcut,
    ),
    depth !== undefined && renderExpander(state, label.key, onExpand),
    createElement(
      "span",
      "option-text",
      createText("bdi", "option-name", label.name),
      depth === undefined && parentPath && createText("bdi", "option-path", parentPath),
      label.description && createText("bdi", "option-description", label.description),
    ),
    probability !== undefined && renderProbability(probability),
  );
  option.style.setProperty("--depth", String(depth ?? 0));
  return option;
}

/**
 * Render a picked label, which a click removes.
 * @param {string} key
 * @param {() => void} onRemove
 */
export function renderChip(key, onRemove) {
  return createElement(
    "button",
    {
      type: "button",
      className: "label-chip",
      ariaLabel: `Remove ${key}`,
      onclick: (event) => event.detail <= 1 && onRemove(),
    },
    createText("bdi", "", key),
  );
}

/**
 * @param {PickerState} state
 * @param {string} key
 * @param {(isExpanded: boolean) => void} onExpand
 */
function renderExpander({ index, expandedKeys }, key, onExpand) {
  const expander = createElement("span", "option-expander");
  if (!index.childrenByParent.has(key)) return expander;
  const isExpanded = expandedKeys.has(key);
  expander.classList.add(isExpanded ? "expanded" : "collapsed");
  expander.addEventListener("click", (event) => {
    event.stopPropagation();
    onExpand(!isExpanded);
  });
  return expander;
}

/** @param {number} probability */
function renderProbability(probability) {
  const bar = createElement("span", "probability-bar");
  bar.style.setProperty("--probability", formatPercent(probability));
  return createElement("span", "option-probability", bar, formatPercent(probability));
}
