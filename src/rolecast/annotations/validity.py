"""Checks that labels are valid annotation, and the mapping of roles after a predicate's sense has changed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.annotations.descriptions import format_label
from rolecast.annotations.edits import LabelScheme
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.sentence_review import Decision, Decisions, Label, ReviewStatus
from rolecast.errors import RolecastError
from rolecast.inventory import Inventory, Role
from rolecast.model import Sentence, is_core_role, normalize_role

_PROPBANK_ROLE = re.compile(r"([RC]-)*ARG([0-9A](-[A-Z]+)?|M(-[A-Z]+)?)")
_PROPBANK_SENSE = re.compile(r".+\.\w+")
_ROLE_PREFIX = re.compile("^([RC]-)+")


class ConfirmationRequiredError(RolecastError):
    """An edit would validate annotation that is probably invalid. It is applied if the reviewer confirms it."""


class Problem(NamedTuple):
    message: str
    paths: tuple[tuple[int, ...], ...]
    """The label paths of the labels that it involves."""


def normalize_role_name(name: str, corpus_roles: Collection[str]) -> str:
    """Return the role ``name`` in the case and the PropBank notation of ``corpus_roles``: ``ARG0`` for ``a0``."""
    if name in corpus_roles:
        return name
    long_form = normalize_role(name.upper())
    if not _PROPBANK_ROLE.fullmatch(long_form):
        return next((role for role in corpus_roles if role.lower() == name.lower()), name)
    is_short_notation = any(role != normalize_role(role) for role in corpus_roles)
    return long_form.replace("ARG", "A", 1) if is_short_notation else long_form


def check_sense(sense: str | None, scheme: LabelScheme, inventory: Inventory | None) -> str | None:
    """Return why ``sense`` is invalid under ``scheme`` and ``inventory``, as a sentence, or None if it is valid."""
    if sense is None:
        return "The predicate has no sense."
    if inventory and sense not in inventory.senses:
        return f"The inventory has no {'frame' if inventory.name == 'framenet' else 'roleset'} {sense}."
    if scheme.inventory == "propbank" and not _PROPBANK_SENSE.fullmatch(sense):
        return f"{sense} is not the name of a roleset, such as give.01."
    return None


def check_role(role: str, sense: str | None, scheme: LabelScheme, inventory: Inventory | None) -> str | None:
    """Return why ``role`` is invalid for ``sense``, as :func:`check_sense` does for a sense."""
    if inventory and sense and sense in inventory.senses:
        return None if inventory.get_role(sense, role) else f"{sense} has no role {role}."
    if scheme.inventory == "propbank" and not _PROPBANK_ROLE.fullmatch(normalize_role(role)):
        return f"{role} is not a PropBank role."
    return None


def find_problems(overlay: PairOverlay, scheme: LabelScheme, inventory: Inventory | None) -> list[Problem]:
    """Return what is invalid among the active labels of ``overlay``, under ``scheme`` and ``inventory``."""
    problems, sentence = [], overlay.pair.target
    for index, predicate in enumerate(overlay.decisions):
        if predicate.label != Label():
            if not predicate.is_active:
                continue
            if message := check_sense(predicate.label.name, scheme, inventory):
                problems.append(Problem(message, ((index,),)))
        for message, argument_indices in _iter_argument_problems(predicate, sentence, scheme, inventory):
            problems.append(Problem(message, tuple((index, argument_index) for argument_index in argument_indices)))
    return problems


def _iter_argument_problems(
    predicate: Decision, sentence: Sentence, scheme: LabelScheme, inventory: Inventory | None
) -> Iterator[tuple[str, Sequence[int]]]:
    arguments = {index: argument for index, argument in enumerate(predicate.arguments) if argument.is_active}
    sense, is_framenet = predicate.label.name, scheme.inventory == "framenet"
    indices_by_core_role = defaultdict(list)
    for index, argument in arguments.items():
        label, role = argument.label, argument.label.name or ""
        if message := check_role(role, sense, scheme, inventory):
            yield message, [index]
        # FrameNet's own annotation often has an element on its target, as Killer is on "murderer".
        if label.overlaps(predicate.label) and not (is_framenet and label == argument.proposed):
            yield f"{format_label(sentence, label)} covers its own predicate.", [index]
        definition = inventory.get_role(sense, role) if inventory and sense else None
        is_core = (definition is None or definition.core) if is_framenet else is_core_role(role)
        if label.tokens and is_core and not _ROLE_PREFIX.match(role):
            indices_by_core_role[role].append(index)
    for role, indices in indices_by_core_role.items():
        if len(indices) > 1:
            yield f"{sense or 'The predicate'} has the core role {role} more than once.", indices
    for (first_index, first), (second_index, second) in () if is_framenet else combinations(arguments.items(), 2):
        if first.label.overlaps(second.label):
            message = f"{format_label(sentence, first.label)} overlaps {format_label(sentence, second.label)}."
            yield message, [first_index, second_index]


def find_unconfirmed_problems(
    before: PairOverlay, after: PairOverlay, scheme: LabelScheme, inventory: Inventory | None
) -> list[str]:
    """Return the messages of the problems that the edit from ``before`` to ``after`` creates or validates."""

    def collect_messages(overlay: PairOverlay) -> dict[str, list[bool]]:
        """Map each message to whether each of its labels is accepted."""
        return {
            message: [overlay.get_decision(path).status is ReviewStatus.ACCEPTED for path in paths]
            for message, paths in find_problems(overlay, scheme, inventory)
        }

    known = collect_messages(before)
    return [
        message
        for message, accepted in collect_messages(after).items()
        if ((all(accepted) and not all(known[message])) if message in known else any(accepted))
    ]


def is_role_defined(role: str, defined_roles: Collection[str]) -> bool:
    """Return whether ``role``, in any notation, is among ``defined_roles`` or is a PropBank adjunct."""
    base_role = _ROLE_PREFIX.sub("", normalize_role(role))
    return base_role in defined_roles or base_role.startswith("ARGM")


def build_role_map(roles: Iterable[str], old_roles: Sequence[Role], new_roles: Sequence[Role]) -> dict[str, str]:
    """Map each of ``roles`` that a new sense lacks to the role that corresponds to it, where there is one.

    ``old_roles`` and ``new_roles`` are those that the two senses define. Two roles correspond if each is the only one,
    among those that the other sense lacks, with a PropBank function tag, or the only core role.
    """
    old_names, new_names = {role.name for role in old_roles}, {role.name for role in new_roles}
    candidates: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (defined_roles, shared_names) in enumerate(((old_roles, new_names), (new_roles, old_names))):
        for role in defined_roles:
            if role.core and role.name not in shared_names:
                candidates[role.function][side].append(role.name)
    counterparts = {old[0]: new[0] for old, new in candidates.values() if len(old) == len(new) == 1}
    roles = list(roles)
    return {
        role: normalize_role_name(counterparts[normalize_role(role)], roles)
        for role in roles
        if normalize_role(role) in counterparts
    }


def adapt_arguments(predicate: Decision, old_roles: Sequence[Role], new_roles: Sequence[Role]) -> Decisions:
    """Return the arguments of ``predicate``, whose sense had ``old_roles`` and now has ``new_roles``.

    A role that the new sense lacks gets its automatic name back, or its counterpart, or else is unresolved.
    """
    defined_roles = {role.name for role in new_roles}
    role_map = build_role_map((argument.label.name or "" for argument in predicate.arguments), old_roles, new_roles)

    def adapt_argument(argument: Decision) -> Decision:
        label, original = argument.label, argument.original_label
        if label.is_unplaced or not (argument.is_active or argument.status is ReviewStatus.UNRESOLVED):
            return argument
        is_derived = argument.is_stored and not argument.is_decided
        if is_derived and is_role_defined(original.name or "", defined_roles):
            label = replace(label, name=original.name)
        elif is_role_defined(label.name or "", defined_roles):
            if not (is_derived or argument.group):
                return argument
        elif label.name in role_map:
            label = replace(label, name=role_map[label.name])
        else:
            note = f"{predicate.label.name} has no role {label.name}."
            return replace(argument, status=ReviewStatus.UNRESOLVED, note=note)
        status = ReviewStatus.OPEN if label == argument.proposed else ReviewStatus.DERIVED
        return replace(argument, label=label, status=status, note=None, timestamp=None)

    return tuple(map(adapt_argument, predicate.arguments))
