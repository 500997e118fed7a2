/** The tabs, and the stack of views that are pushed over the current one. */

import { runAction } from "./actions.js";
import { createButton, createEmptyState, createText, setChildren } from "./dom.js";
import { formatError } from "./format.js";
import { inputGuard } from "./input_guard.js";
import { getSetup, refreshSetup } from "./project.js";
import { Store, store } from "./store.js";
import { createChangeView } from "./views/change.js";
import { createItemsView } from "./views/search.js";

/** @import { JsonObject, PageContext, Tab, View, ViewFactory } from "./task_module.js" */

/** @implements {PageContext} */
export class Navigation {
  tabStore = new Store({ tabs: /** @type {Tab[]} */ ([]), tabIndex: 0 });
  #container;
  /** @type {Map<Tab, View>} Views are kept, so that a tab keeps its query and its edits. */
  #tabViews = new Map();
  /** @type {{view: View, scrollY: number}[]} */
  #stack = [];
  #latestRefreshId = 0;

  /** @param {HTMLElement} container */
  constructor(container) {
    this.#container = container;
    store.subscribe((state, previous) => {
      const isOutdated =
        state.actionCount !== previous.actionCount ||
        state.counts.schema_version !== previous.counts.schema_version ||
        state.person !== previous.person;
      if (!isOutdated || !this.view) return;
      // Rows move when the action ends, and again when the view has been reloaded.
      inputGuard.arm();
      this.#refreshView().then(() => inputGuard.arm());
    });
  }

  get setup() {
    return getSetup();
  }

  get view() {
    return this.#stack.at(-1)?.view;
  }

  /** @param {Tab[]} tabs */
  setTabs(tabs) {
    this.tabStore.update({ tabs });
    const setupIndex = tabs.findIndex((tab) => tab.isSetupStep);
    this.openTab(this.setup.advice ? Math.max(setupIndex, 0) : 0);
  }

  /** @param {number} index It wraps around. */
  openTab(index) {
    const { tabs } = this.tabStore.state;
    const tab = tabs.at(index % tabs.length);
    if (!tab) return;
    const view = this.#tabViews.get(tab) ?? tab.createView(this);
    this.#tabViews.set(tab, view);
    this.#stack = [{ view, scrollY: 0 }];
    this.tabStore.update({ tabIndex: tabs.indexOf(tab) });
    this.#showView();
  }

  /** @param {ViewFactory} createView */
  pushView(createView) {
    const covered = this.#stack.at(-1);
    if (covered) covered.scrollY = scrollY;
    this.#stack.push({ view: createView(this), scrollY: 0 });
    inputGuard.arm();
    this.#showView();
  }

  closeView() {
    if (this.#stack.length < 2) return;
    this.#stack.pop();
    inputGuard.arm();
    this.#showView();
  }

  /** @param {JsonObject} question */
  openQuestion(question) {
    this.pushView((page) => createChangeView(page, { question }));
  }

  /** @param {number} annotationId */
  openAnnotation(annotationId) {
    this.pushView((page) => createChangeView(page, { annotation_id: annotationId }));
  }

  /**
   * @param {string} title
   * @param {number[]} indices
   */
  showItems(title, indices) {
    this.pushView((page) => createItemsView(page, title, indices));
  }

  /** Undo the view's last unsaved edit, or else the person's last action. */
  async undo() {
    if (this.view && !this.view.undoEdit?.()) await runAction("undo", {});
  }

  async redo() {
    if (this.view && !this.view.redoEdit?.()) await runAction("redo", {});
  }

  #showView() {
    const entry = this.#stack.at(-1);
    if (!entry) return;
    setChildren(this.#container, entry.view.element);
    entry.view.focus?.();
    scrollTo(0, entry.scrollY);
    this.#refreshView();
  }

  async #refreshView() {
    const { view } = this;
    const refreshId = ++this.#latestRefreshId;
    this.#container.ariaBusy = "true";
    try {
      await refreshSetup();
      await view?.refresh();
      if (refreshId !== this.#latestRefreshId || !view) return;
      if (!view.element.isConnected) setChildren(this.#container, view.element);
      if (document.activeElement === document.body) view.focus?.();
    } catch (error) {
      if (refreshId === this.#latestRefreshId) this.#showError(error);
      if (!(error instanceof Error && error.name === "ApiError")) throw error;
    } finally {
      if (refreshId === this.#latestRefreshId) this.#container.ariaBusy = null;
    }
  }

  /** @param {unknown} error */
  #showError(error) {
    const button =
      this.#stack.length > 1
        ? createButton("Back", () => this.closeView(), { key: "Esc" })
        : createButton("Try again", () => this.#showView());
    const message = createText("p", { className: "error", role: "alert" }, formatError(error));
    setChildren(this.#container, createEmptyState("This view can't be shown", message, button));
  }
}
