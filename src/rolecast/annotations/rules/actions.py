"""The actions that a rule can take, and the feature templates that each action's conditions may use."""

from enum import StrEnum

from msgspec.structs import replace

from rolecast.annotations.rules.features import FeatureExtractor
from rolecast.annotations.sentence_review import Label
from rolecast.model import ROOT, build_spans


class RuleAction(StrEnum):
    """In order of application. The values are stored in ``decisions.sqlite``."""

    SENSE = "sense"
    ROLE = "role"
    EXTEND_START = "take before"
    EXTEND_END = "take after"
    SHRINK_START = "leave first"
    SHRINK_END = "leave last"
    HEAD = "head"
    DROP_PREDICATE = "drop predicate"
    DROP_ARGUMENT = "drop argument"
    ADD = "add"


BOUNDARY_ACTIONS = {
    RuleAction.EXTEND_START: "before",
    RuleAction.EXTEND_END: "after",
    RuleAction.SHRINK_START: "first",
    RuleAction.SHRINK_END: "last",
}
"""The actions that move a span boundary, each with the feature name of the token that it adds or removes."""
_GOVERNOR, _FIRST_WORD = "governor", "first word"

_TEMPLATE_SPECS = {
    RuleAction.SENSE: "sense; predicate; predicate, sense; predicate, voice; predicate, object",
    RuleAction.ROLE: "role; role, tag; role, path; path, voice; role, path, voice; role, marker; path, marker; word;"
    " role, word; predicate, role; predicate, role, path; predicate, role, marker",
    RuleAction.HEAD: (
        "method; tag; relation; path; role; role, relation; role, path; marker; relation, marker; role, word"
    ),
    RuleAction.DROP_PREDICATE: "confidence; tag; tag, relation; tag, confidence; sense; predicate; predicate, sense",
    RuleAction.DROP_ARGUMENT: "confidence; tag; relation; path; role; role, confidence; path, confidence; role, tag;"
    " role, side; role, path; word; role, word; predicate, role",
    RuleAction.ADD: "path; path, lacks; path, voice, lacks; path, tag; path, tag, voice, lacks; word, side; path, word;"
    " path, marker; path, governor; predicate, path; predicate, path, word",
    **{
        action: f"{boundary} tag; {boundary}; role, {boundary} tag; role, {boundary}; predicate, {boundary}"
        for action, boundary in BOUNDARY_ACTIONS.items()
    },
}
FEATURE_TEMPLATES = {
    action: [tuple(template.split(", ")) for template in _TEMPLATE_SPECS[action].split("; ")] for action in RuleAction
}
"""From general to specific. If two rules match, the more specific one takes precedence."""

_NARROWING_SPECS = {
    RuleAction.SENSE: "predicate, sense",
    RuleAction.ROLE: "predicate, role, path, marker, voice",
    RuleAction.HEAD: "predicate, role, relation, marker",
    RuleAction.DROP_PREDICATE: "predicate, sense",
    RuleAction.DROP_ARGUMENT: "predicate, role, word, path",
    RuleAction.ADD: "predicate, word, marker, voice",
    **{action: f"predicate, role, {boundary}" for action, boundary in BOUNDARY_ACTIONS.items()},
}
NARROWING_FEATURES = {action: tuple(spec.split(", ")) for action, spec in _NARROWING_SPECS.items()}
"""Each becomes a further condition of a rule if all of the rule's supporting corrections have the same value."""

ACTION_DESCRIPTIONS = {
    RuleAction.SENSE: "Change the sense to {}",
    RuleAction.ROLE: "Change the role to {}",
    RuleAction.EXTEND_START: "Extend an argument over the word before it",
    RuleAction.EXTEND_END: "Extend an argument over the word after it",
    RuleAction.SHRINK_START: "Take the first word off an argument",
    RuleAction.SHRINK_END: "Take the last word off an argument",
    RuleAction.HEAD: "Move an argument's head to its {}",
    RuleAction.DROP_PREDICATE: "Drop a predicate",
    RuleAction.DROP_ARGUMENT: "Drop an argument",
    RuleAction.ADD: "Add {} on an unlabelled word",
}

EXCEPTION_DESCRIPTIONS = {
    action: f"As an exception, {description}"
    for action, description in {
        RuleAction.SENSE: "keep the sense",
        RuleAction.ROLE: "keep the role",
        RuleAction.EXTEND_START: "do not extend an argument backwards",
        RuleAction.EXTEND_END: "do not extend an argument forwards",
        RuleAction.SHRINK_START: "keep an argument's first word",
        RuleAction.SHRINK_END: "keep an argument's last word",
        RuleAction.HEAD: "keep an argument's head",
        RuleAction.DROP_PREDICATE: "keep a predicate",
        RuleAction.DROP_ARGUMENT: "keep an argument",
        RuleAction.ADD: "add no role",
    }.items()
}


def find_head_candidates(label: Label, extractor: FeatureExtractor) -> dict[str, int]:
    """Return the tokens in the sentence of ``extractor`` that the head of ``label`` can move to.

    The keys describe the tokens, and are stored as the results of rules.
    """
    if label.head is None:
        return {}
    candidates = {f"“{relation}” dependent": token for relation, token in extractor.dependents[label.head].items()}
    if extractor.has_tree and extractor.sentence.heads[label.head] != ROOT:
        candidates[_GOVERNOR] = extractor.sentence.heads[label.head]
    if label.spans and label.spans[0].start != label.head:
        candidates[_FIRST_WORD] = label.spans[0].start
    return candidates


def get_boundary_token(label: Label, action: RuleAction) -> int:
    """Return the index of the token that the boundary ``action`` adds to ``label`` or removes from it."""
    start, end = label.spans[0].start, label.spans[-1].end
    return {"before": start - 1, "first": start, "last": end - 1, "after": end}[BOUNDARY_ACTIONS[action]]


def move_boundary(label: Label, token: int, action: RuleAction) -> Label:
    """Return ``label`` with ``token`` added or removed by ``action``. It retains its head and at least one token."""
    tokens = set(label.tokens)
    if action in (RuleAction.EXTEND_START, RuleAction.EXTEND_END):
        tokens.add(token)
    elif token != label.head and len(tokens) > 1:
        tokens.discard(token)
    return replace(label, spans=build_spans(tokens))
