/** A list that loads one page of rows at a time. */

import { createButton, createElement, createLoadingState, setChildren } from "./dom.js";
import { formatNumber } from "./format.js";

/** @import { Child } from "./dom.js" */

/** The server's `PAGE_SIZE`. */
export const PAGE_SIZE = 50;

/**
 * Create a `View` of rows with Previous and Next buttons. It loads nothing before `refresh`.
 *
 * @template Row
 * @param {object} options
 * @param {(offset: number) => Promise<{rows: Row[], total_count: number}>} options.loadPage
 * @param {(row: Row) => HTMLElement} options.renderRow Returns an `li`.
 * @param {() => Child} options.renderEmpty
 * @param {number} [options.pageSize]
 * @param {string} [options.loadingMessage]
 */
export function createPagedList(options) {
  const { loadPage, renderRow, renderEmpty, pageSize = PAGE_SIZE, loadingMessage } = options;
  const element = createElement("div", "paged-list", createLoadingState(loadingMessage));
  let currentOffset = 0;
  let latestRequestId = 0;

  /**
   * @param {number} offset
   * @returns {Promise<void>}
   */
  async function showPage(offset) {
    const requestId = ++latestRequestId;
    currentOffset = offset;
    const { rows, total_count: totalCount } = await loadPage(offset);
    if (requestId !== latestRequestId) return;
    if (offset > 0 && rows.length === 0) return showPage(Math.max(0, offset - pageSize));
    if (totalCount === 0) return setChildren(element, renderEmpty());
    const list = createElement("ul", "rows", rows.map(renderRow));
    setChildren(element, list, totalCount > pageSize && renderPager(offset, totalCount));
  }

  /**
   * @param {number} offset
   * @param {number} totalCount
   */
  function renderPager(offset, totalCount) {
    const end = Math.min(offset + pageSize, totalCount);
    const range = `${formatNumber(offset + 1)}–${formatNumber(end)} of ${formatNumber(totalCount)}`;
    /** @type {(title: string, target: number) => HTMLElement} */
    const createPageButton = (title, target) => {
      const button = createButton(title, async () => {
        await showPage(target);
        element.scrollIntoView({ block: "start" });
      });
      return Object.assign(button, { disabled: target < 0 || target >= totalCount });
    };
    return createElement(
      "div",
      "pager",
      createElement("span", "muted", range),
      createPageButton("Previous", offset - pageSize),
      createPageButton("Next", offset + pageSize),
    );
  }

  return { element, refresh: () => showPage(currentOffset), showFirstPage: () => showPage(0) };
}
