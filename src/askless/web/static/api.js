/** The HTTP client. A request is retried until the server replies; an action is stored once. */

import { store } from "./store.js";

/** @import { ErrorResponse, Routes, Session } from "./api_types.js" */

const RETRY_DELAY_MS = 500;
const ACTION_TIMEOUT_MS = 8000;
const UNREACHABLE_MESSAGE = "The server can't be reached, so answering is paused. Trying again…";
const UNSTORED_MESSAGE =
  "The server can't be reached, so your last action is not confirmed as stored. " +
  "Keep this page open: it is sent again when the server is back.";

/** An error response. `details.conflict` is set if answers were refused. */
export class ApiError extends Error {
  name = "ApiError";

  /** @param {ErrorResponse} details */
  constructor(details) {
    super(details.error);
    this.details = details;
  }
}

/** Return a random id. `crypto.randomUUID` is undefined on a page shared over plain HTTP. */
export function createRandomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** @returns {Session} */
export function createSession() {
  const { person, mode } = store.state;
  return { person, mode, request_id: createRandomId() };
}

/** @param {string} connectionError */
function setConnectionError(connectionError) {
  if (connectionError !== store.state.connectionError) store.update({ connectionError });
}

/**
 * Post `request` to a route, and return the response.
 *
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Routes[Route]["request"]} request
 * @param {{isAction?: boolean}} [options] Whether the request changes the project.
 * @returns {Promise<Routes[Route]["response"]>}
 * @throws {ApiError}
 */
export async function callApi(route, request, { isAction = false } = {}) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const headers = { "Content-Type": "application/json", "X-Askless-Token": token };
  const options = { method: "POST", headers, body: JSON.stringify(request) };
  for (let timeoutMs = ACTION_TIMEOUT_MS; ; timeoutMs *= 2) {
    const signal = isAction ? AbortSignal.timeout(Math.min(timeoutMs, 2 ** 20)) : null;
    const reply = await fetchJson(`/api/${route}`, { ...options, signal });
    if (reply && reply.status !== 403) {
      setConnectionError("");
      if (reply.status >= 400) throw new ApiError(reply.body);
      return reply.body;
    }
    const hasPendingAction = store.state.pendingActionCount > 0;
    const message = hasPendingAction ? UNSTORED_MESSAGE : UNREACHABLE_MESSAGE;
    const suffix = hasPendingAction ? " Your last action was not stored." : "";
    setConnectionError(reply ? `Access refused: ${reply.body.error}.${suffix}` : message);
    await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
  }
}

/**
 * Return the status and the JSON body of a response, or null if the request failed.
 *
 * @param {string} url
 * @param {RequestInit} options
 */
async function fetchJson(url, options) {
  try {
    const response = await fetch(url, options);
    const { status } = response;
    if (status !== 500) return { status, body: await response.json() };
    return { status, body: { error: "the server failed: see its terminal", conflict: null } };
  } catch {
    return null;
  }
}

/**
 * Return a report from the task's `get_queries`. The caller casts it to that report's type.
 *
 * @param {string} name
 * @param {Record<string, unknown>} [parameters]
 * @returns {Promise<unknown>}
 */
export function runQuery(name, parameters = {}) {
  return callApi("query", { name, arguments: parameters });
}
