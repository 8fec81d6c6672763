"""The JSON representation of the lexicon for the review page: its entries, their groups, and concordance lines."""

import numpy as np
from msgspec.structs import replace

from rolecast.annotations.groups import GroupKey, get_instance_id
from rolecast.annotations.sentence_review import Label
from rolecast.corpus.query import PredicateQuery
from rolecast.model import Sentence
from rolecast.model.lexical_entries import get_lexical_entry
from rolecast.rendering.html import get_label_hue
from rolecast.rendering.layout import is_right_to_left
from rolecast.review_server.group_edits import get_group_sense
from rolecast.review_server.label_table import Mask, Rows
from rolecast.review_server.pair_view import JsonObject, build_decision_views
from rolecast.review_server.progress import find_label_path, select_group_rows
from rolecast.review_server.session import ReviewSession

ENTRY_PAGE_SIZE, _LINE_PAGE_SIZE = 50, 25
_MAX_PATTERNS = 40
"""Per sense. The others are rarer, and the sense's own concordance includes them."""


def _get_open_mask(session: ReviewSession) -> Mask:
    return ~(session.progress.get_progress(None).is_label_decided | session.coverage.is_covered)


def _get_spelling(session: ReviewSession, lemma: str) -> str:
    """Return the lookup form ``lemma`` as its first instance spells it."""
    table = session.index.labels
    for row in table.get_lemma_rows(lemma)[:1]:
        sentence = session.index.read_pair(int(table["pair_index"][row])).target
        return get_lexical_entry(sentence, sentence.propositions[table["proposition_index"][row]]).lemma
    return lemma


def list_entries(session: ReviewSession, text: str = "", offset: int = 0) -> JsonObject:
    """Return the entries of ``session`` from ``offset`` on, by the expected errors among their undecided labels.

    ``text`` restricts them to the lemmas that have a word that starts with it.
    """
    table, groups = session.index.labels, session.corpus_decisions.groups
    lemmas, query = table.vocabularies["lemma"], PredicateQuery(lemma=text and f"{text}*")
    decided_rows = np.flatnonzero(~_get_open_mask(session))
    decided_errors = np.bincount(table["lemma"][decided_rows], table["uncertainty"][decided_rows], len(lemmas))
    expected_errors = np.maximum(table["lemma_errors"] - decided_errors, 0).round(3)
    order = np.lexsort((-table["lemma_counts"], -expected_errors)).tolist()
    lemma_ids = [id for id in order if lemmas[id] and (not text or query.matches_lemma(lemmas[id]))]
    entries = [
        {
            "lemma": lemmas[id],
            "spelling": _get_spelling(session, lemmas[id]),
            "instanceCount": int(table["lemma_counts"][id]),
            "expectedErrors": float(expected_errors[id]),
            "decisionCount": len(groups.by_lemma.get(lemmas[id], ())),
        }
        for id in lemma_ids[offset : offset + ENTRY_PAGE_SIZE]
    ]
    return {"entries": entries, "totalCount": len(lemma_ids)}


def serialize_entry(session: ReviewSession, lemma: str) -> JsonObject:
    """Return the groups of the entry ``lemma`` in ``session``: the whole entry, then each sense with its patterns."""
    table, decisions = session.index.labels, session.corpus_decisions.groups
    rows = table.get_lemma_rows(lemma)
    is_open = ~(session.progress.get_progress(None).is_label_decided[rows] | session.coverage.is_covered[rows])
    errors, senses, patterns = table["uncertainty"][rows] * is_open, table["sense"][rows], table["pattern"][rows]
    is_predicate, spelling = table.is_predicate[rows], _get_spelling(session, lemma)

    def serialize_group(key: GroupKey, instance_count: int, expected_errors: float) -> JsonObject:
        sense, inventory = get_group_sense(session, key), session.inventory
        return {
            "key": key,
            "title": str(replace(key, lemma=spelling)),
            "instanceCount": instance_count,
            "expectedErrors": float(expected_errors),
            "decision": decisions.get_decision(key),
            "sense": sense,
            "description": inventory.describe(sense) if inventory and sense else None,
        }

    groups = [serialize_group(GroupKey(lemma), int(is_predicate.sum()), errors.sum())]
    for sense, sense_count in table.count_values("sense", rows[is_predicate]).items():
        indices = np.flatnonzero(senses == table.get_id("sense", sense))
        groups.append(serialize_group(GroupKey(lemma, sense), sense_count, errors[indices].sum()))
        pattern_errors = np.bincount(patterns[indices], errors[indices])
        pattern_counts = table.count_values("pattern", rows[indices[is_predicate[indices]]])
        for rank, (pattern, count) in enumerate(pattern_counts.items()):
            if rank < _MAX_PATTERNS or decisions.get_decision(GroupKey(lemma, sense, pattern)):
                key = GroupKey(lemma, sense, pattern)
                groups.append(serialize_group(key, count, pattern_errors[table.get_id("pattern", pattern)]))
    # A rerun can leave a decision with no instances. It still covers future ones, so it must remain removable.
    listed_keys = {group["key"] for group in groups}
    groups += (serialize_group(key, 0, 0) for key in decisions.by_lemma.get(lemma, ()) if key not in listed_keys)
    return {"lemma": lemma, "spelling": spelling, "groups": groups}


