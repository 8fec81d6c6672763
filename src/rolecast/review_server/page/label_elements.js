/** The elements for label names and phrases that several views share. */

import { createElement } from "./dom.js";
import { state } from "./state.js";

export const getDirection = (side) => (state.pair[side].isRightToLeft ? "rtl" : "ltr");
/** A phrase has the text direction of its sentence, even if it starts with a name in another script. */
export const renderPhrase = (side, text) => createElement("bdi", { dir: getDirection(side) }, text);
export const renderQuote = (side, text) => createElement("span", {}, "“", renderPhrase(side, text), "”");
export const getConfidencePercent = (provenance) => Math.round(100 * provenance.confidence);

export function renderLabelName({ name, isPredicate, hue }, className = "name") {
  const kind = isPredicate ? "rc-predicate" : hue === null ? "rc-neutral" : "";
  return createElement("span", { class: `${className} rc-label ${kind}`, style: `--hue:${hue ?? 260}` }, name);
}
