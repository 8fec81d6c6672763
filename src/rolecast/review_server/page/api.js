/** The HTTP client for the review server. */

import { confirmProblems } from "./dialogs.js";

export const session = { run: null, reviewer: "" };
const CONFIRMATION_REQUIRED = 428;

class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Send a GET request to `api/path`, or a POST request if there is a `body`. Null and undefined `query` values are omitted. */
export async function fetchJson(path, query = {}, body) {
  const parameters = Object.entries({ reviewer: session.reviewer, ...query }).filter(([, value]) => (value ?? null) !== null);
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, options).catch(() => {
    throw new RequestError("The server is not responding, so nothing was saved. Is `rolecast review` still running?");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw new RequestError(message ?? `The server rejected the request with status ${response.status}.`, response.status);
}

/** Post a decision, and show whether it was saved. Resolve to null if it needs a confirmation that the reviewer declines. */
export async function saveDecision(path, query, body) {
  const status = document.getElementById("save-status");
  status.textContent = "Saving…";
  try {
    const response = await fetchJson(path, query, body);
    status.textContent = "✓ Saved";
    return response;
  } catch (error) {
    status.textContent = "✕ Not saved";
    if (error.status !== CONFIRMATION_REQUIRED) throw error;
    return (await confirmProblems(error.message.split("\n"))) ? saveDecision(path, query, { ...body, confirmed: true }) : null;
  }
}
