/** The lexicon view: lemmas by expected errors, and decisions on an entry, a sense or a role pattern as a whole. */

import { enqueueAction } from "./action_queue.js";
import { writeAddress } from "./address.js";
import { fetchJson, saveDecision } from "./api.js";
import { renderLine } from "./concordance.js";
import { promptForOption, promptForRoles, promptUntilSaved } from "./dialogs.js";
import { createElement, formatCount, formatNumber, getElement, showToast } from "./dom.js";
import { recordEdit } from "./undo.js";

/** `exceptions` are those of the selected group. They are saved with its decision, or at once if it has one. */
const view = { entries: [], totalCount: 0, entry: null, key: null, lines: [], lineCount: 0, lineIndex: -1, exceptions: [], openPair: null };

const isSameKey = (first, second) => ["lemma", "sense", "pattern"].every((field) => first[field] === second[field]);
export const getSelectedLexiconGroup = () => view.entry?.groups.find((group) => isSameKey(group.key, view.key));
export const getSelectedLine = () => view.lines[view.lineIndex];
const formatErrors = (count) => (count >= 0.05 ? `≈ ${count < 10 ? count.toFixed(1) : formatNumber(Math.round(count))}` : "");

/** Show the group `key`, or else the one shown last, or else the first entry. `openPair` opens a concordance line. */
export async function showLexicon(key, openPair) {
  view.openPair = openPair;
  await loadEntries();
  await openEntry(key.lemma === undefined ? (view.key ?? { lemma: view.entries[0]?.lemma }) : key);
}

export async function loadEntries(offset = 0) {
  const { entries, totalCount } = await fetchJson("lexicon", { text: getElement("entry-search").value, offset });
  const retained = view.entries.slice(0, offset);
  Object.assign(view, { entries: [...retained, ...entries.filter(({ lemma }) => !retained.some((entry) => entry.lemma === lemma))], totalCount });
  getElement("entries-status").textContent = `${formatNumber(totalCount)} ${totalCount === 1 ? "entry" : "entries"}, by expected errors`;
  renderEntries();
}

export const loadMoreEntries = () => view.entries.length < view.totalCount && loadEntries(view.entries.length);

export async function searchEntries() {
  await loadEntries();
  if (view.entries.length) await openEntry({ lemma: view.entries[0].lemma });
}

function renderEntries() {
  getElement("entries").replaceChildren(...view.entries.map(({ lemma, spelling, instanceCount, expectedErrors, decisionCount }) =>
    createElement("li", { "aria-current": lemma === view.key?.lemma || null, onclick: () => enqueueAction(() => openEntry({ lemma })) },
      createElement("bdi", {}, spelling), createElement("span", { "data-progress": "accepted" }, decisionCount ? "≡" : ""),
      createElement("span", { class: "n muted" }, formatNumber(instanceCount)), createElement("span", { class: "n" }, formatErrors(expectedErrors)))));
}

