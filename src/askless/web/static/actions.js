/** The actions that change the project. After each, the page shows its notice and refreshes. */

import { renderAnnotationRow } from "./annotation_list.js";
import { ApiError, callApi, createSession } from "./api.js";
import { askConflictResolution } from "./conflict_dialog.js";
import { showChoiceDialog } from "./dialog.js";
import { createElement, createText } from "./dom.js";
import { capitalize, formatCount, formatNumber } from "./format.js";
import { store } from "./store.js";

/** @import { EditPreview, EditRequest, Routes, Submission } from "./api_types.js" */
/** @typedef {"submit" | "skip" | "withdraw" | "keep" | "undo" | "redo" | "edit"} ActionRoute */

/** @type {Promise<unknown>} */
let lastAction = Promise.resolve();

/**
 * Send an action after all earlier ones, so that an undo never overtakes its answer.
 *
 * @template {ActionRoute} Route
 * @param {Route} route
 * @param {Omit<Routes[Route]["request"], "session">} fields
 */
export async function runAction(route, fields) {
  const request = /** @type {Routes[Route]["request"]} */ ({ ...fields, session: createSession() });
  const action = lastAction.then(() => callApi(route, request, { isAction: true }));
  lastAction = Promise.allSettled([action]);
  store.update({ pendingActionCount: store.state.pendingActionCount + 1 });
  try {
    const { notice, counts } = await action;
    const actionCount = store.state.actionCount + 1;
    store.update({ counts, actionCount, notice: { text: notice, isError: false } });
  } finally {
    store.update({ pendingActionCount: store.state.pendingActionCount - 1 });
  }
}

/**
 * Store answers as one transaction. If they conflict, the person chooses which answers stay.
 *
 * @param {Pick<Submission, "answers"> & Partial<Submission>} fields
 * @returns {Promise<boolean>} Whether anything was stored.
 */
export async function submitAnswers(fields) {
  /** @type {Submission} */
  const submission = {
    card: null,
    selection: null,
    withdraw: [],
    skip_conflicts: false,
    schema_version: store.state.counts.schema_version,
    duration_seconds: null,
    ...fields,
  };
  try {
    await runAction("submit", { submission });
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!error.details.conflict) {
      throw new ApiError({ error: `not stored: ${error.message}`, conflict: null });
    }
    const resolution = await askConflictResolution(error.details.conflict);
    if (!resolution) return false;
    const withdraw = [...new Set([...submission.withdraw, ...resolution.withdraw])];
    return submitAnswers({ ...submission, ...resolution, withdraw });
  }
}

/**
 * Preview edits of the labels or rules, and apply them if the person confirms.
 *
 * @param {string} title The question to confirm, such as "Add this rule?".
 * @param {EditRequest[]} edits
 * @returns {Promise<boolean>} Whether they were applied.
 * @throws {ApiError} If an edit is invalid.
 */
export async function editSchema(title, edits) {
  const preview = await callApi("preview", { edits });
  const isHarmless = preview.conflict_count === 0;
  const isConfirmed = await showChoiceDialog(title, renderPreview(preview), [
    { title: "Cancel", value: false },
    {
      title: "Apply",
      value: true,
      className: isHarmless ? "primary" : "danger",
      isDefault: isHarmless,
    },
  ]);
  if (isConfirmed) await runAction("edit", { edits, schema_version: preview.schema_version });
  return isConfirmed === true;
}

/** @param {EditPreview} preview */
function renderPreview(preview) {
  const { conflicts, conflict_count: conflictCount, restored_count: restoredCount } = preview;
  const summary = conflictCount
    ? `${formatCount(conflictCount, "answer")} would conflict. Conflicting answers are kept and ` +
      "listed in Review, and are not used for training until they are corrected."
    : "No stored answer conflicts with this edit.";
  const effects = preview.side_effects.map(capitalize);
  if (restoredCount) effects.push(`${formatCount(restoredCount, "conflict")} would be resolved.`);
  const effectItems = effects.map((effect) => createText("li", "", effect));
  const rows = conflicts.map((annotation) => renderAnnotationRow(annotation));
  const unlistedCount = conflictCount - conflicts.length;
  return [
    createElement("p", conflictCount ? "callout warning" : "muted", summary),
    effects.length > 0 && createElement("ul", "chain", effectItems),
    rows.length > 0 && createElement("ul", "rows", rows),
    unlistedCount > 0 && createElement("p", "help", `and ${formatNumber(unlistedCount)} more`),
  ];
}
