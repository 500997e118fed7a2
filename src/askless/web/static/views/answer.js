/** The Answer tab: one assigned card after another. */

import { runAction, submitAnswers } from "../actions.js";
import { callApi, createSession } from "../api.js";
import { CardPanel, createCardEditor, getCardKey } from "../card_panel.js";
import {
  createButton,
  createElement,
  createEmptyState,
  createLoadingState,
  createText,
  setChildren,
} from "../dom.js";
import { formatCount } from "../format.js";
import { getTask, refreshSetup } from "../project.js";
import { store } from "../store.js";

/** @import { Card, NextCard } from "../api_types.js" */
/** @import { ViewFactory } from "../task_module.js" */

const AUDIT_MODE = "audit";
const TRAINING_POLL_MS = 250;
const IDLE_POLL_MS = 3000;

/** @type {Partial<Record<Card["purpose"], [text: string, title: string]>>} */
const PURPOSE_BADGES = {
  audit: ["Audit", "A random question without hints, to measure quality"],
  second_opinion: ["Second opinion", "Someone else has answered this too"],
};

/** @type {ViewFactory} */
export function createAnswerView(page) {
  const panel = new CardPanel();
  const failureText = createText("p", { className: "callout warning", hidden: true });
  const tools = createElement("div", "actions card-tools");
  const element = createElement("div", "stack", failureText, panel.element, tools);
  /** @type {Record<string, () => unknown>} */
  let shortcuts = {};
  let shownKey = "";
  let latestRequestId = 0;
  let pollTimer = 0;

  async function refresh() {
    const requestId = ++latestRequestId;
    const { actionCount } = store.state;
    clearTimeout(pollTimer);
    if (panel.isSaving) return;
    const next = await callApi("next", { session: createSession() });
    const isCurrent = () =>
      requestId === latestRequestId && actionCount === store.state.actionCount && !panel.isSaving;
    if (!isCurrent()) return;
    Object.assign(failureText, {
      hidden: !next.failure,
      textContent: `Training failed, but your answers are stored: ${next.failure}`,
    });
    store.update({ counts: next.counts });
    await refreshSetup();
    if (!isCurrent()) return;
    const key = JSON.stringify([store.state.person, next.card ? getCardKey(next.card) : next]);
    if (key !== shownKey) render(next);
    shownKey = key;
    panel.markCurrent(actionCount);
    renderTools(next.card);
    const delay = next.is_finished || next.failure ? IDLE_POLL_MS : TRAINING_POLL_MS;
    if (!next.card) pollTimer = setTimeout(() => element.isConnected && refresh(), delay);
  }

  /** @param {NextCard} next */
  function render(next) {
    shortcuts = {};
    if (!next.card) return panel.showMessage(renderMessage(next, page.setup.advice));
    const { question, purpose, strategy } = next.card;
    const card = { question, purpose, strategy };
    const shownAt = performance.now();
    const editor = createCardEditor(next.card, (answers, schemaVersion) => {
      const seconds = (performance.now() - shownAt) / 1000;
      const fields = { answers, card, schema_version: schemaVersion, duration_seconds: seconds };
      panel.save(() => submitAnswers(fields), refresh);
    });
    const skip = () => panel.save(() => runAction("skip", { card }), refresh);
    shortcuts = { "-": skip };
    const [text, title] = PURPOSE_BADGES[purpose] ?? [];
    panel.showEditor(editor, {
      badge:
        text && createElement("span", "help", `${title} `, createElement("span", "badge", text)),
      actions: createButton("Skip", skip, { key: "-", className: "quiet" }),
    });
  }

  /** @param {Card | null} card */
  function renderTools(card) {
    const modes = page.setup.question_modes;
    const modeButtons = modes.map((name, index) => {
      const mode = index === 0 ? "" : name;
      const button = createButton(getTask().questionModeTitles?.[name] ?? name, () => {
        store.update({ mode });
        return refresh();
      });
      return Object.assign(button, { ariaPressed: String(mode === store.state.mode) });
    });
    const isAuditMode = store.state.mode === AUDIT_MODE;
    const toggleAudits = () => {
      store.update({ mode: isAuditMode ? "" : AUDIT_MODE });
      return refresh();
    };
    const auditButton = createButton("Only audits", toggleAudits, { className: "quiet" });
    const group = { className: "segmented", role: "group", ariaLabel: "Kind of question" };
    setChildren(
      tools,
      modes.length > 1 && createElement("div", group, modeButtons),
      Object.assign(auditButton, {
        ariaPressed: String(isAuditMode),
        title: "Answer only random questions, which measure quality",
      }),
      createElement("span", "spacer"),
      card && getTask().createCardActions?.(card, page),
    );
  }

  // Another tab of this browser may have answered the card.
  store.subscribe((state, previous) => {
    const hasNewCount = state.counts.answer_count !== previous.counts.answer_count;
    if (hasNewCount && element.isConnected && panel.isIdle) refresh();
  });

  return {
    ...panel.getKeyTarget(),
    element,
    refresh,
    handleKey: (event) => panel.handleKey(event, shortcuts),
  };
}

/**
 * @param {NextCard} next
 * @param {string | null} setupAdvice
 */
function renderMessage({ is_finished: isFinished, failure, counts }, setupAdvice) {
  if (setupAdvice) return createEmptyState("No question is ready", `${setupAdvice}.`);
  if (failure) return createEmptyState("No question is ready", "Training will be tried again.");
  if (!isFinished) return createLoadingState("Getting the next questions ready…");
  const advice = counts.conflict_count
    ? `Review lists ${formatCount(counts.conflict_count, "conflict")} to correct.`
    : "Run askless export to get the results.";
  return createEmptyState("Nothing is left to ask", advice);
}
