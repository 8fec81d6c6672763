/** The concordance lines of the selected lexicon group. Each has a checkbox, which is cleared for an exception. */

import { createElement } from "./dom.js";
import { renderLabelName } from "./label_elements.js";

const STATUS_TEXT = { accepted: "✓", corrected: "✎", rejected: "✕", dropped: "✕", group: "≡", rule: "§" };

function renderSegment({ text, name, isPredicate, hue }) {
  if (name === undefined) return text;
  if (isPredicate) return createElement("b", {}, text);
  return createElement("span", { class: "argument", style: `--hue:${hue ?? 260};--chroma:${hue === null ? 0 : 1}` },
    text, renderLabelName({ name, isPredicate, hue }, "tag"));
}

const renderSentence = ({ segments, isRightToLeft }, className) =>
  createElement("p", { class: className, dir: isRightToLeft ? "rtl" : "ltr" }, segments.map(renderSegment));

/** `toggleException` and `openLine` are called with `line`. */
export function renderLine(line, isException, toggleException, openLine) {
  const checkbox = createElement("input", { type: "checkbox", "aria-label": "Include this instance", onchange: () => toggleException(line) });
  checkbox.checked = !isException;
  return createElement("div", { class: `line${isException ? " exception" : ""}`, "data-state": line.status },
    checkbox,
    createElement("div", {}, renderSentence(line.target, "target"), renderSentence(line.source, "muted")),
    createElement("div", { class: "line-status" },
      createElement("span", { class: "sense", title: line.status }, `${STATUS_TEXT[line.status] ?? ""} `, createElement("bdi", {}, line.sense)),
      createElement("button", { class: "borderless", onclick: () => openLine(line) }, `Pair ${(line.pairIndex + 1).toLocaleString("en")}`)));
}
