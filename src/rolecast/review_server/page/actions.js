/** The edits of a pair, and the page's other actions, whether triggered by keyboard or mouse. */

import { fetchJson, session } from "./api.js";
import { promptForOption, promptForText, promptFromList, promptUntilSaved, runDialog } from "./dialogs.js";
import { createElement, getElement, showToast } from "./dom.js";
import { restoreGroupDecision } from "./lexicon.js";
import { openAdjacentItem, openPair, selectLabel, showView, submitEdit } from "./navigation.js";
import { getCurrentItem, queue, updateQueueStatus } from "./queue.js";
import {
  getLabels, getSelectedDroppedLabel, getSelectedGroup, getSelectedLabel, getSelectedPath, getSelectedTokens, getTokenText, isOpen, state,
} from "./state.js";
import { stacks } from "./undo.js";

export const REJECTION_CAUSES = {
  translation: "the translation is incorrect or not literal",
  alignment: "the word alignment is incorrect",
  "source label": "the source label is incorrect",
  "languages differ": "a real divergence between the languages",
};
const NULL_KINDS = { DNI: "definite: understood from the context", INI: "indefinite", CNI: "omitted by the construction" };

/** `type` is "undo" or "redo". With an empty stack, the displayed pair's own history applies. */
export async function stepHistory(type) {
  const [source, destination] = type === "undo" ? [stacks.undo, stacks.redo] : [stacks.redo, stacks.undo];
  const entry = source.pop() ?? (state.view === "review" && state.pair && { pairIndex: state.pair.pairIndex });
  if (!entry) return showToast(`There is nothing to ${type}.`);
  if (entry.key) {
    await showView("lexicon", entry.key);
    await restoreGroupDecision(entry, type);
  } else {
    const isDisplayed = state.view === "review" && entry.pairIndex === state.pair?.pairIndex;
    // The queue returns to where the edit was made, so that continuing skips nothing.
    if (JSON.stringify(entry.query) === JSON.stringify(queue.query)) queue.position = entry.position;
    if (isDisplayed) {
      state.labelId = entry.labelId ?? state.labelId;
    } else {
      await (state.view === "review" ? openPair(entry.pairIndex, entry.labelId) : showView("review", entry));
      if (state.pair.version.split("-")[0] !== entry.version.split("-")[0]) {
        source.push(entry);
        return showToast(`This pair has changed since you edited it. To ${type} its last edit, press the key again.`);
      }
    }
    await submitEdit({ type });
    entry.version = state.pair.version;
    await updateQueueStatus();
  }
  destination.push(entry);
}

export const editSelectedLabel = (edit) => submitEdit({ ...edit, path: getSelectedPath() });

/** In the label queue, a decision on the queued label opens the next one. Resolve to whether it did. */
async function advanceLabelQueue() {
  const item = getCurrentItem();
  if (item?.labelId !== state.labelId || getLabels().some((label) => label.status === "unresolved")) return false;
  await updateQueueStatus();
  await openAdjacentItem(1);
  return true;
}

/** Apply `edit` to the selected label, and select the next open label. */
export async function decideLabel(edit) {
  if (!(await editSelectedLabel(edit)) || (await advanceLabelQueue())) return;
  const followingLabels = getLabels().slice(getLabels().indexOf(getSelectedLabel()) + 1);
  selectLabel(followingLabels.find(isOpen)?.id ?? state.labelId);
}

/** Apply `edit` to the whole pair, and open the next pair. */
export async function finishPair(edit) {
  const unresolved = getLabels().find((label) => label.status === "unresolved");
  if (unresolved && edit.type === "accept") selectLabel(unresolved.id);
  if (!(await submitEdit(edit))) return;
  await updateQueueStatus();
  await openAdjacentItem(1);
}

const toOptions = (descriptions) => Object.entries(descriptions).map(([name, description]) => ({ name, description }));

export async function rejectPair() {
  const option = await promptFromList("Cause of rejection", [...toOptions(REJECTION_CAUSES), { name: "no cause" }]);
  if (option) await finishPair({ type: "reject", cause: option.name in REJECTION_CAUSES ? option.name : null });
}

/** Resolve to whether `saveName` has saved the name that the reviewer chose. */
function promptForLabelName(title, query, currentName, saveName) {
  const getOptions = (text) => fetchJson(`pairs/${state.pair.pairIndex}/completions`, { text, ...query });
  const prompt = async (initialText, error) => (await promptForOption(title, getOptions, { allowCustom: true, initialText, error }))?.name;
  return promptUntilSaved(prompt, currentName, saveName);
}

export async function renameLabel() {
  const { isPredicate, head, text, name: currentName } = getSelectedLabel();
  const query = isPredicate ? { token_index: head } : { predicate_index: getSelectedPath()[0] };
  const title = `${isPredicate ? "Sense" : "Role"} of “${text}”`;
  const initialName = isPredicate && currentName === "predicate" ? "" : currentName;
  if (await promptForLabelName(title, query, initialName, (name) => editSelectedLabel({ type: "rename", name }))) await advanceLabelQueue();
}

export async function resetLabel() {
  const [label, group] = [getSelectedLabel(), getSelectedGroup()];
  const decidedCount = label.isPredicate ? group.slice(1).filter((argument) => argument.timestamp).length : 0;
  if (!decidedCount) return editSelectedLabel({ type: "reopen" });
  const isAdded = label.status === "added";
  const option = await promptFromList(`Reset ${label.name}`, [
    ...(isAdded ? [] : [{ name: "Only the predicate", description: "the decisions on its arguments stay", withArguments: false }]),
    { name: "With its arguments", description: `decisions that are also reset: ${decidedCount}`, withArguments: true },
  ]);
  if (option) await editSelectedLabel({ type: "reopen", with_arguments: option.withArguments });
}

