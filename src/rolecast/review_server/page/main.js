/** The entry point, which binds keyboard, mouse and filter events to commands. */

import { enqueueAction } from "./action_queue.js";
import { getReviewerStorageKey } from "./actions.js";
import { fetchJson, session } from "./api.js";
import { COMMANDS, getCommand } from "./commands.js";
import { renderDiagram } from "./diagram.js";
import { createElement, formatNumber, getElement, showToast } from "./dom.js";
import { loadLines, loadMoreEntries, searchEntries } from "./lexicon.js";
import { applyAddress, applyFilters, openItem, selectLabel } from "./navigation.js";
import { loadNextPage, queue, suggestFacetValues } from "./queue.js";
import { renderSelection } from "./selection.js";
import { getLabels, state } from "./state.js";

const KEY_SYMBOLS = { Enter: "↵", ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const FILTER_DEBOUNCE_MS = 200;
const commandButtons = [...document.querySelectorAll("[data-command]")];
const runCommand = (command) => enqueueAction(() => command.isEnabled() && command.execute());

function renderKey(key) {
  const text = key.replace(/^[A-Z]$/, "⇧$&").replace("Shift+", "⇧").replace(/[A-Za-z]{5,}/, (name) => KEY_SYMBOLS[name] ?? name);
  return createElement("kbd", {}, text);
}

function updateButtons() {
  for (const button of commandButtons) button.disabled = !getCommand(button.dataset.command).isEnabled();
}

function handleKeyDown(event) {
  const { target } = event;
  if (target.closest("dialog")) return;
  if (target.closest("#filters, #entry-search")) {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) {
      event.preventDefault();
      target.blur();
    }
    return;
  }
  if (event.key === "Enter" && target.closest("button, a, summary")) return;
  // Many keyboard layouts require Alt, or Alt and Control, for a bracket.
  if (event.altKey && !/^[^\w]$/.test(event.key)) return;
  const hasControl = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = `${hasControl ? "Ctrl+" : ""}${event.shiftKey && event.key.startsWith("Arrow") ? "Shift+" : ""}${event.key}`;
  const command = COMMANDS.find(({ keys, view }) => keys.includes(key) && [state.view, "any"].includes(view));
  if (!command) return;
  event.preventDefault();
  // Key repeat may move the selection, but must not decide labels that the reviewer has not seen.
  if (!event.repeat || /Arrow|^[jk,.]$/.test(key)) runCommand(command);
}

let isDragging = false;

function handleTokenMouseEvent(event) {
  const tokenElement = event.target.closest("[data-token]");
  const isMouseDown = event.type === "mousedown";
  if (!tokenElement || event.buttons !== 1 || !(isMouseDown || isDragging)) return;
  const token = Number(tokenElement.dataset.token);
  if (tokenElement.closest("[data-side]").dataset.side === "target") {
    const isExtending = (!isMouseDown || event.shiftKey) && state.targetRange;
    state.targetRange = { anchor: isExtending ? state.targetRange.anchor : token, focus: token };
    isDragging = true;
  } else if (isMouseDown) {
    state.sourceToken = state.sourceToken === token ? null : token;
  }
  event.preventDefault();
  document.activeElement.blur();
  renderSelection(isMouseDown && Boolean(tokenElement.closest("#texts, .wrapped-side")));
  updateButtons();
}

function handlePairClick({ target }) {
  const [link, drawingLabel, row] = [".rc-link", "#drawing .rc-label", ".row"].map((selector) => target.closest(selector)?.dataset);
  if (link) {
    state.sourceToken = Number(link.source);
    state.targetRange = { anchor: Number(link.target), focus: Number(link.target) };
    renderSelection(false);
  } else if (drawingLabel) {
    const labels = [...getLabels(), ...state.pair.droppedLabels];
    const clicked = labels.find((label) => [label.id, label.source?.id].includes(drawingLabel.labelId));
    selectLabel(clicked?.id ?? state.labelId, false);
  } else if (row) {
    selectLabel(row.labelId);
  }
  updateButtons();
}

