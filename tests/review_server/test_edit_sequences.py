"""A property test: after any edits, the export is what the page shows, and undo restores the run."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reviewed_runs import build_run, save_inventory

import rolecast
from rolecast.annotations.edits import Accept, Add, Reject, Rename, Reopen, SetHead, SetTokens
from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.overlay import build_reviewed_sentence
from rolecast.annotations.reviewed_run import open_decision_store, read_reviewed_corpus
from rolecast.annotations.rules import Rule
from rolecast.annotations.rules.actions import RuleAction
from rolecast.errors import RolecastError
from rolecast.formats import read_corpus, write_corpus
from rolecast.review_server.editor import SetTranslation, ToggleLink
from rolecast.review_server.group_edits import submit_group_decision
from rolecast.review_server.pair_view import serialize_pair
from rolecast.review_server.session import Redo, ReviewSession, Undo

WORDS = ["Anne", "vend", "un", "vélo", "hier", "cède", "neuf"]
ROLES = {"ARG0": (0, 1), "ARG1": (2, 4), "ARGM-TMP": (4, 5)}
ROW = ("Ann sells a bike yesterday", " ".join(WORDS[:5]), "0-0 1-1 2-2 3-3 4-4", "sell.01", ROLES)
ROLESETS = {"sell.01": "ARG0 ARG1", "give.01": "ARG0 ARG2", "go.01": "ARG3 ARG4"}

TOKEN, SENSE, ROLE = st.integers(0, 5), st.sampled_from(list(ROLESETS)), st.sampled_from(["ARG0", "A1", "ARG2"])
TOKENS = st.lists(TOKEN, max_size=2).map(tuple)
PREDICATE = st.sampled_from([(0,), (0,), (1,)])
ARGUMENT = st.tuples(st.sampled_from([0, 0, 1]), st.integers(0, 3))
PATH = PREDICATE | ARGUMENT
GROUP_KEY = st.sampled_from([GroupKey("vend"), GroupKey("vend", "sell.01"), GroupKey("vend", "sell.01", "ARG0 ARG1")])
STEP = st.one_of(
    *(st.builds(edit_type, st.none() | PATH) for edit_type in (Accept, Reject, Reopen)),
    st.builds(Rename, PREDICATE, SENSE),
    st.builds(Rename, ARGUMENT, ROLE),
    st.builds(SetHead, PATH, TOKEN),
    st.builds(SetTokens, PATH, TOKENS),
    st.builds(Add, SENSE, TOKENS),
    st.builds(Add, ROLE, TOKENS, st.just(0)),
    st.builds(ToggleLink, TOKEN, TOKEN),
    st.builds(SetTranslation, st.lists(st.sampled_from(WORDS), min_size=3, max_size=6, unique=True).map(" ".join)),
    st.sampled_from([Undo(), Redo()]),
    st.builds(GroupDecision, GROUP_KEY, st.booleans(), st.none() | SENSE, st.just({"ARG1": "ARG2"})),
    st.builds(Rule, st.just(RuleAction.ROLE), st.just(("role",)), st.just(("ARG0",)), ROLE),
    st.builds(Rule, st.just(RuleAction.SENSE), st.just(("sense",)), st.just(("sell.01",)), SENSE),
)
STEPS = st.lists(STEP, min_size=3, max_size=12)
REVIEWERS = ("ana", "bob")
VALIDATED_STATUSES = {"accepted", "corrected", "added"}
ACTIVE_STATUSES = VALIDATED_STATUSES | {"open", "rule", "group", "derived"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = build_run(tmp_path_factory.mktemp("edits"), [ROW])
    save_inventory(run.models_path, "propbank", ROLESETS)
    return run


def list_displayed_labels(session, statuses, reviewer="ana"):
    """Return the page's text, and each of its predicates that has one of ``statuses`` with such arguments."""
    view = serialize_pair(session, session.get_pair_state(0, reviewer))
    groups = (
        [label for label in group if label["status"] in statuses]
        for group in view["groups"]
        if group[0]["status"] in statuses
    )
    return view["target"]["text"], sorted(
        sorted((label["name"], label["tokens"]) for label in group) for group in groups
    )


def list_exported_labels(sentence):
    groups = (
        [
            (proposition.sense, proposition.tokens),
            *((argument.role, argument.tokens) for argument in proposition.arguments),
        ]
        for proposition in sentence.propositions
    )
    return sentence.text, sorted(map(sorted, groups))


def apply_step(session, step, reviewer="ana"):
    if isinstance(step, Rule):
        session.set_rules_enabled([step], True, "ana")
    elif isinstance(step, GroupDecision):
        submit_group_decision(session, step.key, step, session.corpus_decisions.groups.get_decision(step.key), "ana")
    else:
        session.submit_edit(0, reviewer, session.get_pair_state(0, reviewer).version, step)


def assert_undoing_restores(session, original):
    for reviewer in REVIEWERS:
        while session.get_pair_state(0, reviewer).undo_revision_id is not None:
            apply_step(session, Undo(), reviewer)
    session.set_rules_enabled(session.enabled_rule_set.rules, False, "ana")
    for decision in open_decision_store(session.run).read_group_decisions():
        submit_group_decision(session, decision.key, None, decision, "ana")
    assert list(rolecast.read(session.run)) == [original]


@settings(max_examples=60)
@given(STEPS)
def test_export_equals_the_page_and_undoing_everything_restores_the_run(run, steps):
    open_decision_store(run).path.unlink(missing_ok=True)
    session, [original] = ReviewSession(run), rolecast.read(run)
    for step in steps:
        with suppress(RolecastError):
            apply_step(session, step)

    [exported] = rolecast.read(run)
    assert list_exported_labels(exported) == list_displayed_labels(session, ACTIVE_STATUSES)
    validated = build_reviewed_sentence(session.build_overlay(0), validated=True)
    assert list_exported_labels(validated) == list_displayed_labels(session, VALIDATED_STATUSES)
    write_corpus([exported], path := run.path.parent / "export.jsonl", info=run.manifest.target)
    assert list(read_corpus(path)) == [exported]
    assert_undoing_restores(session, original)


@settings(max_examples=40)
@given(st.lists(st.tuples(STEP, st.sampled_from(REVIEWERS)), min_size=3, max_size=12))
def test_each_reviewers_export_equals_their_page_and_the_merged_one_has_no_stale_role(run, steps):
    open_decision_store(run).path.unlink(missing_ok=True)
    session, [original] = ReviewSession(run), rolecast.read(run)
    for step, reviewer in steps:
        with suppress(RolecastError):
            apply_step(session, step, reviewer)

    for review in session.revision_index.get_reviews(0):
        if not review.is_empty:
            [exported] = read_reviewed_corpus(run, reviewer=review.reviewer)
            assert list_exported_labels(exported) == list_displayed_labels(session, ACTIVE_STATUSES, review.reviewer)
    [merged], overlay = rolecast.read(run), session.build_overlay(0)
    assert list_exported_labels(merged) == list_exported_labels(build_reviewed_sentence(overlay))
    for predicate in overlay.decisions:
        if predicate.is_active and predicate.label.name != predicate.original_label.name:
            undecided = [argument for argument in predicate.arguments if argument.is_active and not argument.is_stored]
            assert {argument.label.name for argument in undecided} <= {
                *ROLESETS[predicate.label.name].split(),
                "ARGM-TMP",
            }
    assert_undoing_restores(session, original)
