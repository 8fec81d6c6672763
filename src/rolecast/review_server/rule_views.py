"""The JSON representation of rules for the review page: their descriptions, evidence and previews."""

import time
from collections.abc import Iterator

import numpy as np

from rolecast.annotations.descriptions import format_label
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.rules import Rule, RuleSet, TrainingExample
from rolecast.annotations.rules.actions import RuleAction
from rolecast.annotations.sentence_review import ReviewStatus, iter_decisions
from rolecast.model.normalization import restore_cedillas
from rolecast.review_server.filters import match_rule_candidates
from rolecast.review_server.pair_view import JsonObject
from rolecast.review_server.queues import SCAN_SECONDS
from rolecast.review_server.session import ReviewSession

_MAX_EXAMPLES = 8


def serialize_rules(session: ReviewSession, *, resume: bool = False) -> list[JsonObject] | None:
    """Return the rules that the decisions in ``session`` suggest and any enabled ones, best supported first.

    Returns None if learning is unfinished after ``SCAN_SECONDS``. A further call with ``resume`` continues it.
    """
    if not session.rule_learning.advance_learning(SCAN_SECONDS, resume=resume):
        return None
    learner, enabled_rules = session.rule_learning.get_last_learner(), set(session.enabled_rule_set.rules)
    views: list[JsonObject] = []
    for rule in dict.fromkeys((*learner.learn_rules(), *session.enabled_rule_set.rules)):
        evidence = learner.collect_evidence(rule)
        examples = evidence.supporting_examples[:1]
        text = "".join(session.index.read_pair(example.pair_index).target.text for example in examples)
        views.append(
            {
                "rule": rule,
                "description": restore_cedillas(str(rule), text),
                "enabled": rule in enabled_rules,
                "supportCount": len(evidence.supporting_examples),
                "counterexampleCount": len(evidence.counterexamples),
            }
        )
    return sorted(views, key=lambda view: (view["counterexampleCount"] - view["supportCount"], view["description"]))


def serialize_rule_evidence(session: ReviewSession, rule: Rule) -> JsonObject:
    """Return examples of the corrections in ``session`` that support ``rule``, and of the decisions against it."""
    supporting, counterexamples = session.rule_learning.get_last_learner().collect_evidence(rule)
    return {
        "supportingExamples": [_serialize_example(session, rule, example) for example in supporting[:_MAX_EXAMPLES]],
        "counterexamples": [_serialize_example(session, rule, example) for example in counterexamples[:_MAX_EXAMPLES]],
    }


def scan_rule_changes(session: ReviewSession, rule: Rule, offset: int) -> JsonObject:
    """Count the labels of ``session`` that ``rule`` changes, in the candidate pairs from ``offset`` on.

    A scan stops after ``SCAN_SECONDS``, and returns the offset to continue from. The sum over all offsets is exact. The
    candidates are in random order, so a partial sum is an unbiased sample.
    """
    table, revision_index = session.index.labels, session.revision_index
    is_candidate = np.zeros(session.index.pair_count, bool)
    is_candidate[table["pair_index"][match_rule_candidates(table, [rule])]] = True
    for pair_index in revision_index.reviewed_pair_indices:  # An edited pair has labels that the table lacks.
        is_candidate[pair_index] |= any(review.edited_pair for review in revision_index.get_reviews(pair_index))
    candidates = table["audit_order"][is_candidate[table["audit_order"]]]
    # An exception has no effect alone, so it is counted as the changes by the action's other rules that it prevents.
    learned_rules = session.rule_learning.get_last_learner().learn_rules() if rule.result is None else []
    base_rules = [learned for learned in learned_rules if learned.action is rule.action and learned != rule]
    without_rule, with_rule = RuleSet(base_rules, session.scheme), RuleSet([*base_rules, rule], session.scheme)
    changes, deadline = list[JsonObject](), time.monotonic() + SCAN_SECONDS
    for pair_index in map(int, candidates[offset:]):
        applied = list(_serialize_changes(pair_index, session.build_overlay(pair_index, rules=with_rule)))
        if rule.result is None:
            prevented = _serialize_changes(pair_index, session.build_overlay(pair_index, rules=without_rule))
            applied = [
                change | {"after": f"unchanged, instead of: {change['after']}"}
                for change in prevented
                if change not in applied
            ]
        changes, offset = changes + applied, offset + 1
        if time.monotonic() > deadline:
            break
    counts = {"changeCount": len(changes), "scannedCount": offset, "candidateCount": len(candidates)}
    return counts | {"changes": changes[:_MAX_EXAMPLES]}


def _serialize_changes(pair_index: int, overlay: PairOverlay) -> Iterator[JsonObject]:
    sentence = overlay.pair.target
    for _, decision in iter_decisions(overlay.decisions):
        if decision.rules:
            before = format_label(sentence, decision.proposed) if decision.proposed else "no label"
            after = "dropped" if decision.status is ReviewStatus.DROPPED else format_label(sentence, decision.label)
            yield {"pairIndex": pair_index, "text": sentence.text, "before": before, "after": after}


def _serialize_example(session: ReviewSession, rule: Rule, example: TrainingExample) -> JsonObject:
    sentence = session.build_merged_overlay(example.pair_index).pair.target
    predicted, expected = example.predicted, example.expected
    before, after = format_label(sentence, predicted), format_label(sentence, expected) if expected else "rejected"
    if rule.action is RuleAction.ADD:
        before, after = f"no label on “{sentence.words[predicted.tokens[0]]}”", after if expected else "accepted"
    after = "accepted" if predicted == expected else after
    return {"pairIndex": example.pair_index, "text": sentence.text, "before": before, "after": after}
