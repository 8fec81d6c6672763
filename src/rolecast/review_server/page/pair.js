/** Rendering of the pair: its sentences, its notices and its list of labels. */

import { session } from "./api.js";
import { renderDiagram } from "./diagram.js";
import { createElement, formatNumber, getElement, ignoreRepeatedClicks } from "./dom.js";
import { getConfidencePercent, getDirection, renderLabelName, renderPhrase, renderQuote } from "./label_elements.js";
import { PROGRESS_TEXT, getLabels, state } from "./state.js";

/** `submitEdit` is called with the edit of a clicked notice button. */
export function renderPair(submitEdit, keepScroll) {
  const { pair } = state;
  getElement("pair").hidden = !pair;
  getElement("empty-queue").hidden = Boolean(pair);
  if (!pair) return;
  const idSuffix = pair.id === `${pair.pairIndex + 1}` ? "" : ` · ${pair.id}`;
  getElement("pair-name").textContent = `Pair ${formatNumber(pair.pairIndex + 1)}${idSuffix}`;
  const peerText = pair.peerReviewers.length && `${pair.isSettlement ? "settles the dispute with" : "also reviewed by"} ${pair.peerReviewers.join(", ")}`;
  const statusParts = [PROGRESS_TEXT[pair.progress], pair.cause, pair.isEdited && "edited", peerText];
  getElement("pair-status").textContent = statusParts.filter(Boolean).join(" · ");
  getElement("pair-status").dataset.progress = pair.progress;
  ["source", "target"].forEach(renderSentence);
  getElement("notices").replaceChildren(...renderNotices(submitEdit));
  renderDiagram(keepScroll);
  const groups = pair.groups.map((group) => group.map(renderLabelRow));
  if (pair.droppedLabels.length) {
    groups.push([createElement("h2", {}, "Dropped source labels"), ...pair.droppedLabels.map(renderDroppedRow)]);
  }
  getElement("labels").replaceChildren(getElement("label-headings"), ...groups.map((rows) => createElement("div", { class: "group", role: "group" }, rows)));
}

function renderSentence(side, sideIndex) {
  const { text, tokenOffsets } = state.pair[side];
  const [codePoints, paragraph, nodes] = [[...text], getElement(`${side}-text`), []];
  let offset = 0;
  tokenOffsets.forEach(([start, end], token) => {
    nodes.push(createElement("span", { class: "separator" }, codePoints.slice(offset, start).join("")));
    nodes.push(createElement("span", { "data-token": token }, codePoints.slice(Math.max(start, offset), end).join("")));
    offset = Math.max(offset, end);
  });
  paragraph.replaceChildren(...nodes, codePoints.slice(offset).join(""));
  Object.assign(paragraph, { dir: getDirection(side), lang: session.run.languages[sideIndex] ?? "" });
  paragraph.dataset.side = side;
}

function renderNotices(submitEdit) {
  const { skipReason, sentenceLink, staleReviews, disputes, progress: currentProgress, source, target } = state.pair;
  const renderButton = (text, edit) => createElement("button", { onclick: ignoreRepeatedClicks(() => submitEdit(edit)) }, text);
  const renderStaleReview = ({ reviewer, reviewId, isPairRemoved, progress, sourceText, targetText, decisions }) => renderNotice(
    isPairRemoved ? `⚠ The pair that ${reviewer} reviewed at this position was removed.` : `⚠ This pair has changed since ${reviewer} reviewed it.`,
    reviewer === session.reviewer && [
      !isPairRemoved && renderButton("Apply the decisions to the new version", { type: "resolve_stale_review", review_id: reviewId, apply_decisions: true }),
      renderButton("Dismiss the decisions", { type: "resolve_stale_review", review_id: reviewId, apply_decisions: false }),
    ],
    [`It was ${progress} as `, renderQuote("target", targetText), sourceText !== source.text && [", translating ", renderQuote("source", sourceText)]],
    decisions);
  const renderDispute = ({ reviewer, conflictingReviewers, progress, targetText, decisions }) => renderNotice(
    conflictingReviewers.length ? `${reviewer} disagrees with ${conflictingReviewers.join(" and ")}.` : `${reviewer} has settled this pair. Exports have their version.`,
    conflictingReviewers.length && renderButton(`Settle as ${reviewer} decided`, { type: "settle_dispute", reviewer }),
    [`In their review, the pair is ${progress}`, targetText !== target.text && [" as ", renderQuote("target", targetText)], "."],
    decisions);
  const isInDispute = currentProgress !== "new" && disputes.some(({ conflictingReviewers }) => conflictingReviewers.length);
  const disputeNotices = disputes.map(renderDispute);
  if (isInDispute) disputeNotices[0].firstChild.append(renderButton("Settle as I decided", { type: "settle_dispute", reviewer: session.reviewer }));
  const unresolved = getLabels().filter((label) => label.status === "unresolved");
  return [
    (sentenceLink || skipReason) && renderNotice([sentenceLink, skipReason && `This pair was not aligned: ${skipReason}.`].filter(Boolean).join(" ")),
    unresolved.length && renderNotice(`⚠ To resolve before the pair can be accepted: ${unresolved.map((label) => label.name).join(", ")}.`),
    ...staleReviews.map(renderStaleReview),
    ...disputeNotices,
  ].filter(Boolean);
}

function renderNotice(title, buttons, details, decisions = []) {
  return createElement("div", { class: "notice" },
    createElement("div", { class: "bar" }, createElement("b", { class: "spacer" }, title), buttons),
    details && createElement("div", { class: "details" }, createElement("span", {}, details), decisions.map((text) => createElement("bdi", {}, text))));
}

function renderRow(label, status, side, note, statusContent) {
  return createElement("div", { class: "row", role: "option", "data-label-id": label.id, "data-state": status },
    renderLabelName(label), renderPhrase(side, label.text), createElement("span", { class: label.problems?.length ? "problem" : "muted" }, note),
    createElement("span", { class: "status" }, statusContent));
}

function renderLabelRow(label) {
  const problem = label.problems.length ? `⚠ ${label.problems[0]}` : null;
  const note = label.note ?? problem ?? label.description ?? (label.source && renderPhrase("source", label.source.text));
  const percent = label.provenance && getConfidencePercent(label.provenance);
  const meter = label.provenance && [`${percent}`, createElement("i", { class: "meter", style: `--percent:${percent}%` })];
  return renderRow(label, label.status, "target", note, label.status === "open" ? meter : `${label.symbol} ${label.status}`);
}

const renderDroppedRow = (label) =>
  renderRow(label, "unprojected", "source", `${label.predicateName ? `of ${label.predicateName}: ` : ""}${label.reason}`, "not projected");
