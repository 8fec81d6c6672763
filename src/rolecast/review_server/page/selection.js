/** Rendering of the selected label and tokens. */

import { session } from "./api.js";
import { scrollSelectionIntoView, updateDiagram } from "./diagram.js";
import { createElement, getElement } from "./dom.js";
import { getConfidencePercent, renderQuote } from "./label_elements.js";
import { getSelectedDroppedLabel, getSelectedGroup, getSelectedLabel, getSelectedTokens, getTokenText, state } from "./state.js";

const queryAll = (selector) => [...getElement("pair").querySelectorAll(selector)];

/** Return the tokens of `side` that have a sure (or, with `isSure` false, a weak) link to a selected token of the other side. */
function findPartners(side, isSure) {
  const selectedTokens = side === "source" ? getSelectedTokens() : [state.sourceToken];
  const links = state.pair.links.filter(([source, target, sure]) => sure === isSure && selectedTokens.includes(side === "source" ? target : source));
  return [...new Set(links.map(([source, target]) => (side === "source" ? source : target)))];
}

export function renderSelection(shouldScroll = true) {
  if (!state.pair) return;
  updateDiagram();
  const [selectedLabel, droppedLabel, group] = [getSelectedLabel(), getSelectedDroppedLabel(), getSelectedGroup()];
  const predicate = group.find((label) => label.isPredicate);
  const sourceLabel = selectedLabel?.source ?? droppedLabel;
  // For each side, the tokens that get each CSS class.
  const tokenClasses = {
    target: { highlighted: selectedLabel?.tokens, predicate: predicate?.tokens, selected: getSelectedTokens() },
    source: { highlighted: sourceLabel?.tokens, predicate: predicate?.source?.tokens, selected: [state.sourceToken] },
  };
  for (const [side, tokensByClass] of Object.entries(tokenClasses)) {
    Object.assign(tokensByClass, { partner: findPartners(side, true), "weak-partner": findPartners(side, false) });
    for (const element of queryAll(`[data-side="${side}"] [data-token]`)) {
      for (const [className, tokens] of Object.entries(tokensByClass)) {
        element.classList.toggle(className, Boolean(tokens?.includes(Number(element.dataset.token))));
      }
    }
  }
  const relatedIds = new Set([sourceLabel?.id, ...group.flatMap((label) => [label.id, label.source?.id])]);
  for (const row of queryAll(".rc-row")) {
    row.classList.toggle("active", [...row.querySelectorAll(".rc-label")].some((element) => relatedIds.has(element.dataset.labelId)));
  }
  for (const element of queryAll("#drawing .rc-label")) {
    element.classList.toggle("current", [state.labelId, sourceLabel?.id].includes(element.dataset.labelId));
  }
  const linkedClass = state.targetRange || state.sourceToken !== null ? "selected" : "highlighted";
  for (const link of queryAll(".rc-link")) {
    const isActive = ["source", "target"].some((side) => tokenClasses[side][linkedClass]?.includes(Number(link.dataset[side])));
    link.classList.toggle("active", isActive);
  }
  for (const row of queryAll(".row")) row.setAttribute("aria-selected", row.dataset.labelId === state.labelId);
  getElement("label-details").replaceChildren(createElement("dl", {}, renderLabelDetails(selectedLabel, droppedLabel)));
  renderTokenToolbar(selectedLabel, droppedLabel);
  queryAll('.row[aria-selected="true"]')[0]?.scrollIntoView({ block: "nearest" });
  if (shouldScroll) scrollSelectionIntoView();
}

function renderTokenToolbar(selectedLabel, droppedLabel) {
  const [tokens, { sourceToken }] = [getSelectedTokens(), state];
  const sourceQuote = sourceToken !== null && renderQuote("source", getTokenText("source", sourceToken));
  const targetQuote = tokens.length && renderQuote("target", getTokenText("target", tokens[0], tokens.at(-1)));
  const renderPartners = (side) => {
    const words = findPartners(side, true).sort((first, second) => first - second).map((token) => getTokenText(side, token));
    return words.length ? [" is linked to ", renderQuote(side, words.join(" "))] : [findPartners(side, false).length ? " has only weak links" : " has no link"];
  };
  let status = ["No tokens selected"];
  if (sourceQuote && targetQuote) status = [sourceQuote, " – ", targetQuote];
  else if (sourceQuote || targetQuote) status = [sourceQuote || targetQuote, ...renderPartners(sourceQuote ? "target" : "source")];
  getElement("selection-status").replaceChildren(...status);
  const captions = {
    toggleLink: state.pair.links.some(([source, target, sure]) => sure && source === sourceToken && target === state.targetRange?.focus) ? "Remove link" : "Add link",
    toggleTokens: tokens.length && tokens.every((token) => selectedLabel?.tokens.includes(token)) ? "Remove words" : "Add words",
    moveLabel: droppedLabel ? "Restore here" : "Move here",
  };
  for (const [name, caption] of Object.entries(captions)) queryAll(`[data-command="${name}"]`)[0].firstChild.textContent = caption;
}

function renderLabelDetails(selectedLabel, droppedLabel) {
  const renderLabel = (side, label) => [createElement("b", {}, label.name), " ", renderQuote(side, label.abbreviatedText)];
  const entries = [];
  if (droppedLabel) {
    const { predicateName, reason } = droppedLabel;
    entries.push(["Source", [...renderLabel("source", droppedLabel), predicateName && ` of ${predicateName}`]], ["Dropped", reason]);
    entries.push(["To restore it", "Select its tokens in the translation and restore it there, or correct its link."]);
  } else if (selectedLabel) {
    const { provenance, source, original, rules, group, status, cause, timestamp, description, headWord, note, problems } = selectedLabel;
    const noSourceText = provenance && !provenance.source ? "none: the label was added by a model" : null;
    entries.push(["Label", [...renderLabel("target", selectedLabel), headWord && [" with the head ", renderQuote("target", headWord)]]]);
    const remedy = selectedLabel.text === "?" ? "Select its words and move it there, or reject it." : "Rename it or reject it.";
    entries.push(["To resolve", note && `${note} ${remedy}`], ...problems.map((problem) => ["Problem", problem]));
    entries.push(["Source", source ? renderLabel("source", source) : noSourceText], ["Original", original]);
    entries.push(["Method", provenance && `${provenance.method}, with confidence ${getConfidencePercent(provenance)} of 100`]);
    entries.push(["Group", group && `covered by the decision on ${group}`], ...rules.map((rule) => ["Rule", rule]));
    const time = timestamp && !note && new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    entries.push(["Decision", time && `${status}${cause ? ` (${cause})` : ""} by ${session.reviewer}, ${time}`]);
    entries.push(["Description", description]);
  } else {
    entries.push(["No labels", "Select a token to add one, or accept the pair to confirm that it has none."]);
  }
  return entries.filter(([, value]) => value).flatMap(([term, value]) => [createElement("dt", {}, term), createElement("dd", {}, value)]);
}
