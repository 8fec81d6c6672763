import pytest
from reviewed_runs import DIAGONAL, PROPBANK, apply_edits, build_run, read_labels, save_inventory

import rolecast
from rolecast.annotations.edits import Accept, Rename
from rolecast.annotations.groups import GroupDecision, GroupKey, get_instance_id
from rolecast.annotations.rules import Rule
from rolecast.annotations.rules.actions import RuleAction
from rolecast.annotations.store import ConflictError
from rolecast.annotations.validity import ConfirmationRequiredError
from rolecast.errors import RolecastError
from rolecast.review_server.editor import SetTranslation
from rolecast.review_server.filters import Filters
from rolecast.review_server.group_edits import submit_group_decision
from rolecast.review_server.lexicon_views import list_entries
from rolecast.review_server.queues import QueueQuery, query_queue
from rolecast.review_server.session import ReviewSession

ENTRY, SENSE, PATTERN = GroupKey("vole"), GroupKey("vole", "fly.01"), GroupKey("vole", "fly.01", "ARG0")


@pytest.fixture
def session(tmp_path) -> ReviewSession:
    return ReviewSession(build_run(tmp_path))


def decide_group(session, key, require_valid=False, **fields):
    base = session.corpus_decisions.groups.get_decision(key)
    submit_group_decision(session, key, GroupDecision(key, **fields), base, "ana", require_valid=require_valid)


def test_decision_covers_a_reruns_new_instances_but_not_exceptions_or_decided_labels(session, tmp_path):
    [pair] = session.get_pairs([1])
    decide_group(session, SENSE, sense="steal.01", exceptions=(get_instance_id(pair, pair.target.propositions[0]),))
    apply_edits(session, 1, SetTranslation("Hier Paul vole cerfs"))
    apply_edits(session, 2, Rename((0,), "rob.01"))
    new_row = ("Eva flies cars today", "Eva vole autos aujourd'hui", DIAGONAL, "fly.01", {})
    senses = [labels[0] for labels in read_labels(build_run(tmp_path, [new_row, *PROPBANK[1:4]][::-1]))]
    assert senses == ["steal.01 vole", "rob.01 vole*", "fly.01 vole", "steal.01 vole"]


def test_decision_validates_nothing_and_does_not_enter_the_audit(session, tmp_path):
    decide_group(session, ENTRY)
    rolecast.convert(session.run.path, tmp_path / "all.jsonl")
    statement = (tmp_path / "all.jsonl.statement.md").read_text()
    assert "Validated in review: 0 of" in statement
    assert "Labels by `group`: 4" in statement
    summary = session.compute_summary()
    assert (summary.audit, summary.counts_by_reviewer, len(summary.group_decisions)) == (None, {}, 1)
    with pytest.raises(RolecastError, match="no validated labels"):
        read_labels(session.run, validated=True)


def test_more_specific_decision_wins_and_rules_leave_covered_labels_alone(session):
    session.set_rules_enabled([Rule(RuleAction.DROP_ARGUMENT, ("role",), ("ARG0",))], True, "ana")
    decide_group(session, ENTRY, is_rejected=True)
    decide_group(session, SENSE, sense="rob.01")
    decide_group(session, PATTERN, slot_roles={"ARG0": "a2"})
    assert read_labels(session.run)[:2] == [[], ["rob.01 vole", "ARG2 Paul", "ARGM-LOC aujourd'hui"]]
    decide_group(session, PATTERN, is_rejected=True)
    assert read_labels(session.run)[1] == ["rob.01 vole", "ARGM-LOC aujourd'hui"]


def test_sense_change_maps_or_removes_undefined_roles_after_confirmation(tmp_path):
    roles = {"Cognizer": (0, 1), "Evaluee": (2, 3), "Time": (3, 4)}
    run = build_run(tmp_path, [("Ion rates Ana now", "Ion juge Ana là", DIAGONAL, "Regard", roles)], "framenet")
    inventory = save_inventory(tmp_path, "framenet", {"Regard": "Cognizer Evaluee", "Rating": "Cognizer Item"})
    session, key = ReviewSession(run, inventory), GroupKey("juge")
    with pytest.raises(ConfirmationRequiredError, match=r"Evaluee\. Its arguments \(1\) become Item.\n.*Time.*removed"):
        decide_group(session, key, require_valid=True, sense="Rating")
    decide_group(session, key, sense="Rating")
    assert read_labels(run) == [["Rating juge", "Cognizer Ion", "Item Ana"]]
    apply_edits(session, 0, Accept((0,)))
    assert read_labels(run) == [["Rating juge*", "Cognizer Ion", "Item Ana"]]


def test_covered_labels_leave_the_label_queue_and_the_entrys_expected_errors(session):
    def count_labels(**filters):
        return query_queue(session, QueueQuery("labels", Filters(**filters)), "ana").total_count

    def get_errors():
        return {entry["lemma"]: entry["expectedErrors"] for entry in list_entries(session)["entries"]}["mangent"]

    label_count, expected_errors = count_labels(), get_errors()
    decide_group(session, GroupKey("mangent"), sense="dine.01")
    assert (count_labels(), count_labels(method="group"), count_labels(sense="dine.*")) == (label_count - 1, 1, 1)
    assert 0 < get_errors() < expected_errors
    decide_group(session, GroupKey("mangent"), is_rejected=True)
    assert (count_labels(), get_errors()) == (label_count - 2, 0)


def test_entry_is_spelled_as_in_the_corpus(tmp_path):
    session = ReviewSession(build_run(tmp_path, [("Ali works", "Ali çalışıyor", "1-1", "work.01", {})]))
    assert [entry["spelling"] for entry in list_entries(session)["entries"]] == ["çalışıyor"]


def test_outdated_or_malformed_decision_is_rejected(session):
    decide_group(session, SENSE)
    with pytest.raises(ConflictError):
        submit_group_decision(session, SENSE, GroupDecision(SENSE, is_rejected=True), None, "bob")
    for fields, message in (({"sense": "_"}, "not a name"), ({"exceptions": ("x",)}, "not the id")):
        with pytest.raises(RolecastError, match=message):
            decide_group(session, SENSE, **fields)


def test_role_filter_finds_the_roles_that_a_decision_gives(tmp_path):
    inventory = save_inventory(tmp_path, "propbank", {"fly.01": "ARG0", "rob.01": "ARG3"})
    session = ReviewSession(build_run(tmp_path), inventory)

    def find_pairs(role):
        page = query_queue(session, QueueQuery("corpus", Filters(role=role)), "ana")
        return [item.pair_index for item in page.items]

    decide_group(session, SENSE, sense="rob.01")
    assert (find_pairs("ARG2"), find_pairs("ARG3")) == ([], [1, 2, 3])
    submit_group_decision(session, SENSE, None, session.corpus_decisions.groups.get_decision(SENSE), "ana")
    [pair] = session.get_pairs([1])
    exceptions = (get_instance_id(pair, pair.target.propositions[0]),)
    decide_group(session, PATTERN, slot_roles={"ARG0": "ARG2"}, exceptions=exceptions)
    assert (find_pairs("ARG2"), find_pairs("ARG3")) == ([2, 3], [])