function bindFilterEvents() {
  const form = getElement("filters");
  let debounceTimer = null;
  function submitFilters() {
    clearTimeout(debounceTimer);
    debounceTimer = null;
    enqueueAction(applyFilters);
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    clearTimeout(debounceTimer);
    if (target.tagName === "SELECT") submitFilters();
    else debounceTimer = setTimeout(submitFilters, FILTER_DEBOUNCE_MS);
  });
  // Otherwise the next key would edit the pair that was displayed before the search.
  form.addEventListener("focusout", () => debounceTimer && submitFilters());
  for (const type of ["input", "focusin"]) {
    form.addEventListener(type, ({ target }) => target.list && suggestFacetValues(target).catch((error) => showToast(error.message)));
  }
  // After a selection with the mouse, keyboard shortcuts apply to the pair again.
  form.addEventListener("change", ({ target }) => target.matches("select:hover") && target.blur());
  getElement("queue").addEventListener("click", ({ target }) => {
    const item = target.closest("li");
    if (item) enqueueAction(() => openItem(queue.items.find(({ position }) => position === Number(item.dataset.position))));
  });
  for (const [id, loadMore] of Object.entries({ queue: loadNextPage, entries: loadMoreEntries, lines: loadLines })) {
    getElement(id).addEventListener("scrollend", ({ target }) => {
      if (target.scrollHeight - target.scrollTop < 2 * target.clientHeight) enqueueAction(loadMore);
    });
  }
  getElement("entry-search").addEventListener("input", () => enqueueAction(searchEntries));
}

function renderHelpEntry(command) {
  function handleClick() {
    getElement("help").close();
    runCommand(command);
  }
  return createElement("p", { onclick: handleClick }, command.description, createElement("span", {}, command.keys.map(renderKey)));
}

function bindCommandEvents() {
  for (const button of commandButtons) {
    const command = getCommand(button.dataset.command);
    button.title = command.description;
    button.append(renderKey(command.keys[0]));
    button.addEventListener("click", (event) => {
      if (event.detail) button.blur();
      // The second click of a double click would decide the next label or pair before the reviewer sees it.
      if (event.detail < 2 || /^(next|previous)/.test(command.name)) runCommand(command);
    });
  }
  for (const [title, commands] of Map.groupBy(COMMANDS, (command) => command.section)) {
    getElement("help").append(createElement("section", {}, createElement("h2", {}, title), commands.map(renderHelpEntry)));
  }
  for (const dialog of [getElement("help"), getElement("picker")]) {
    dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  }
  document.addEventListener("keydown", handleKeyDown);
  document.addEventListener("idle", updateButtons);
  document.addEventListener("mouseup", () => (isDragging = false));
  for (const type of ["mousedown", "mouseover"]) getElement("alignment-panel").addEventListener(type, handleTokenMouseEvent);
  getElement("pair").addEventListener("click", handlePairClick);
  getElement("labels").addEventListener("dblclick", ({ target }) => target.closest(".row") && runCommand(getCommand("renameLabel")));
  addEventListener("popstate", () => enqueueAction(applyAddress));
  addEventListener("resize", () => {
    if (!state.pair || state.view !== "review") return;
    renderDiagram(true);
    renderSelection();
  });
}

async function initializePage() {
  const run = (session.run = await fetchJson("run"));
  // A tab keeps its own reviewer, and a new tab starts with the one chosen last.
  const storageKey = getReviewerStorageKey();
  session.reviewer = sessionStorage.getItem(storageKey) ?? localStorage.getItem(storageKey) ?? run.reviewer;
  sessionStorage.setItem(storageKey, session.reviewer);
  document.title = `${run.name} · Rolecast review`;
  getElement("run-name").textContent = `${run.name} · ${run.languages.join(" → ")}`;
  getElement("reviewer").textContent = `Reviewer: ${session.reviewer}`;
  [getElement("source-language").textContent, getElement("target-language").textContent] = run.languages;
  const fields = getElement("filters").elements;
  for (const [facet, counts] of Object.entries(run.facets)) {
    const getText = (value) => (facet === "drop" ? (run.dropReasonDescriptions[value] ?? value) : value);
    fields[facet].append(...Object.entries(counts).map(([value, count]) => new Option(`${getText(value)} (${formatNumber(count)})`, value)));
  }
  fields.method.append(new Option("changed by a rule", "rule"), new Option("covered by a group decision", "group"));
  getElement("lexicon-tab").hidden = !run.scheme.inventory;
  bindCommandEvents();
  bindFilterEvents();
  await applyAddress();
  if (run.staleReviewCount) {
    showToast(`Reviewed sentences that have since changed: ${formatNumber(run.staleReviewCount)}. “Summary” lists them, and the queue “Changed sentences” has their new versions.`);
  }
}

enqueueAction(initializePage);
