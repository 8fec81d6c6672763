export const PROGRESS_TEXT = { new: "", started: "◐ started", accepted: "✓ accepted", rejected: "✕ rejected" };

/** The displayed view and pair, and the selection within the pair. */
export const state = {
  view: "review",
  pair: null,
  /** The selected label's id: a path such as "0.2" for a target label, or the label id of a dropped source label. */
  labelId: null,
  /** The selected target tokens, as {anchor, focus}. */
  targetRange: null,
  sourceToken: null,
};

export const getLabels = () => state.pair?.groups.flat() ?? [];
export const getSelectedLabel = () => getLabels().find((label) => label.id === state.labelId);
export const getSelectedDroppedLabel = () => state.pair?.droppedLabels.find((label) => label.id === state.labelId);
export const getSelectedGroup = () => state.pair?.groups.find((group) => group.includes(getSelectedLabel())) ?? [];
export const getSelectedPath = () => state.labelId.split(".").map(Number);
export const isOpen = (label) => ["open", "rule", "group", "derived", "unresolved"].includes(label.status);

export function getSelectedTokens() {
  if (!state.targetRange) return [];
  const { anchor, focus } = state.targetRange;
  return Array.from({ length: Math.abs(focus - anchor) + 1 }, (_, offset) => Math.min(anchor, focus) + offset);
}

/** The server's offsets count code points, whereas a JavaScript string counts UTF-16 code units. */
export function getTokenText(side, firstToken, lastToken = firstToken) {
  const { text, tokenOffsets } = state.pair[side];
  return [...text].slice(tokenOffsets[firstToken][0], tokenOffsets[lastToken][1]).join("");
}
