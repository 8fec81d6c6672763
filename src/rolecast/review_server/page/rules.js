/** The view of the rules learned from corrections, with their evidence and the number of labels that each changes. */

import { fetchJson } from "./api.js";
import { createElement, formatCount, formatNumber, getElement, showToast } from "./dom.js";
import { state } from "./state.js";

const MAX_EXAMPLES = 8;
const MIN_SAMPLE_SIZE = 100;
/** The entries that are displayed. Counting stops when they are replaced. */
let displayedEntries = [];

const isCounted = ({ scan }) => scan.scannedCount === scan.candidateCount;

function formatTotal(entry) {
  const { changeCount, scannedCount, candidateCount } = entry.scan;
  if (isCounted(entry)) return formatCount(changeCount, "label");
  if (!changeCount) return "counting…";
  return `about ${formatNumber(Number(((changeCount * candidateCount) / scannedCount).toPrecision(2)))} labels…`;
}

/** Every rule first gets an estimate from a sample. Then each is counted to the end, the opened ones first. */
async function countChanges(entries) {
  while (entries === displayedEntries && state.view === "rules") {
    const pending = entries.filter((entry) => !isCounted(entry));
    const entry = pending.find(({ details }) => details.open) ?? pending.find(({ scan }) => scan.scannedCount < MIN_SAMPLE_SIZE) ?? pending[0];
    if (!entry) return;
    const { scan } = entry;
    const page = await fetchJson("rules/changes", { offset: scan.scannedCount }, entry.rule);
    const hadExamples = scan.changes.length >= MAX_EXAMPLES;
    Object.assign(scan, page, { changeCount: scan.changeCount + page.changeCount, changes: [...scan.changes, ...page.changes].slice(0, MAX_EXAMPLES) });
    entry.total.textContent = formatTotal(entry);
    if (!hadExamples) entry.renderChanges();
  }
}

/** `openPair` is called with the pair index of a clicked example. */
export async function renderRules(openPair) {
  let entries = await fetchJson("rules");
  while (!entries) entries = await fetchJson("rules", { resume: true }); // The server learns in short steps.
  displayedEntries = entries;
  const showError = (error) => showToast(error.message);

  async function setRulesEnabled(changedEntries, enabled) {
    const enabledRules = await fetchJson("rules", {}, { rules: changedEntries.map((entry) => entry.rule), enabled }).catch(showError);
    const enabledKeys = new Set(enabledRules?.map((rule) => JSON.stringify(rule)));
    for (const entry of enabledRules ? entries : []) entry.enabled = enabledKeys.has(JSON.stringify(entry.rule));
    updateCheckboxes();
  }

  function updateCheckboxes() {
    getElement("rule-list").querySelectorAll("input").forEach((checkbox, index) => {
      checkbox.checked = entries[index].enabled;
      checkbox.nextSibling.textContent = entries[index].enabled ? "on" : "off";
    });
    const enabledCount = entries.filter((entry) => entry.enabled).length;
    getElement("rules-status").textContent = entries.length
      ? `${formatNumber(enabledCount)} of ${formatCount(entries.length, "rule")} enabled. A rule changes only undecided labels, here and in exports.`
      : "There are no rules yet. They appear when your corrections show a pattern.";
    getElement("rule-headings").hidden = !entries.length;
  }

  function renderExamples(title, examples) {
    return [createElement("h3", {}, title), ...examples.map((example) =>
      createElement("button", { class: "example", onclick: () => openPair(example.pairIndex) },
        createElement("span", {}, createElement("bdi", {}, example.before), " → ", createElement("bdi", {}, example.after)),
        createElement("span", { class: "muted", dir: "auto" }, example.text)))];
  }

  function renderRule(entry) {
    const [changes, evidence] = [createElement("div"), createElement("div")];
    async function loadEvidence() {
      const { supportingExamples, counterexamples } = await fetchJson("rules/evidence", {}, entry.rule);
      evidence.replaceChildren(
        ...renderExamples(`Corrections that support it: ${formatNumber(entry.supportCount)}`, supportingExamples),
        ...renderExamples(`Decided labels that it would get wrong: ${formatNumber(entry.counterexampleCount)}`, counterexamples));
    }
    entry.scan = { changeCount: 0, scannedCount: 0, candidateCount: null, changes: [] };
    entry.renderChanges = () => changes.replaceChildren(...renderExamples("A random sample of its changes", entry.scan.changes));
    entry.total = createElement("small", { class: "total" }, formatTotal(entry));
    entry.details = createElement("details", { ontoggle: () => entry.details.open && loadEvidence().catch(showError) },
      createElement("summary", {}, createElement("span", {}, entry.description),
        createElement("small", {}, `${formatNumber(entry.supportCount)} for`),
        createElement("small", { class: "muted" }, `${formatNumber(entry.counterexampleCount)} against`), entry.total),
      changes, evidence);
    const checkbox = createElement("input", { type: "checkbox", "aria-label": entry.description, onchange: () => setRulesEnabled([entry], checkbox.checked) });
    return createElement("div", { class: "rule" }, createElement("label", {}, checkbox, createElement("span")), entry.details);
  }

  getElement("rule-list").replaceChildren(...entries.map(renderRule));
  getElement("enable-all").onclick = () => setRulesEnabled(entries.filter((entry) => !entry.enabled), true);
  getElement("disable-all").onclick = () => setRulesEnabled(entries.filter((entry) => entry.enabled), false);
  updateCheckboxes();
  countChanges(entries).catch(showError);
}
