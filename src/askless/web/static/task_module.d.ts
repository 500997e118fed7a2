/**
 * The contract between the page and a task. The default export of `tasks/NAME/static/task.js` is a
 * `TaskModule`. The page also loads `tasks/NAME/static/task.css`.
 */

import type { AnswerEntry, Card, ItemView, Selection, Setup } from "./api_types.js";

export type JsonObject = Record<string, unknown>;

/** The keyboard interface of a card or a view. */
export interface KeyTarget {
  /**
   * Handle a key without Ctrl, Meta or Alt, and return whether it was used. It receives no key
   * that the page uses (`[`, `]` and `-`, unless the focused text input has text), no Enter or
   * Space on a focused button, and no auto-repeat except that of the arrow keys.
   */
  handleKey?(event: KeyboardEvent): boolean;
  focus?(): void;
  /** Undo the last unsaved edit. If it returns false, Ctrl Z undoes the last stored action. */
  undoEdit?(): boolean;
  redoEdit?(): boolean;
}

/** The task's part of a card. The page adds the frame, the badge, and Skip or Cancel. */
export interface CardEditor extends KeyTarget {
  title: string;
  element: HTMLElement;
  /** The buttons at the start of the card's footer. */
  actions: HTMLElement[];
  /** Append text that was typed before the card accepted keys. It must not submit. */
  insertText?(text: string): void;
}

export interface CardContext {
  setup: Setup;
  /**
   * Store the card's answers. The page adds the card reference, ignores repeated gestures, and
   * shows conflicts and errors. If nothing is stored, the editor stays as it is.
   */
  submit(answers: AnswerEntry[]): void;
}

/** Build the editor of `card`. It pre-fills `card.answers`, in preference to `card.hints`. */
export type CardRenderer = (card: Card, context: CardContext) => CardEditor;

/** The content of a tab or of a Review section. */
export interface View extends KeyTarget {
  element: HTMLElement;
  /** Load and render the data. The page calls it on opening the view and after every action. */
  refresh(): Promise<void>;
  /** Handle Escape, and return whether it was used. If not, a pushed view closes. */
  handleEscape?(): boolean;
}

export type ViewFactory = (page: PageContext) => View;

/** Navigation, for views and actions. */
export interface PageContext {
  /** The current setup. Read it in `refresh`: an edit of the labels replaces it. */
  readonly setup: Setup;
  /** Show a view over the current one, until `closeView` or Escape. */
  pushView(createView: ViewFactory): void;
  closeView(): void;
  /** Open a tab. The first is Answer. */
  openTab(index: number): void;
  /** Open the card of any question, pre-filled with its stored answer. */
  openQuestion(question: JsonObject): void;
  /** Open the card that changes a stored answer. */
  openAnnotation(annotationId: number): void;
  /** List the items at `indices` as Search does, with their answers and the bulk editor. */
  showItems(title: string, indices: number[]): void;
}

export interface Tab {
  title: string;
  createView: ViewFactory;
  /** The page opens on this tab while `Setup.advice` says that no question can be asked. */
  isSetupStep?: boolean;
}

export interface ReviewSection extends Tab {
  description: string;
}

/** A row of Search, History or Review. */
export interface RowSubject {
  list: "search" | "answers";
  items: ItemView[];
  question: JsonObject | null;
}

export interface BulkContext extends CardContext {
  /** `submit` takes templates, which `Task.expand_bulk_answer` applies to this selection. */
  selection: Selection;
  selectedCount: number;
  /** The index of one selected item, for the template's question. */
  firstIndex: number;
}

/** Answers for all of the items that are selected in Search. */
export interface BulkEditor {
  /** The text of the button that opens the editor. */
  title: string;
  minSelectedCount: number;
  createEditor(context: BulkContext): CardEditor;
}

export interface TaskModule {
  /** The renderer of each `question.kind`. */
  cardRenderers: Record<string, CardRenderer>;
  /** The display name of each of `Setup.question_modes`. */
  questionModeTitles?: Record<string, string>;
  /** Tabs between Labels and Progress. */
  tabs?: Tab[];
  reviewSections?: ReviewSection[];
  /** Buttons under the card of the Answer tab. */
  createCardActions?(card: Card, page: PageContext): HTMLElement[];
  createRowActions?(row: RowSubject, page: PageContext): HTMLElement[];
  bulkEditor?: BulkEditor;
}