async function submitNewLabel(fields) {
  const existingIds = new Set(getLabels().map((label) => label.id));
  const isSaved = await submitEdit({ type: "add", ...fields });
  if (isSaved) selectLabel(getLabels().find((label) => !existingIds.has(label.id))?.id ?? state.labelId);
  return isSaved;
}

export async function addLabel(isPredicate) {
  const tokens = getSelectedTokens();
  const predicateIndex = isPredicate || !getSelectedLabel() ? null : getSelectedPath()[0];
  const [parent] = getSelectedGroup();
  const parentText = !isPredicate && parent?.isPredicate ? ` of ${parent.name}` : "";
  const positionText = tokens.length ? `on “${getTokenText("target", tokens[0], tokens.at(-1))}”` : "that is unexpressed";
  const title = `New ${isPredicate ? "predicate" : "argument"}${parentText} ${positionText}`;
  await promptForLabelName(title, { predicate_index: predicateIndex, token_index: tokens[0] }, "", async (name) => {
    const extraFields = tokens.length ? {} : await promptForNullKind();
    return extraFields && submitNewLabel({ name, tokens, predicate_index: predicateIndex, ...extraFields });
  });
}

/** Resolve to the edit fields for an unexpressed argument, or to null if the dialog is cancelled. */
async function promptForNullKind() {
  if (session.run.scheme.inventory !== "framenet") return {};
  const option = await promptFromList("Kind of null instantiation", toOptions(NULL_KINDS));
  return option && { null_kind: option.name };
}

const setLabelTokens = (tokens, extraFields = {}) => editSelectedLabel({ type: "set_tokens", tokens, ...extraFields });

export async function markUnexpressed() {
  const extraFields = await promptForNullKind();
  if (extraFields) await setLabelTokens([], extraFields);
}

/** Move the selected label to the selected tokens. A dropped source label is restored there. */
export function moveLabel() {
  const [droppedLabel, tokens] = [getSelectedDroppedLabel(), getSelectedTokens()];
  if (!droppedLabel) return setLabelTokens(tokens);
  const { id, name, predicateName, predicateIndex } = droppedLabel;
  if (predicateName && predicateIndex === null) return showToast(`Restore the predicate ${predicateName} first, and then this argument.`);
  return submitNewLabel({ name, tokens, predicate_index: predicateIndex, source_id: id });
}

export function toggleTokens() {
  const [labelTokens, selectedTokens] = [getSelectedLabel().tokens, getSelectedTokens()];
  const isInside = selectedTokens.every((token) => labelTokens.includes(token));
  return setLabelTokens(isInside ? labelTokens.filter((token) => !selectedTokens.includes(token)) : [...labelTokens, ...selectedTokens]);
}

/** `boundary` and `direction` are -1 for left and 1 for right, in visual order. */
export function moveBoundary(boundary, direction) {
  const { tokenOffsets, isRightToLeft } = state.pair.target;
  const [labelTokens, outwardStep] = [getSelectedLabel().tokens, isRightToLeft ? -boundary : boundary];
  const boundaryToken = outwardStep < 0 ? labelTokens[0] : labelTokens.at(-1);
  const tokens = boundary === direction ? [...labelTokens, boundaryToken + outwardStep] : labelTokens.filter((token) => token !== boundaryToken);
  if (tokens.length && tokens.every((token) => token in tokenOffsets)) return setLabelTokens(tokens);
}

export function editTranslation() {
  const prompt = (draft, error) => promptForText("Edit the translation", state.pair.source.text, draft, error);
  return promptUntilSaved(prompt, state.pair.target.text, (text) => text !== state.pair.target.text && submitEdit({ type: "set_translation", text }));
}

/** A name is remembered per run and per `--reviewer`, so that a different name on the command line takes effect. */
export const getReviewerStorageKey = () => JSON.stringify(["reviewer", session.run.name, session.run.reviewer]);

export async function changeReviewer() {
  const name = await promptForText("Reviewer name", "Each reviewer's decisions are stored under their name.", session.reviewer);
  if (!name || name === session.reviewer) return;
  for (const storage of [sessionStorage, localStorage]) storage.setItem(getReviewerStorageKey(), [...name].slice(0, 100).join(""));
  stacks.undo.length = stacks.redo.length = 0;
  location.reload();
}

export async function exportCorpus() {
  const options = session.run.formats.flatMap((format) => [
    { name: `${format}, all labels`, description: "with decisions and rules applied", format, validated: false },
    { name: `${format}, validated`, description: "only labels that a reviewer accepted", format, validated: true },
  ]);
  const option = await promptFromList("Export as", options);
  if (!option) return;
  showToast("Exporting…");
  const { files, losses, statement } = await fetchJson("exports", {}, { format: option.format, validated: option.validated });
  const links = files.map(({ name, url }) => createElement("a", { href: url, download: name }, name));
  getElement("export-files").replaceChildren(...links);
  getElement("export-losses").textContent = losses.join("\n") || `${option.format} stores everything in this corpus.`;
  getElement("export-statement").textContent = statement;
  getElement("toast").hidden = true;
  links[0].click();
  await runDialog(getElement("export"));
}
