"""Checking and saving a decision on a group of predicates."""

import re
from collections import Counter

from msgspec.structs import replace

from rolecast.annotations.edit_checks import check_label_name
from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.validity import (
    ConfirmationRequiredError,
    check_role,
    check_sense,
)
from rolecast.errors import RolecastError
from rolecast.review_server.progress import iter_undefined_roles
from rolecast.review_server.session import ReviewSession

_INSTANCE_ID = re.compile(r"\d{1,15}/\d{1,9}", re.ASCII)


def submit_group_decision(
    session: ReviewSession,
    key: GroupKey,
    decision: GroupDecision | None,
    base: GroupDecision | None,
    reviewer: str,
    *,
    require_valid: bool = False,
) -> None:
    """Save a decision on a group.

    Args:
        session: The open review.
        key: The group.
        decision: The decision, or None to remove the group's.
        base: The group's decision that the reviewer saw. Raises ``ConflictError`` unless it is still current.
        reviewer: The name to save the decision under.
        require_valid: Raise ``ConfirmationRequiredError`` if it gives an invalid name, or removes undefined roles.
    """
    if decision is not None:
        decision, problems = _complete_decision(session, replace(decision, key=key))
        is_known = base is not None and replace(base, exceptions=decision.exceptions) == decision
        if require_valid and problems and not is_known:
            raise ConfirmationRequiredError("\n".join(problems))
    session.revision_index.store.save_group_decision(key, decision, base, reviewer)
    session.load_changes()


def get_group_sense(session: ReviewSession, key: GroupKey) -> str | None:
    """Return the sense that the predicates of the group ``key`` have after ``session``'s group decisions."""
    decisions = map(
        session.corpus_decisions.groups.get_decision, (key, replace(key, pattern=None), GroupKey(key.lemma))
    )
    deciding = next((decision for decision in decisions if decision and decision.decides_predicate), None)
    return (deciding and deciding.sense) or key.sense or None


def _complete_decision(session: ReviewSession, decision: GroupDecision) -> tuple[GroupDecision, list[str]]:
    """Return ``decision`` with normalized names, and the problems with it."""
    key, problems = decision.key, list[str | None]()
    if not key.lemma or (key.pattern is not None and key.sense is None):
        raise RolecastError("A group needs a lemma, and a pattern needs a sense.")
    if not all(map(_INSTANCE_ID.fullmatch, decision.exceptions)):
        raise RolecastError("An exception is not the id of an instance.")
    if decision.is_rejected:
        return GroupDecision(key, is_rejected=True, exceptions=decision.exceptions), []
    if key.sense == "" and key.pattern is None and decision.sense is None:
        raise RolecastError("These predicates have no sense to accept. Give them one, or reject them.")
    for name in filter(None, (decision.sense, *decision.slot_roles.values())):
        check_label_name(name)
    decision = replace(decision, sense=decision.sense or None)
    if sense := decision.sense or (key.sense if key.pattern is None else None):
        problems.append(check_sense(sense, session.scheme, session.inventory))
    problems += _describe_role_changes(session, decision)
    if key.pattern is not None:
        decision = _check_slot_roles(session, decision, problems)
    return decision, list(filter(None, problems))


def _describe_role_changes(session: ReviewSession, decision: GroupDecision) -> list[str]:
    """Return what becomes of the group's roles that the sense of ``decision`` lacks."""
    counts = Counter[tuple[str, str | None]]()
    renamed_roles = {slot.partition("=")[0] for slot in decision.slot_roles}
    for role, counterpart, rows in iter_undefined_roles(session.index.labels, session.roles, decision):
        if role not in renamed_roles:
            counts[role, counterpart] += len(rows)
    return [
        f"{decision.sense} has no role {role}. Its arguments ({count:,}) "
        + (f"become {counterpart}." if counterpart else "are removed.")
        for (role, counterpart), count in counts.most_common()
    ]


def _check_slot_roles(session: ReviewSession, decision: GroupDecision, problems: list[str | None]) -> GroupDecision:
    key = decision.key
    sense = decision.sense or get_group_sense(session, replace(key, pattern=None))
    slots, slot_roles, role_counts = (key.pattern or "").split(), {}, Counter[str]()
    for slot in slots:
        automatic_role = role = slot.partition("=")[0]
        if slot in decision.slot_roles:
            role = decision.slot_roles[slot] and session.editor.normalize_role(decision.slot_roles[slot], sense)
        if role != automatic_role:
            slot_roles[slot] = role
        if role and (role != automatic_role or sense == key.sense):
            problems.append(check_role(role, sense, session.scheme, session.inventory))
        role_counts[role] += bool(role)
    problems += (f"The pattern has the role {role} more than once." for role, count in role_counts.items() if count > 1)
    return replace(decision, slot_roles=slot_roles)
