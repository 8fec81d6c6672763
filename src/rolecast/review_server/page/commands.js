/** The command table, which defines the keyboard shortcuts, the buttons' behaviour and the help dialog. */

import { moveFocus } from "./action_queue.js";
import * as actions from "./actions.js";
import { session } from "./api.js";
import { toggleDiagram } from "./diagram.js";
import { getElement } from "./dom.js";
import * as lexicon from "./lexicon.js";
import * as navigation from "./navigation.js";
import { renderSelection } from "./selection.js";
import { getSelectedDroppedLabel, getSelectedLabel, state } from "./state.js";

const isAlwaysEnabled = () => true;
const isReviewView = () => state.view === "review";
const hasEntry = () => state.view === "lexicon" && lexicon.getSelectedLexiconGroup();
const hasLine = () => hasEntry() && lexicon.getSelectedLine();
const hasPair = () => isReviewView() && state.pair;
const hasLabel = () => hasPair() && getSelectedLabel();
const hasTokens = () => hasPair() && state.targetRange;
const hasSpans = () => hasLabel() && getSelectedLabel().tokens.length && (getSelectedLabel().isPredicate || session.run.scheme.hasSpans);
const hasHead = () => hasLabel() && (getSelectedLabel().isPredicate || session.run.scheme.hasHeads);
const focusFilter = (name) => moveFocus(getElement("filters").elements[name]);

function clearTokenSelection() {
  Object.assign(state, { targetRange: null, sourceToken: null });
  renderSelection();
}

