/** This tab's undo and redo stacks. An entry has a pair's version and queue position, or a group's key, before and after. */

export const stacks = JSON.parse(sessionStorage.getItem("stacks")) ?? { undo: [], redo: [] };
addEventListener("pagehide", () => sessionStorage.setItem("stacks", JSON.stringify({ undo: stacks.undo.slice(-200), redo: stacks.redo })));

export function recordEdit(entry) {
  stacks.undo.push(entry);
  stacks.redo.length = 0;
}

export function updatePairVersion({ pairIndex, version }) {
  for (const entry of [...stacks.undo, ...stacks.redo]) if (entry.pairIndex === pairIndex) entry.version = version;
}