def list_concordance(session: ReviewSession, key: GroupKey, offset: int = 0) -> JsonObject:
    """Return concordance lines of the group ``key`` from ``offset`` on, with the labels that ``session`` would export.

    The order is random but fixed, so that the first lines are a fair sample. The decision's exceptions come first.
    """
    table, decision = session.index.labels, session.corpus_decisions.groups.get_decision(key)

    def select_predicates(exceptions: tuple[str, ...]) -> Rows:
        rows = select_group_rows(table, key, exceptions)
        return rows[table.is_predicate[rows]]

    rows = select_predicates(())
    is_included = np.isin(rows, select_predicates(decision.exceptions if decision else ()))
    rows = rows[np.lexsort((table["text_hash"][table["pair_index"][rows]], is_included))]
    lines = [_serialize_line(session, row) for row in rows[offset : offset + _LINE_PAGE_SIZE].tolist()]
    return {"lines": lines, "totalCount": len(rows)}


def _serialize_line(session: ReviewSession, row: int) -> JsonObject:
    table = session.index.labels
    pair_index = int(table["pair_index"][row])
    pair, overlay = session.index.read_pair(pair_index), session.build_overlay(pair_index)
    proposition = pair.target.propositions[table["proposition_index"][row]]
    path = find_label_path(table, row, pair, overlay)
    views = [view for view, _ in build_decision_views(overlay, path[0], None)] if path else []
    sentence = overlay.pair.target if views else pair.target
    predicate_tokens = (views[0].tokens if views else None) or Label.from_annotation(proposition).tokens
    spans = [(views[0].name if views else "", predicate_tokens, True, None)] + [
        (view.name, view.tokens, False, get_label_hue(view))
        for view in views[1:]
        if view.state not in ("rejected", "dropped", "unresolved")
    ]
    linked_tokens = [link.source for link in overlay.pair.links if link.sure and link.target in predicate_tokens]
    return {
        "pairIndex": pair_index,
        "labelId": views[0].label_id if views else None,
        "instanceId": get_instance_id(pair, proposition),
        "status": views[0].state if views else "rejected",
        "sense": views[0].name if views else None,
        "target": _serialize_segments(sentence, spans),
        "source": _serialize_segments(pair.source, [("", linked_tokens, True, None)]),
    }


def _serialize_segments(sentence: Sentence, labels: list[tuple[str, list[int], bool, int | None]]) -> JsonObject:
    """Split the text of ``sentence`` at ``labels``, which are (name, tokens, is predicate, hue). The first one wins."""
    label_by_token = {token: label for label in reversed(labels) for token in label[1]}
    segments: list[JsonObject] = []
    offset, previous = 0, None
    for token, label in sorted(label_by_token.items()):
        start, end = max(sentence.starts[token], offset), max(sentence.ends[token], offset)
        if previous == (token - 1, label):
            segments[-1]["text"] += sentence.text[offset:end]
        else:
            name, _, is_predicate, hue = label
            segments.append({"text": sentence.text[offset:start]})
            segments.append({"text": sentence.text[start:end], "name": name, "isPredicate": is_predicate, "hue": hue})
        offset, previous = end, (token, label)
    return {
        "segments": [*segments, {"text": sentence.text[offset:]}],
        "isRightToLeft": is_right_to_left(sentence.words),
    }
