/** Opening views and pairs, and moving the selection. */

import { enqueueAction } from "./action_queue.js";
import { readAddress, writeAddress } from "./address.js";
import { fetchJson, saveDecision, session } from "./api.js";
import { promptForOption } from "./dialogs.js";
import { getElement, showToast } from "./dom.js";
import { showLexicon } from "./lexicon.js";
import { renderPair } from "./pair.js";
import { ensurePairLoaded, findAdjacentItem, getCurrentItem, getFilters, highlightQueueItem, isAdjudicating, loadQueue, queue, setFilters } from "./queue.js";
import { renderRules } from "./rules.js";
import { renderSelection } from "./selection.js";
import { getLabels, getSelectedDroppedLabel, getSelectedGroup, getSelectedLabel, isOpen, state } from "./state.js";
import { recordEdit, updatePairVersion } from "./undo.js";

const VIEWS = ["review", "lexicon", "rules", "summary"];
const CONFLICT = 409;

function updateAddress() {
  const { pair, labelId } = state;
  const position = getCurrentItem()?.position;
  writeAddress("review", { ...getFilters(), pair: pair && pair.pairIndex + 1, label: pair && labelId, position: position === pair?.pairIndex ? null : position });
}

/** `labelId` is selected if the pair has it. */
function showPair(pair, labelId, keepScroll = false) {
  Object.assign(state, { pair, labelId, targetRange: null, sourceToken: null });
  if (!getSelectedLabel() && !getSelectedDroppedLabel()) {
    const matches = getLabels().filter((label) => pair.matchingIds?.includes(label.id));
    state.labelId = (matches.find(isOpen) ?? matches[0] ?? getLabels().find(isOpen) ?? getLabels()[0])?.id ?? null;
  }
  renderPair((edit) => enqueueAction(() => submitEdit(edit)), keepScroll);
  if (pair) {
    renderSelection();
    highlightQueueItem(pair);
  }
  updateAddress();
}

const fetchPair = (pairIndex) => fetchJson(`pairs/${pairIndex}`, { ...getFilters(), adjudicating: isAdjudicating() });

export async function openPair(pairIndex, labelId = null) {
  if (pairIndex === undefined) return showPair(null, null);
  await ensurePairLoaded(pairIndex);
  showPair(await fetchPair(pairIndex), labelId);
}

export async function openItem(item) {
  queue.position = item?.position ?? -1;
  await openPair(item?.pairIndex, item?.labelId);
}

export const applyFilters = async () => openItem(await loadQueue());

export async function goToPair() {
  const isPairNumber = (text) => /^\d+$/.test(text) && text >= 1 && text <= session.run.pairCount;
  const option = await promptForOption("Go to pair number", (text) => (isPairNumber(text) ? [{ name: text }] : []));
  if (option) await openPair(Number(option.name) - 1);
}

export async function openAdjacentItem(step) {
  for (let item; (item = await findAdjacentItem(state.pair?.pairIndex, step)); ) {
    const pair = await fetchPair(item.pairIndex);
    queue.position = item.position;
    // Since the queue was loaded, a decision on its predicate or its pair may have decided the label.
    const isDecided = item.labelId && !pair.groups.flat().some((label) => label.id === item.labelId && isOpen(label));
    if (step < 0 || !isDecided) return showPair(pair, item.labelId);
  }
  if (state.pair) highlightQueueItem(state.pair);
  showToast(`This is the ${step > 0 ? "end" : "start"} of the queue.`);
}

/** Resolve to whether `edit` was saved, which it is not if the reviewer declines to confirm it. */
export async function submitEdit(edit) {
  const { pairIndex, version } = state.pair;
  let pair;
  try {
    pair = await saveDecision(`pairs/${pairIndex}`, { adjudicating: isAdjudicating() }, { version, edit });
  } catch (error) {
    if (error.status === CONFLICT) await openPair(pairIndex, state.labelId);
    throw error;
  }
  if (!pair) return false;
  showPair(pair, state.labelId, true);
  if (!["undo", "redo"].includes(edit.type)) recordEdit({ pairIndex, labelId: state.labelId, query: queue.query, position: queue.position });
  updatePairVersion(pair);
  if (pair.message) showToast(pair.message);
  return true;
}

export function selectLabel(labelId, shouldScroll = true) {
  state.labelId = labelId;
  renderSelection(shouldScroll);
  updateAddress();
}

export function selectAdjacentLabel(step) {
  const labelIds = [...getLabels(), ...state.pair.droppedLabels].map((label) => label.id);
  selectLabel(labelIds[labelIds.indexOf(state.labelId) + step] ?? state.labelId);
}

export function selectAdjacentGroup(step) {
  const { groups } = state.pair;
  selectLabel(groups[groups.indexOf(getSelectedGroup()) + step]?.[0].id ?? state.labelId);
}

/** `step` is 1 for right and -1 for left. With no token selected, the selection starts at the selected label. */
export function selectAdjacentToken(side, step, shouldExtend = false) {
  const { tokenOffsets, isRightToLeft } = state.pair[side];
  if (!tokenOffsets.length) return;
  const getAdjacentToken = (token) => Math.max(0, Math.min(tokenOffsets.length - 1, token + (isRightToLeft ? -step : step)));
  if (side === "source") {
    const initialToken = (getSelectedLabel()?.source ?? getSelectedDroppedLabel())?.tokens[0] ?? 0;
    state.sourceToken = state.sourceToken === null ? initialToken : getAdjacentToken(state.sourceToken);
  } else {
    const focus = state.targetRange ? getAdjacentToken(state.targetRange.focus) : (getSelectedLabel()?.tokens[0] ?? 0);
    state.targetRange = { anchor: shouldExtend && state.targetRange ? state.targetRange.anchor : focus, focus };
  }
  renderSelection();
}

function displayView(name) {
  state.view = name;
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== name;
  for (const tab of document.querySelectorAll("nav button")) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
}

/** `options` are {pairIndex, labelId} for the review, and a group's key for the lexicon. */
export async function showView(name, options = {}) {
  const openExample = (pairIndex, labelId) => enqueueAction(() => showView("review", { pairIndex, labelId }));
  displayView(name);
  if (name === "lexicon") return showLexicon(options, openExample);
  if (name === "review") {
    const { pairIndex = state.pair?.pairIndex, labelId = options.pairIndex === undefined ? state.labelId : null } = options;
    // Decisions on groups and rules may have changed the queue.
    const position = queue.position;
    const firstItem = await loadQueue(position < 0 ? undefined : position);
    queue.position = position;
    return pairIndex === undefined ? openItem(firstItem) : openPair(pairIndex, labelId);
  }
  writeAddress(name);
  if (name === "rules") await renderRules(openExample);
  else getElement("summary-body").innerHTML = (await fetchJson("summary")).html; // Escaped by the server.
}

/** Show the view that the address describes. */
export async function applyAddress() {
  const address = readAddress();
  const view = VIEWS.includes(address.view) ? address.view : "review";
  if (view !== "review") return showView(view, { lemma: address.entry, sense: address.sense, pattern: address.pattern });
  setFilters(address);
  const pairIndex = Number(address.pair) - 1;
  const isValid = Number.isInteger(pairIndex) && pairIndex >= 0 && pairIndex < session.run.pairCount;
  state.pair = null;
  queue.position = isValid && /^\d{1,9}$/.test(address.position) ? Number(address.position) : -1;
  await showView(view, isValid ? { pairIndex, labelId: address.label } : {});
}
