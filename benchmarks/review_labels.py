"""The gain from the label queue and from lexicon entries, with gold labels standing in for a reviewer."""

from collections import Counter, defaultdict
from collections.abc import Container

import numpy as np
from common import print_table

from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.overlay import build_reviewed_sentence
from rolecast.model import Sentence, is_core_role, normalize_role
from rolecast.review_server.group_edits import submit_group_decision
from rolecast.review_server.label_table import PREDICATE_INDEX
from rolecast.review_server.lexicon_views import ENTRY_PAGE_SIZE, list_entries
from rolecast.review_server.session import ReviewSession
from rolecast.syntax import find_content_head

NO_ROLESET = "dummy"
DECISION_COUNT = 100


def judge_labels(session: ReviewSession, gold: list[Sentence], is_complete: bool) -> dict[int, bool]:
    """Return whether each row of the session's label table that ``gold`` can judge is wrong.

    An argument is right if the gold has its role on the same content word, whichever word heads the phrase. Unless the
    gold ``is_complete``, only its own predicates and their numbered roles are judged. No unexpressed argument is.
    """
    table, is_wrong = session.index.labels, {}
    for pair_index, gold_sentence in enumerate(gold):
        sentence = session.index.read_pair(pair_index).target
        tree = sentence if sentence.heads else gold_sentence
        gold_by_anchor = {proposition.anchor: proposition for proposition in gold_sentence.propositions}
        for row in table.get_pair_rows(pair_index):
            proposition = sentence.propositions[table["proposition_index"][row]]
            expected, anchor = gold_by_anchor.get(proposition.anchor), proposition.anchor
            if (expected is None and not is_complete) or (expected and expected.sense == NO_ROLESET):
                continue
            if table["argument_index"][row] == PREDICATE_INDEX:
                is_wrong[row] = expected is None or expected.sense != proposition.sense
                continue
            argument = proposition.arguments[table["argument_index"][row]]
            if argument.expressed and (is_complete or (is_core_role(argument.role) and argument.role[1] != "-")):
                gold_arguments = {
                    (normalize_role(gold_argument.role), find_content_head(tree, gold_argument.head, anchor))
                    for gold_argument in (expected.arguments if expected else ())
                }
                head = find_content_head(tree, argument.head, anchor)
                is_wrong[row] = (normalize_role(argument.role), head) not in gold_arguments
    return is_wrong


def print_label_queue_gain(session: ReviewSession, is_wrong: dict[int, bool]) -> None:
    """Print the share of the errors in the first fifth of the judged labels, for the queue and for simpler orders."""
    table, rows = session.index.labels, []
    orders = {
        "Label queue": table["label_order"],
        "By confidence alone": np.argsort(table["confidence"], kind="stable"),
        "Pair queue": [row for pair_index in table["pair_order"] for row in table.get_pair_rows(pair_index)],
        "Errors first": sorted(is_wrong, key=is_wrong.get, reverse=True),
    }
    for name, order in orders.items():
        outcomes = [is_wrong[row] for row in order if row in is_wrong]
        first_fifth = outcomes[: len(outcomes) // 5]
        lift = np.mean(first_fifth) / np.mean(outcomes)
        rows.append([name, 100 * float(np.mean(first_fifth)), 100 * sum(first_fifth) / sum(outcomes), f"{lift:.2f}"])
    print(f"{len(is_wrong):,} labels judged, of which {sum(is_wrong.values()):,} are wrong.")
    print_table(["First fifth of the labels", "Wrong, %", "Share of the errors, %", "Lift"], rows)


def count_sense_errors(session: ReviewSession, gold: list[Sentence], pair_indices: Container[int]) -> int:
    """Return how many exported predicates of the pairs at ``pair_indices`` have another sense in ``gold``."""
    error_count = 0
    for pair_index in filter(pair_indices.__contains__, range(len(gold))):
        senses = {proposition.anchor: proposition.sense for proposition in gold[pair_index].propositions}
        for proposition in build_reviewed_sentence(session.build_overlay(pair_index)).propositions:
            error_count += senses.get(proposition.anchor, NO_ROLESET) not in (NO_ROLESET, proposition.sense)
    return error_count


def collect_gold_senses(session: ReviewSession, gold: list[Sentence], pair_indices: range) -> dict[int, str]:
    """Return the sense in ``gold`` of each predicate row of the pairs at ``pair_indices`` that has one."""
    table, senses = session.index.labels, {}
    for pair_index in pair_indices:
        propositions = session.index.read_pair(pair_index).target.propositions
        gold_senses = {proposition.anchor: proposition.sense for proposition in gold[pair_index].propositions}
        for row in filter(table.is_predicate.__getitem__, table.get_pair_rows(pair_index)):
            sense = gold_senses.get(propositions[table["proposition_index"][row]].anchor, NO_ROLESET)
            senses |= {} if sense == NO_ROLESET else {row: sense}
    return senses


def decide_entries(session: ReviewSession, gold_senses: dict[int, str]) -> None:
    """Give each of the first entries that has rows in ``gold_senses`` the sense that most of them have."""
    table, sense_counts = session.index.labels, defaultdict(Counter)
    for row, sense in gold_senses.items():
        sense_counts[table.vocabularies["lemma"][table["lemma"][row]]][sense] += 1
    pages = (
        list_entries(session, offset=offset) for offset in range(0, len(table.vocabularies["lemma"]), ENTRY_PAGE_SIZE)
    )
    lemmas = [entry["lemma"] for page in pages for entry in page["entries"] if entry["lemma"] in sense_counts]
    for lemma in lemmas[:DECISION_COUNT]:
        [(sense, _)] = sense_counts[lemma].most_common(1)
        submit_group_decision(session, GroupKey(lemma), GroupDecision(GroupKey(lemma), sense=sense), None, "gold")


def measure_entry_gain(session: ReviewSession, gold: list[Sentence], replayed: range) -> list[object]:
    """Return a table row: the sense errors that entries and single labels remove, in and outside ``replayed``."""
    table, gold_senses = session.index.labels, collect_gold_senses(session, gold, replayed)
    parts = replayed, set(range(len(gold))).difference(replayed)
    before = [count_sense_errors(session, gold, part) for part in parts]
    queued_rows = [row for row in table["label_order"].tolist() if row in gold_senses][:DECISION_COUNT]
    single_count = sum(table.vocabularies["sense"][table["sense"][row]] != gold_senses[row] for row in queued_rows)
    decide_entries(session, gold_senses)
    removed = [count - count_sense_errors(session, gold, part) for count, part in zip(before, parts, strict=True)]
    return [f"{removed[0]} of {before[0]}", f"{removed[1]} of {before[1]}", single_count]
