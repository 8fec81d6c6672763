/** The sidebar's queue of pairs or labels to review. */

import { fetchJson } from "./api.js";
import { createElement, formatCount, formatNumber, getElement } from "./dom.js";
import { PROGRESS_TEXT, isOpen, state } from "./state.js";

/** `position` is that of the current item in the queue's fixed order, or -1. */
export const queue = { items: [], nextCursor: null, totalCount: null, finishedCount: 0, query: {}, position: -1 };

export const getFilters = () => Object.fromEntries([...new FormData(getElement("filters"))].filter(([, value]) => value));
export const isAdjudicating = () => queue.query.name === "disputed";
export const getCurrentItem = () => queue.items.find((item) => item.position === queue.position && item.pairIndex === state.pair?.pairIndex);
const isInCorpusOrder = () => !["uncertain", "labels", "audit"].includes(queue.query.name);

export function setFilters(values) {
  for (const field of getElement("filters").querySelectorAll("[name]")) {
    field.value = values[field.name] ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
}

/** Load the first page, or the page centered on the position `center`. Resolve to its first item. */
export async function loadQueue(center) {
  const form = getElement("filters");
  form.querySelector("fieldset").disabled = form.elements.name.value === "audit";
  const query = getFilters();
  Object.assign(queue, await fetchJson("queue", { ...query, center }), { query });
  getElement("queue").replaceChildren(...queue.items.map(renderItem));
  getElement("queue").scrollTop = 0;
  while (!queue.items.length && queue.nextCursor !== null && getFilters().method === query.method) await loadNextPage();
  await renderQueueStatus();
  return queue.items[0];
}

export async function loadNextPage() {
  if (queue.nextCursor === null) return;
  const { items, nextCursor } = await fetchJson("queue", { ...queue.query, cursor: queue.nextCursor });
  Object.assign(queue, { items: [...queue.items, ...items], nextCursor });
  getElement("queue").append(...items.map(renderItem));
  if (queue.totalCount === null) await renderQueueStatus();
}

/** After a jump or a reload, the loaded range must include `pairIndex`, so that "next" continues from there. */
export async function ensurePairLoaded(pairIndex) {
  const isLoaded = queue.items[0]?.pairIndex <= pairIndex && pairIndex <= queue.items.at(-1).pairIndex;
  if (isInCorpusOrder() && !isLoaded) await loadQueue(pairIndex);
}

/** Resolve to the item after (`step` 1) or before (`step` -1) the displayed `pairIndex`, or to undefined at the queue's end. */
export async function findAdjacentItem(pairIndex, step) {
  const position = isInCorpusOrder() ? (pairIndex ?? -1) : queue.position;
  const findItem = () => (step > 0 ? queue.items.find((item) => item.position > position) : queue.items.findLast((item) => item.position < position));
  while (step > 0 && !findItem() && queue.nextCursor !== null) await loadNextPage();
  if (step < 0 && !findItem() && position > 0) await loadQueue(position);
  return findItem();
}

export function highlightQueueItem(pair) {
  const list = getElement("queue");
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const item = getCurrentItem() ?? queue.items.find(({ pairIndex, labelId }) => pairIndex === pair.pairIndex && !labelId);
  if (!item) return;
  const [index, label] = [queue.items.indexOf(item), pair.groups.flat().find(({ id }) => id === item.labelId)];
  const progress = label ? (isOpen(label) ? "new" : label.status === "rejected" ? "rejected" : "accepted") : pair.progress;
  const labelText = label && `${label.name} “${label.abbreviatedText}”`;
  queue.position = item.position;
  list.children[index].replaceWith(renderItem({ ...item, progress, labelText, targetText: pair.target.text }));
  list.children[index].setAttribute("aria-current", "true");
  list.children[index].scrollIntoView({ block: "nearest" });
}

/** Count the queue again, after a decision. */
export async function updateQueueStatus() {
  const { totalCount, finishedCount } = await fetchJson("queue", { ...queue.query, page_size: 0 });
  Object.assign(queue, { totalCount, finishedCount });
  await renderQueueStatus();
}

async function renderQueueStatus() {
  const { totalCount, finishedCount, items, nextCursor, query } = queue;
  const noun = query.name === "labels" ? "label" : "pair";
  let status = `${formatCount(items.length, noun)}${nextCursor === null ? "" : " so far"}`;
  if (totalCount !== null) {
    status = `${formatCount(totalCount, noun)}${isInCorpusOrder() ? "" : " left"}${finishedCount ? `, ${formatNumber(finishedCount)} finished` : ""}`;
  }
  if (query.name === "audit") {
    const audit = await fetchJson("audit");
    status = audit
      ? `Precision ${audit.precision.toFixed(1)}% (95% interval ${audit.lowerBound.toFixed(1)}–${audit.upperBound.toFixed(1)}), from ${formatCount(audit.labelCount, "label")}.`
      : "No estimate of precision yet.";
    status += " Accept or reject the pairs in order: the sample ends at the first one skipped.";
  }
  getElement("queue-status").textContent = status;
}

function renderItem(item) {
  const pairText = item.expectedErrors >= 0.05 ? `≈ ${item.expectedErrors.toFixed(1)} errors` : "";
  const errorText = item.labelId ? `uncertainty ${Math.round(100 * item.expectedErrors)}` : pairText;
  const [firstLine, secondLine] = item.labelId ? [item.labelText, item.targetText] : [item.targetText || "–", item.sourceText];
  return createElement("li", { "data-pair-index": item.pairIndex, "data-position": item.position },
    createElement("div", { class: "bar muted" }, createElement("span", {}, formatNumber(item.pairIndex + 1)),
      createElement("span", { "data-progress": item.progress }, PROGRESS_TEXT[item.progress] || errorText)),
    createElement("p", { dir: "auto" }, firstLine),
    createElement("p", { dir: "auto", class: "muted" }, secondLine));
}

export async function suggestFacetValues(input) {
  const counts = await fetchJson(`facets/${input.name}`, { prefix: input.value });
  input.list.replaceChildren(...Object.entries(counts).map(([value, count]) => new Option(formatNumber(count), value)));
}
