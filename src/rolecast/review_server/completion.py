"""Autocompletion of sense and role names."""

import re
from collections.abc import Iterable, Iterator

from rolecast.annotations.groups import get_entry_lemma
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.rules.features import get_lemma
from rolecast.annotations.sentence_review import ReviewStatus
from rolecast.annotations.validity import normalize_role_name
from rolecast.model import Pair, Proposition, Span, is_core_role
from rolecast.review_server.session import ReviewSession

Suggestions = list[dict[str, object]]
"""The ``name`` and ``description`` of each suggestion, the most probable first."""
_MAX_SUGGESTIONS = 60


def suggest_label_names(
    session: ReviewSession, overlay: PairOverlay, text: str, predicate_index: int | None, token_index: int | None
) -> Suggestions:
    """Return the names for a label of a pair.

    Args:
        session: Provides the inventory, the corpus's names and earlier decisions.
        overlay: The pair that is being edited.
        text: The reviewer's input, which each name must contain.
        predicate_index: The predicate to suggest roles for, or None to suggest senses.
        token_index: The target token to suggest senses for.
    """
    if predicate_index is None and session.scheme.inventory is not None:
        return _suggest_senses(session, _iter_token_senses(session, overlay.pair, token_index), text)
    has_predicate = predicate_index is not None and predicate_index < len(overlay.decisions)
    sense = overlay.decisions[predicate_index or 0].label.name if has_predicate else None
    source_propositions = (
        proposition for proposition in overlay.pair.source.propositions if proposition.sense == sense
    )
    source_roles = [argument.role for proposition in source_propositions for argument in proposition.arguments]
    return _suggest_roles(session, sense, source_roles, text)


def suggest_group_names(session: ReviewSession, lemma: str, text: str, role_of: str | None) -> Suggestions:
    """Return the names with ``text``: senses for ``session``'s entry ``lemma``, or roles of the sense ``role_of``."""
    if role_of is not None:
        return _suggest_roles(session, role_of, [], text)
    senses = list(session.index.labels.get_sense_counts(lemma))
    if inventory := session.inventory:  # The other senses of the English words that this lemma translates.
        units = (
            unit for sense in senses[:3] if sense in inventory.senses for unit in inventory.senses[sense].units[:3]
        )
        senses += [sense.name for unit in units for sense in inventory.senses_for(unit.lemma)]
    return _suggest_senses(session, senses, text)


def _iter_token_senses(session: ReviewSession, pair: Pair, token_index: int | None) -> Iterator[str | None]:
    if token_index is not None and token_index < len(pair.target.words):
        word, predicate = pair.target.words[token_index], Proposition((Span(token_index, token_index + 1),))
        yield from (sense for accepted_word, sense in _iter_accepted_senses(session) if accepted_word == word)
        predicate = next((label for label in pair.target.propositions if label.anchor == token_index), predicate)
        yield predicate.sense
        yield from session.index.labels.get_sense_counts(get_entry_lemma(pair.target, predicate))
    for link in pair.links:
        if session.inventory and link.sure and link.target == token_index:
            yield from (sense.name for sense in session.inventory.senses_for(get_lemma(pair.source, link.source)))
    yield from (proposition.sense for proposition in pair.source.propositions)


def _iter_accepted_senses(session: ReviewSession) -> Iterator[tuple[str, str | None]]:
    for review in session.revision_index.iter_reviews():
        for predicate in review.decisions:
            if predicate.status is ReviewStatus.ACCEPTED and predicate.label.head is not None:
                yield review.current_sentence.words[predicate.label.head], predicate.label.name


def _suggest_senses(session: ReviewSession, likely_senses: Iterable[str | None], text: str) -> Suggestions:
    names, inventory = list(likely_senses), session.inventory
    if text:
        names += (sense for _, sense in _iter_accepted_senses(session))
        names += (*session.index.labels.get_facet_counts("sense", text), *(inventory.senses if inventory else ()))
    # A complete name is always offered. Otherwise Enter would turn a new run.01 into outrun.01.
    names += [text] if re.fullmatch(r".+\.\d\d", text) else []
    return [{"name": name, "description": inventory and inventory.describe(name)} for name in _rank_names(names, text)]


def _suggest_roles(session: ReviewSession, sense: str | None, source_roles: list[str], text: str) -> Suggestions:
    inventory, corpus_roles = session.inventory, list(session.index.labels.get_facet_counts("role", limit=2000))
    defined_roles = [role.name for role in session.roles.get_roles(sense) or ()]
    is_propbank = session.scheme.inventory == "propbank"
    if is_propbank:
        text, *defined_roles = (normalize_role_name(name, corpus_roles) for name in (text, *defined_roles))
    names: list[str | None] = [*defined_roles, *source_roles]
    if is_propbank or not (inventory and defined_roles):
        names += corpus_roles
        names += (
            argument.label.name
            for review in session.revision_index.iter_reviews()
            for predicate in review.decisions
            for argument in predicate.arguments
            if argument.status is ReviewStatus.ACCEPTED
        )
    names += [text] if is_core_role(text) else []  # Otherwise Enter would turn a new ARG2 into R-ARG2.
    return [
        {"name": name, "description": inventory.describe(sense, name) if inventory and sense else None}
        for name in _rank_names(names, text)
    ]


def _rank_names(names: Iterable[str | None], text: str) -> list[str]:
    query = text.lower()
    matches = [name for name in dict.fromkeys(names) if name and query in name.lower()]
    matches.sort(key=lambda name: (name.lower() != query, not name.lower().startswith(query)))
    return matches[:_MAX_SUGGESTIONS]
