"""Search results as text: concordance lines, with the predicates in one column, and tables of counts."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from rich.cells import cell_len

from rolecast.corpus.predicate_records import ArgumentRecord, PredicateRecord
from rolecast.corpus.search_index import SearchMatch
from rolecast.model import Span

_LEFT_WIDTH, _ID_WIDTH, _SENSE_WIDTH = 56, 8, 16
_NON_UNIT_WIDTH = re.compile("[^\0-\u02ff…’]")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def format_concordance_line(match: SearchMatch) -> str:
    """Return ``match`` as its sentence's id, its sense, and ``[ARG1 Son village] <manque> [ARG0 à Nadia].``

    The left context is padded, or truncated before the first label, so that the predicates are in one column.
    """
    predicate, text = match.predicate, match.text
    labels = [(span, "<", ">") for span in predicate.characters]
    labels += [(span, f"[{argument.role} ", "]") for argument in predicate.arguments for span in argument.characters]
    first_start = min((span.start for span, _, _ in labels), default=0)
    split_offset = predicate.characters[0].start if predicate.characters else first_start
    left, right = _insert_delimiters(text, labels, split_offset)
    if (excess := min(_measure_width(left) - _LEFT_WIDTH + 1, first_start)) > 1:
        left = "…" + left[excess:]
    right += "".join(f" [{argument.role} ∅]" for argument in predicate.arguments if not argument.characters)
    prefix = f"{match.sentence_id:<{_ID_WIDTH}} {predicate.sense or '-':<{_SENSE_WIDTH}} "
    padding = " " * (_ID_WIDTH + _SENSE_WIDTH + 2 + _LEFT_WIDTH - _measure_width(prefix + left))
    return _CONTROL_CHARACTERS.sub(" ", prefix + padding + left + right)


def to_json_object(match: SearchMatch) -> dict[str, Any]:
    """Return ``match`` as a flat object, in which each label has its text and its character spans."""

    def locate_label(label: ArgumentRecord | PredicateRecord) -> dict[str, Any]:
        return {"text": " … ".join(match.text[start:end] for start, end in label.characters), "spans": label.characters}

    predicate = match.predicate
    arguments = [
        {
            "role": argument.role,
            **locate_label(argument),
            "relation": argument.relation or None,
            "preposition": argument.preposition or None,
            "matches": argument in match.matching_arguments,
        }
        for argument in predicate.arguments
    ]
    return {
        "sentence_id": match.sentence_id,
        "text": match.text,
        "lemma": predicate.lemma,
        "sense": predicate.sense,
        "confidence": predicate.confidence,
        "predicate": locate_label(predicate),
        "arguments": arguments,
    }


def format_count_lines(counts: Counter[tuple[str, str | None]]) -> list[str]:
    """Return a line for each lemma and sense in ``counts``, most frequent first, and then their total."""
    width = max((len(lemma) for lemma, _ in counts), default=0)
    lines = [f"{count:>9,}  {lemma:<{width}}  {sense or '-'}" for (lemma, sense), count in counts.most_common()]
    return [*(_CONTROL_CHARACTERS.sub(" ", line) for line in lines), f"{counts.total():>9,}  in total"]


def _measure_width(text: str) -> int:
    """Every character before the combining marks takes one cell, and ``len`` is much faster."""
    return cell_len(text) if _NON_UNIT_WIDTH.search(text) else len(text)


def _insert_delimiters(text: str, labels: Iterable[tuple[Span, str, str]], split_offset: int) -> tuple[str, str]:
    """Return ``text`` with each label's opening and closing delimiter, split before the label at ``split_offset``."""
    delimiters = []
    for (start, end), opening, closing in labels:
        delimiters += [(start, 1, -end, opening), (end, 0, -start, closing)]
    sides, previous_offset = ["", ""], 0
    for offset, is_opening, _, delimiter in sorted(delimiters):
        sides[offset > split_offset] += text[previous_offset:offset]
        sides[(offset, is_opening) > (split_offset, 0)] += delimiter
        previous_offset = offset
    return sides[0], sides[1] + text[previous_offset:]
