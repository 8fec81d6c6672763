/** The pair's diagram: on one line with its links if that fits the window, or else as two wrapped sentences. */

import { session } from "./api.js";
import { createElement, getElement } from "./dom.js";
import { getDirection, renderLabelName } from "./label_elements.js";
import { getSelectedDroppedLabel, getSelectedGroup, getSelectedLabel, state } from "./state.js";

const MIN_ZOOM = 0.8;
/** `isForced` shows the one-line diagram even if it has to scroll. `groupKey` identifies the labels that are drawn wrapped. */
const layout = { isForced: false, isWrapped: false, groupKey: null };

const getCanvas = () => getElement("drawing").querySelector(".rc-canvas");

export function toggleDiagram() {
  layout.isForced = !layout.isForced;
  renderDiagram(false);
}

export function renderDiagram(keepScroll) {
  const scrollPositions = [...getElement("drawing").querySelectorAll(".rc-canvas, .wrapped-side")].map((pane) => [pane.scrollLeft, pane.scrollTop]);
  getElement("pair").classList.remove("wrapped");
  getElement("drawing").innerHTML = state.pair.drawing; // The server has escaped the corpus text.
  const { clientWidth, scrollWidth, children } = getCanvas();
  const zoom = scrollWidth > clientWidth ? (clientWidth - 28) / (scrollWidth - 24) : 1;
  Object.assign(layout, { isWrapped: zoom < MIN_ZOOM && !layout.isForced, groupKey: null });
  getElement("pair").classList.toggle("wrapped", layout.isWrapped);
  if (layout.isWrapped) {
    getElement("drawing").replaceChildren(...["source", "target"].flatMap((side, index) => [
      createElement("span", { class: "language" }, session.run.languages[index]),
      createElement("div", { class: "wrapped-side", "data-side": side, dir: getDirection(side), lang: session.run.languages[index] }),
    ]));
    updateDiagram();
  } else {
    for (const child of children) child.style.zoom = Math.max(zoom, MIN_ZOOM);
  }
  const panes = keepScroll ? getElement("drawing").querySelectorAll(".rc-canvas, .wrapped-side") : [];
  panes.forEach((pane, index) => pane.scrollTo(...(scrollPositions[index] ?? [0, 0])));
}

/** The wrapped sentences show the labels of one predicate, so they follow the selection. */
export function updateDiagram() {
  const targetGroup = getSelectedGroup();
  const sourceIds = [getSelectedDroppedLabel(), getSelectedLabel()?.source, ...targetGroup.map((label) => label.source)].map((label) => label?.id);
  const sourceGroup = state.pair.sourceGroups.find((group) => group.some((label) => sourceIds.includes(label.id))) ?? [];
  const groupKey = `${sourceGroup[0]?.id} ${targetGroup[0]?.id}`;
  if (!layout.isWrapped || groupKey === layout.groupKey) return;
  layout.groupKey = groupKey;
  for (const [side, group, groups] of [["source", sourceGroup, state.pair.sourceGroups], ["target", targetGroup, state.pair.groups]]) {
    const predicateTokens = groups.flatMap(([label]) => (label.isPredicate ? label.tokens : []));
    getElement("drawing").querySelector(`[data-side="${side}"]`).replaceChildren(...renderCells(state.pair[side], group, predicateTokens));
  }
}

/** Return a cell for each token of `sentence`, in reading order, with a segment of each of `labels` that covers it. */
function renderCells({ words, tokenColumns, tokenOffsets, isRightToLeft }, labels, predicateTokens) {
  const order = [...words.keys()].sort((first, second) => (tokenColumns[first] - tokenColumns[second]) * (isRightToLeft ? -1 : 1));
  const lanes = [];
  for (const label of labels.toSorted((first, second) => second.isPredicate - first.isPredicate || second.tokens.length - first.tokens.length)) {
    const lane = lanes.find((labelByToken) => !label.tokens.some((token) => labelByToken.has(token))) ?? lanes[lanes.push(new Map()) - 1];
    for (const token of label.tokens) lane.set(token, label);
  }
  return order.map((token, index) => {
    const segments = lanes.slice(0, lanes.findLastIndex((lane) => lane.has(token)) + 1).map((lane) => {
      const label = lane.get(token);
      return label ? renderSegment(label, token, lane.get(order[index - 1]) !== label, lane.get(order[index + 1]) !== label) : createElement("span", { class: "segment" });
    });
    const isJoined = tokenOffsets[token + 1]?.[0] === tokenOffsets[token][1];
    const className = `rc-word${predicateTokens.includes(token) ? " has-predicate" : ""}${isJoined ? " joined" : ""}`;
    return createElement("div", { class: "cell" }, createElement("span", { class: className, "data-token": token }, words[token]), segments);
  });
}

function renderSegment(label, token, isStart, isEnd) {
  const segment = renderLabelName({ ...label, name: "" }, `segment${isStart ? " start" : ""}${isEnd ? " end" : ""}`);
  const symbol = label.isDropped ? "✕" : label.symbol;
  if (isStart) segment.append(symbol ? `${symbol} ` : "", createElement("bdi", {}, label.name));
  if (label.head === token && label.tokens.length > 1) segment.append(isStart ? " ●" : "●");
  Object.assign(segment.dataset, { labelId: label.id }, label.status && { state: label.status }, label.isDropped && { dropped: "" });
  return segment;
}

/** Scroll each pane the minimum distance that shows the selection and, if they fit, its label and its predicate. */
export function scrollSelectionIntoView() {
  const selectors = [".predicate", ".rc-label.current", '[data-side="target"] .rc-label.current', ".partner", ".selected"];
  const getScrollOffset = (start, end, margin) => (start < margin ? start - margin : Math.max(0, Math.min(end + margin, start - margin)));
  for (const element of selectors.flatMap((selector) => [...getElement("drawing").querySelectorAll(selector)].reverse())) {
    const pane = element.closest(".rc-canvas, .wrapped-side");
    const [bounds, viewport] = [(element.closest(".cell") ?? element).getBoundingClientRect(), pane.getBoundingClientRect()];
    pane.scrollBy(
      getScrollOffset(bounds.left - viewport.left, bounds.right - viewport.right, 80),
      getScrollOffset(bounds.top - viewport.top, bounds.bottom - viewport.bottom, 6));
  }
}