/** Each row is [name, keys, description, isEnabled, execute]. */
const COMMANDS_BY_SECTION = {
  Pair: [
    ["acceptPair", ["Enter"], "Accept it with its current labels, and continue", hasPair, () => actions.finishPair({ type: "accept" })],
    ["rejectPair", ["X"], "Reject it", hasPair, actions.rejectPair],
    ["reopenPair", ["O"], "Revert its acceptance or rejection", hasPair, () => navigation.submitEdit({ type: "reopen" })],
    ["nextPair", ["n"], "Next in the queue", isReviewView, () => navigation.openAdjacentItem(1)],
    ["previousPair", ["p"], "Previous in the queue", isReviewView, () => navigation.openAdjacentItem(-1)],
    ["goToPair", ["G"], "Go to a pair by its number", isReviewView, navigation.goToPair],
    ["editTranslation", ["t"], "Edit the translation", hasPair, actions.editTranslation],
    ["focusNotice", ["b"], "Focus a notice's buttons", hasPair, () => moveFocus(getElement("notices").querySelector("button"))],
    ["focusSearch", ["/"], "Search", isReviewView, () => focusFilter("text")],
    ["focusQueue", ["q"], "Select a queue", isReviewView, () => focusFilter("name")],
    ["toggleRows", ["f"], "Show all predicates, or only the selected one", hasPair, () => document.body.classList.toggle("all-rows")],
    ["toggleDiagram", ["d"], "Draw a long pair on one line, or wrap it", hasPair, () => (toggleDiagram(), renderSelection())],
  ],
  "Selected label": [
    ["nextLabel", ["ArrowDown", "j"], "Next label", hasPair, () => navigation.selectAdjacentLabel(1)],
    ["previousLabel", ["ArrowUp", "k"], "Previous label", hasPair, () => navigation.selectAdjacentLabel(-1)],
    ["nextPredicate", ["J"], "Next predicate", hasPair, () => navigation.selectAdjacentGroup(1)],
    ["previousPredicate", ["K"], "Previous predicate", hasPair, () => navigation.selectAdjacentGroup(-1)],
    ["acceptLabel", ["a"], "Accept it", hasLabel, () => actions.decideLabel({ type: "accept" })],
    ["rejectLabel", ["x", "Delete"], "Reject or remove it", hasLabel, () => actions.decideLabel({ type: "reject" })],
    ...Object.keys(actions.REJECTION_CAUSES).map((cause, index) =>
      [`rejectLabel:${cause}`, [`${index + 1}`], `Reject it for: ${cause}`, hasLabel, () => actions.decideLabel({ type: "reject", cause })]),
    ["renameLabel", ["r"], "Change its role or sense", hasLabel, actions.renameLabel],
    ["markUnexpressed", ["0"], "Mark it as unexpressed",
      () => hasLabel() && !getSelectedLabel().isPredicate && session.run.scheme.inventory, actions.markUnexpressed],
    ["resetLabel", ["o"], "Reset it to the automatic label",
      () => hasLabel() && getSelectedLabel().isStored, actions.resetLabel],
  ],
  "Span boundaries": [
    ["extendSpanLeft", ["["], "Add a token on the left", hasSpans, () => actions.moveBoundary(-1, -1)],
    ["extendSpanRight", ["]"], "Add a token on the right", hasSpans, () => actions.moveBoundary(1, 1)],
    ["shrinkSpanLeft", ["{"], "Remove a token on the left", hasSpans, () => actions.moveBoundary(-1, 1)],
    ["shrinkSpanRight", ["}"], "Remove a token on the right", hasSpans, () => actions.moveBoundary(1, -1)],
  ],
  Tokens: [
    ["selectLeft", ["ArrowLeft"], "Select the token to the left", hasPair, () => navigation.selectAdjacentToken("target", -1)],
    ["selectRight", ["ArrowRight"], "Select the token to the right", hasPair, () => navigation.selectAdjacentToken("target", 1)],
    ["extendSelectionLeft", ["Shift+ArrowLeft"], "Extend the selection left", hasPair, () => navigation.selectAdjacentToken("target", -1, true)],
    ["extendSelectionRight", ["Shift+ArrowRight"], "Extend the selection right", hasPair, () => navigation.selectAdjacentToken("target", 1, true)],
    ["selectSourceLeft", [","], "Source token to the left", hasPair, () => navigation.selectAdjacentToken("source", -1)],
    ["selectSourceRight", ["."], "Source token to the right", hasPair, () => navigation.selectAdjacentToken("source", 1)],
    ["clearSelection", ["Escape"], "Clear the selection", hasPair, clearTokenSelection],
    ["moveLabel", ["m"], "Move the label to the selection",
      () => hasTokens() && (getSelectedLabel() || getSelectedDroppedLabel()), actions.moveLabel],
    ["setHead", ["h"], "Set the label's head",
      () => hasTokens() && hasHead(), () => actions.editSelectedLabel({ type: "set_head", token: state.targetRange.focus })],
    ["toggleTokens", ["c"], "Add them to the label, or remove them", () => hasTokens() && hasSpans(), actions.toggleTokens],
    ["addArgument", ["g"], "New argument", () => (session.run.scheme.inventory ? hasLabel() : hasTokens()), () => actions.addLabel(false)],
    ["addPredicate", ["v"], "New predicate", () => hasTokens() && session.run.scheme.inventory, () => actions.addLabel(true)],
    ["toggleLink", ["l"], "Add or remove the link between the two selected tokens", () => hasTokens() && state.sourceToken !== null,
      () => navigation.submitEdit({ type: "toggle_link", source: state.sourceToken, target: state.targetRange.focus })],
  ],
  Lexicon: [
    ["nextEntry", ["n"], "Next entry", hasEntry, () => lexicon.openAdjacentEntry(1)],
    ["previousEntry", ["p"], "Previous entry", hasEntry, () => lexicon.openAdjacentEntry(-1)],
    ["nextGroup", ["ArrowDown", "j"], "Next sense or pattern", hasEntry, () => lexicon.selectAdjacentLexiconGroup(1)],
    ["previousGroup", ["ArrowUp", "k"], "Previous sense or pattern", hasEntry, () => lexicon.selectAdjacentLexiconGroup(-1)],
    ["nextSense", ["J"], "Next sense", hasEntry, () => lexicon.selectAdjacentLexiconGroup(1, true)],
    ["previousSense", ["K"], "Previous sense", hasEntry, () => lexicon.selectAdjacentLexiconGroup(-1, true)],
    ["acceptGroup", ["a"], "Accept the whole group", hasEntry, lexicon.acceptGroup],
    ["rejectGroup", ["x"], "Remove its predicates, or a pattern's arguments", hasEntry, () => lexicon.decideGroup({ is_rejected: true })],
    ["changeGroupSense", ["r"], "Change its sense", hasEntry, lexicon.changeGroupSense],
    ["changeGroupRoles", ["c"], "Change a pattern's roles", () => hasEntry()?.key?.pattern, lexicon.changeGroupRoles],
    ["resetGroup", ["o"], "Remove its decision", () => hasEntry()?.decision, () => lexicon.decideGroup(null)],
    ["nextLine", ["ArrowRight"], "Next concordance line", hasEntry, () => lexicon.selectAdjacentLine(1)],
    ["previousLine", ["ArrowLeft"], "Previous concordance line", hasEntry, () => lexicon.selectAdjacentLine(-1)],
    ["toggleException", ["e"], "Make the line an exception, or include it", hasLine, () => lexicon.toggleException(lexicon.getSelectedLine())],
    ["openLine", ["Enter"], "Open the line's pair", hasLine, () => lexicon.openLine(lexicon.getSelectedLine())],
    ["focusEntrySearch", ["/"], "Find a lemma", () => state.view === "lexicon", () => moveFocus(getElement("entry-search"))],
  ],
  Page: [
    ["undoEdit", ["u", "Ctrl+z"], "Undo", () => hasPair() || hasEntry(), () => actions.stepHistory("undo")],
    ["redoEdit", ["U", "Ctrl+Z", "Ctrl+y"], "Redo", () => hasPair() || hasEntry(), () => actions.stepHistory("redo")],
    ["showReview", ["V"], "Review", isAlwaysEnabled, () => navigation.showView("review")],
    ["showLexicon", ["L"], "Lexicon", isAlwaysEnabled, () => navigation.showView("lexicon")],
    ["showRules", ["R"], "Rules", isAlwaysEnabled, () => navigation.showView("rules")],
    ["showSummary", ["S"], "Summary", isAlwaysEnabled, () => navigation.showView("summary")],
    ["exportCorpus", ["E"], "Export", isAlwaysEnabled, actions.exportCorpus],
    ["changeReviewer", ["W"], "Change the reviewer", isAlwaysEnabled, actions.changeReviewer],
    ["showHelp", ["?"], "Keyboard shortcuts", isAlwaysEnabled, () => moveFocus(getElement("help"))],
  ],
};

/** A key means different commands in different views. */
const VIEW_BY_SECTION = { Lexicon: "lexicon", Page: "any" };

export const COMMANDS = Object.entries(COMMANDS_BY_SECTION).flatMap(([section, rows]) =>
  rows.map(([name, keys, description, isEnabled, execute]) => ({ section, view: VIEW_BY_SECTION[section] ?? "review", name, keys, description, isEnabled, execute })));
export const getCommand = (name) => COMMANDS.find((command) => command.name === name);
