"""No export has an undecided element that its predicate's changed frame lacks."""

import pytest
from reviewed_runs import DIAGONAL, apply_edits, build_run, read_labels, save_inventory

from rolecast.annotations.edits import Accept
from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.rules import Rule
from rolecast.annotations.rules.actions import RuleAction
from rolecast.errors import RolecastError
from rolecast.review_server.group_edits import submit_group_decision
from rolecast.review_server.session import ReviewSession

ROWS = [
    ("Ion rates Ana now", "Ion juge Ana là", DIAGONAL, "Regard",
     {"Cognizer": (0, 1), "Evaluee": (2, 3), "Time": (3, 4)}),
    ("Eva tries Bob", "Eva juge Bob", "0-0 1-1 2-2", "Verdict", {"Evaluee": (2, 3)}),
    ("Max grades", "Max note", "0-0 1-1", "Rating", {"Cognizer": (0, 1)}),
]  # fmt: skip
FRAMES = {"Regard": "Cognizer Evaluee", "Rating": "Cognizer Item", "Verdict": "Judge Evaluee"}
SENSE_RULE = Rule(RuleAction.SENSE, ("sense",), ("Regard",), "Rating")


def open_session(directory, has_inventory=True):
    inventory = save_inventory(directory, "framenet", FRAMES) if has_inventory else None
    return ReviewSession(build_run(directory, ROWS, "framenet"), inventory)


def decide_group(session, key, **fields):
    submit_group_decision(session, key, GroupDecision(key, **fields), None, "ana")


@pytest.mark.parametrize(("has_inventory", "mapped"), [(True, ["Item Ana"]), (False, [])])
def test_sense_rule_maps_or_drops_elements_even_after_it_is_accepted_and_disabled(tmp_path, has_inventory, mapped):
    session = open_session(tmp_path, has_inventory)
    session.set_rules_enabled([SENSE_RULE], True, "ana")
    assert read_labels(session.run)[0] == ["Rating juge", "Cognizer Ion", *mapped]
    apply_edits(session, 0, Accept((0,)))
    session.set_rules_enabled([SENSE_RULE], False, "ana")
    assert read_labels(session.run)[0] == ["Rating juge*", "Cognizer Ion", *mapped]
    with pytest.raises(RolecastError, match=r"Resolve these labels.*Time"):
        apply_edits(session, 0, Accept())


def test_role_rule_gives_only_elements_of_the_current_frame(tmp_path):
    session, role_rule = open_session(tmp_path), Rule(RuleAction.ROLE, ("role",), ("Evaluee",), "Judge")
    session.set_rules_enabled([SENSE_RULE, role_rule], True, "ana")
    assert read_labels(session.run)[:2] == [["Rating juge", "Cognizer Ion", "Item Ana"], ["Verdict juge", "Judge Bob"]]


def test_group_decision_maps_an_element_by_its_own_old_frame(tmp_path):
    session = open_session(tmp_path)
    decide_group(session, GroupKey("juge"), sense="Rating")
    assert read_labels(session.run)[:2] == [["Rating juge", "Cognizer Ion", "Item Ana"], ["Rating juge"]]


def test_patterns_element_is_dropped_when_a_wider_decision_changes_the_frame(tmp_path):
    session = open_session(tmp_path)
    decide_group(session, GroupKey("juge", "Verdict", "Evaluee"), slot_roles={"Evaluee": "Judge"})
    assert read_labels(session.run)[1] == ["Verdict juge", "Judge Bob"]
    decide_group(session, GroupKey("juge"), sense="Rating")
    assert read_labels(session.run)[1] == ["Rating juge"]
