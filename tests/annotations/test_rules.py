import pytest
from msgspec.structs import replace
from reviewed_runs import format_labels
from toy import build_proposition, build_sentence

from rolecast.annotations.edits import Accept, Add, LabelScheme, Reject, Rename, SetHead, SetTokens, apply_label_edit
from rolecast.annotations.overlay import build_reviewed_sentence, overlay_review
from rolecast.annotations.rules import RuleLearner, RuleSet
from rolecast.annotations.sentence_review import SentenceReview
from rolecast.model import Link, Pair
from rolecast.projection import project

HEADS, SPANS = (
    LabelScheme("propbank", has_heads=True, has_spans=False),
    LabelScheme("propbank", has_heads=False, has_spans=True),
)
TREE = "PROPN:1:nsubj VERB:-1:root ADP:3:case NOUN:1:obl ADV:1:advmod"


def build_overlay(noun, scheme, edits=(), verb="pense"):
    roles = {"ARG0": 0, "ARGM-LOC": 3} if scheme.has_heads else {"ARG0": (0, 1), "ARGM-LOC": (3, 4)}
    source = build_sentence(f"Ion thinks of {noun} often", build_proposition(1, "think.01", **roles))
    target = build_sentence(f"Ion {verb} à {noun} souvent", tree=TREE)
    projected = project(Pair(source, target, tuple(Link(token, token) for token in range(5))), "direct")
    review = SentenceReview.create_empty("ana", projected)
    for edit in edits:
        review = apply_label_edit(review, overlay_review(projected, review, "propbank"), edit, scheme)
    return overlay_review(projected, review, "propbank")


def build_learner(scheme, *edits, extra_overlays=()) -> RuleLearner:
    overlays = [build_overlay(noun, scheme, [*edits, Accept()]) for noun in ("Rome", "Paris", "Lyon")]
    return RuleLearner(dict(enumerate([*overlays, *extra_overlays])))


@pytest.mark.parametrize(
    ("scheme", "edits", "description", "expected"),
    [
        (HEADS, [Rename((0,), "miss.01")], "Change the sense to miss.01", "miss.01 pense|ARG0 Ion|ARGM-LOC Nice"),
        (HEADS, [Rename((0, 1), "ARG1")], "Change the role to ARG1", "think.01 pense|ARG0 Ion|ARG1 Nice"),
        (HEADS, [Reject((0, 1)), Add("ARG1", (3,), 0)], "Change the role to ARG1", "think.01 pense|ARG0 Ion|ARG1 Nice"),
        (HEADS, [SetHead((0, 1), 2)], "head to its “case” dependent", "think.01 pense|ARG0 Ion|ARGM-LOC à"),
        (SPANS, [SetTokens((0, 1), (2, 3))], "over the word before it", "think.01 pense|ARG0 Ion|ARGM-LOC à Nice"),
        (HEADS, [Reject((0, 1))], "Drop an argument", "think.01 pense|ARG0 Ion"),
        (HEADS, [Reject((0,))], "Drop a predicate", ""),
        (HEADS, [Add("ARGM-TMP", (4,), 0)], "Add ARGM-TMP", "think.01 pense|ARG0 Ion|ARGM-LOC Nice|ARGM-TMP souvent"),
    ],
)
def test_repeated_correction_yields_one_rule_that_skips_decided_labels(scheme, edits, description, expected):
    learner = build_learner(scheme, *edits)
    [rule] = learner.learn_rules()
    assert description in str(rule)
    assert [len(examples) for examples in learner.collect_evidence(rule)] == [3, 0]
    rule_set = RuleSet([rule], scheme)
    assert (
        "|".join(format_labels(build_reviewed_sentence(rule_set.apply_rules(build_overlay("Nice", scheme)))))
        == expected
    )
    for decided_edits in ([Accept()], [Accept((0, 1)), Add("ARG2", (4,), 0)]):
        overlay = build_overlay("Nice", scheme, decided_edits)
        assert rule_set.apply_rules(overlay) == overlay


def test_counterexamples_are_counted_and_can_suppress_a_rule():
    accepted = build_overlay("Nice", HEADS, [Accept()])
    learner = build_learner(HEADS, Rename((0, 1), "ARG1"), extra_overlays=[accepted])
    [rule] = learner.learn_rules()
    assert str(rule) == (
        "Change the role to ARG1 where the role is ARGM-LOC, the predicate is “pense”, the word is the obl of the"
        " predicate, its preposition or conjunction is “à” and the predicate is active."
    )
    assert [example.pair_index for example in learner.collect_evidence(rule).counterexamples] == [3]
    assert build_learner(HEADS, Rename((0, 1), "ARG1"), extra_overlays=[accepted] * 3).learn_rules() == []


@pytest.mark.parametrize(("verbs", "is_general"), [("pense songe", False), ("pense songe rêve", True)])
def test_rule_for_every_verb_needs_corrections_of_three(verbs, is_general):
    overlays = [build_overlay("Rome", HEADS, [Rename((0, 0), "ARG1")], verb) for verb in verbs.split() * 2]
    rules = RuleLearner(dict(enumerate(overlays))).learn_rules()
    changed = RuleSet(rules, HEADS).apply_rules(build_overlay("Rome", HEADS, verb="va"))
    assert rules
    assert (changed.decisions[0].arguments[0].label.name == "ARG1") == is_general


def test_acceptances_and_rejected_pairs_yield_no_rules():
    assert (
        build_learner(HEADS, extra_overlays=[build_overlay("Nice", HEADS, [Reject((0,)), Reject()])] * 9).learn_rules()
        == []
    )


def test_more_specific_rule_takes_precedence_and_its_labels_are_not_validated():
    [general] = build_learner(HEADS, Rename((0, 1), "ARG1")).learn_rules()
    specific = replace(general, features=("role", "word"), values=("ARGM-LOC", "nice"), result="ARG2")
    overlay = RuleSet([specific, general], HEADS).apply_rules(build_overlay("Nice", HEADS))
    changed = build_reviewed_sentence(overlay).propositions[0].arguments[1]
    assert (changed.role, changed.provenance.method) == ("ARG2", "rule")
    assert build_reviewed_sentence(overlay, validated=True).propositions == ()


def test_exception_to_a_general_rule_is_learned():
    corrected = [
        build_overlay(noun, HEADS, [SetHead((0, 1), 2), Accept()]) for noun in ("Rome", "Paris", "Lyon", "Metz", "Pau")
    ]
    learner = RuleLearner(dict(enumerate(corrected + [build_overlay("cela", HEADS, [Accept()])] * 2)))
    general, exception = learner.learn_rules()
    assert str(exception).startswith(
        "As an exception, keep an argument's head where the role is ARGM-LOC, the word is “cela”"
    )
    assert [len(examples) for examples in learner.collect_evidence(exception)] == [2, 0]
    rule_set = RuleSet([general, exception], HEADS)
    last_labels = [
        format_labels(build_reviewed_sentence(rule_set.apply_rules(build_overlay(noun, HEADS))))[-1]
        for noun in ("Nice", "cela")
    ]
    assert last_labels == ["ARGM-LOC à", "ARGM-LOC cela"]