async function openEntry(key) {
  const hasEntry = key.lemma !== undefined;
  [getElement("entry").hidden, getElement("empty-lexicon").hidden] = [!hasEntry, hasEntry];
  if (!hasEntry) return writeAddress("lexicon");
  view.entry = await fetchJson("lexicon/entry", { lemma: key.lemma });
  await selectGroup(view.entry.groups.find((group) => isSameKey(group.key, key)) ?? view.entry.groups[0]);
  renderEntries();
  getElement("entries").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

export async function openAdjacentEntry(step) {
  const index = view.entries.findIndex(({ lemma }) => lemma === view.key.lemma) + step;
  if (index === view.entries.length) await loadMoreEntries();
  if (view.entries[index]) await openEntry({ lemma: view.entries[index].lemma });
  else showToast(`This is the ${step > 0 ? "last" : "first"} entry.`);
}

async function selectGroup({ key, decision }) {
  Object.assign(view, { key, exceptions: decision?.exceptions ?? [], lines: [], lineIndex: -1 });
  writeAddress("lexicon", { entry: key.lemma, sense: key.sense, pattern: key.pattern });
  renderGroups();
  await loadLines();
  getElement("lines").scrollTop = 0;
}

/** Only the selected sense's patterns are listed. */
const getVisibleGroups = () => view.entry.groups.filter(({ key, decision }) => key.pattern === undefined || key.sense === view.key.sense || decision);

export async function selectAdjacentLexiconGroup(step, sensesOnly = false) {
  const groups = getVisibleGroups().filter(({ key }) => !sensesOnly || key.pattern === undefined || isSameKey(key, view.key));
  const group = groups[groups.indexOf(getSelectedLexiconGroup()) + step];
  if (group) await selectGroup(group);
}

function describeDecision(key, decision) {
  if (!decision) return "no decision";
  const changes = Object.entries(decision.slot_roles ?? {}).map(([slot, role]) => `${slot.split("=")[0]} → ${role || "removed"}`);
  if (decision.sense && decision.sense !== key.sense) changes.unshift(`→ ${decision.sense}`);
  const outcome = decision.is_rejected ? "✕ rejected" : changes.join(", ") || "✓ accepted";
  return decision.exceptions ? `${outcome}, ${formatCount(decision.exceptions.length, "exception")}` : outcome;
}

function renderGroups() {
  const selected = getSelectedLexiconGroup();
  getElement("entry-name").textContent = view.entry.spelling;
  getElement("groups").replaceChildren(getElement("group-headings"), ...getVisibleGroups().map((group) => {
    const { key, decision } = group;
    const level = key.pattern !== undefined ? "pattern" : key.sense !== undefined ? "sense" : "entry";
    const name = { entry: "All senses", sense: key.sense || "unknown sense", pattern: key.pattern || "no roles" }[level];
    return createElement("div", { class: `lexicon-group ${level}`, role: "option", "aria-selected": group === selected, onclick: () => enqueueAction(() => selectGroup(group)) },
      createElement("span", {}, createElement("span", { class: "group-name" }, name.split(" ").flatMap((part) => [createElement("bdi", {}, part), " "])),
        decision && createElement("small", { "data-progress": decision.is_rejected ? "rejected" : "accepted" }, describeDecision(key, decision))),
      createElement("span", { class: "n muted" }, formatNumber(group.instanceCount)), createElement("span", { class: "n" }, formatErrors(group.expectedErrors)));
  }));
  getElement("groups").querySelector('[aria-selected="true"]').scrollIntoView({ block: "nearest" });
  getElement("group-title").textContent = selected.title;
  getElement("group-description").textContent = selected.description ? `${selected.sense}: ${selected.description}` : "";
}

export async function loadLines() {
  if (view.lines.length && view.lines.length >= view.lineCount) return;
  const { lines, totalCount } = await fetchJson("lexicon/concordance", { offset: view.lines.length }, view.key);
  Object.assign(view, { lines: [...view.lines, ...lines], lineCount: totalCount });
  renderLines();
}

function renderLines() {
  const toggleLine = (line) => enqueueAction(() => toggleException(line));
  getElement("lines").replaceChildren(...view.lines.map((line) => renderLine(line, view.exceptions.includes(line.instanceId), toggleLine, openLine)));
  getElement("lines").children[view.lineIndex]?.setAttribute("aria-current", "true");
  const exceptionText = view.exceptions.length ? `, ${formatCount(view.exceptions.length, "exception")}` : "";
  getElement("group-status").textContent = `${formatCount(view.lineCount, "instance")}${exceptionText}`;
}

export async function selectAdjacentLine(step) {
  if (view.lineIndex + step >= view.lines.length) await loadLines();
  view.lineIndex = Math.max(0, Math.min(view.lines.length - 1, view.lineIndex + step));
  renderLines();
  getElement("lines").children[view.lineIndex]?.scrollIntoView({ block: "nearest" });
}

export const openLine = (line) => view.openPair(line.pairIndex, line.labelId);

export async function toggleException({ instanceId }) {
  const { exceptions } = view, { decision } = getSelectedLexiconGroup();
  view.exceptions = exceptions.includes(instanceId) ? exceptions.filter((id) => id !== instanceId) : [...exceptions, instanceId];
  renderLines();
  if (decision) await decideGroup(decision);
}

/** Replace the selected group's decision `base` with `decision`. Resolve to whether it was saved. */
async function saveGroupDecision(decision, base, confirmed = false) {
  const { key } = view;
  let entry;
  try {
    entry = await saveDecision("lexicon/decision", {}, { key, decision, base, confirmed });
  } catch (error) {
    if (error.status === 409) await openEntry(key);
    throw error;
  }
  if (!entry) return false;
  view.entry = entry;
  const group = getSelectedLexiconGroup();
  if (group) await refreshGroup(group);
  else await selectGroup(entry.groups[0]);
  const summary = { expectedErrors: entry.groups[0].expectedErrors, decisionCount: entry.groups.filter((listed) => listed.decision).length };
  Object.assign(view.entries.find(({ lemma }) => lemma === key.lemma) ?? {}, summary);
  renderEntries();
  return true;
}

/** Update the loaded lines in place, so that none moves while the reviewer works down the list. */
async function refreshGroup({ decision }) {
  view.exceptions = decision?.exceptions ?? [];
  renderGroups();
  const updatedLines = [];
  while (updatedLines.length < Math.min(view.lines.length + view.exceptions.length, view.lineCount)) {
    const { lines } = await fetchJson("lexicon/concordance", { offset: updatedLines.length }, view.key);
    if (updatedLines.push(...lines) && !lines.length) break;
  }
  const getOldIndex = (line) => view.lines.findIndex((old) => old.instanceId === line.instanceId && old.pairIndex === line.pairIndex) >>> 0;
  view.lines = updatedLines.sort((first, second) => getOldIndex(first) - getOldIndex(second));
  renderLines();
}

/** Save `fields` as the selected group's decision, or remove its decision if `fields` is null. */
export async function decideGroup(fields) {
  const { key, decision: before } = getSelectedLexiconGroup();
  const isSaved = await saveGroupDecision(fields && { ...fields, key, exceptions: view.exceptions }, before);
  if (isSaved) recordEdit({ key, before, after: view.entry.groups.find((group) => isSameKey(group.key, key))?.decision ?? null });
  return isSaved;
}

/** `type` is "undo" or "redo". The group of the stack's `entry` must be selected. */
export async function restoreGroupDecision({ key, before, after }, type) {
  view.key = key;
  await saveGroupDecision(...(type === "undo" ? [before, after] : [after, before]), true);
  showToast(`${type === "undo" ? "Undone" : "Redone"}: ${after ? describeDecision(key, after) : "reset"} for “${view.entry.spelling}”${key.sense ? ` as ${key.sense}` : ""}.`);
}

/** Accept the group as it is displayed. For a sense, that includes the change that its entry's decision makes. */
export function acceptGroup() {
  const { key, sense, decision } = getSelectedLexiconGroup();
  if (decision && !decision.is_rejected) return decideGroup(decision);
  return decideGroup(key.sense !== undefined && key.pattern === undefined ? { sense } : {});
}

export function changeGroupSense() {
  const { key, title, sense, decision } = getSelectedLexiconGroup();
  const getOptions = (text) => fetchJson("lexicon/completions", { lemma: key.lemma, text });
  const prompt = async (initialText, error) => (await promptForOption(`Sense of ${title}`, getOptions, { allowCustom: true, initialText, error }))?.name;
  return promptUntilSaved(prompt, sense ?? "", (name) => decideGroup({ slot_roles: decision?.slot_roles, sense: name }));
}

export async function changeGroupRoles() {
  const { key, title, sense, decision } = getSelectedLexiconGroup();
  const options = await fetchJson("lexicon/completions", { lemma: key.lemma, role_of: sense ?? "" });
  const currentRoles = Object.fromEntries(key.pattern.split(" ").map((slot) => [slot, decision?.slot_roles?.[slot] ?? slot.split("=")[0]]));
  const slotRoles = await promptForRoles(`Roles of ${title}`, currentRoles, options);
  if (slotRoles) await decideGroup({ sense: decision?.sense, slot_roles: slotRoles });
}
