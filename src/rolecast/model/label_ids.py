"""Label ids that are stable across reruns.

A label id consists of the sentence's id, a digest of its text and the label's character offsets, as in
``s12@9f2c41d0/5-10/0-4`` for the argument at 0-4 of the predicate at 5-10. It omits senses and roles, which a rerun
may change, and token indices, which depend on the tokenizer.
"""

from collections import Counter
from hashlib import blake2b
from typing import NamedTuple

from rolecast.model.sentence import Sentence
from rolecast.model.spans import Span


class LabelIds(NamedTuple):
    """The label ids of one proposition and of its arguments."""

    proposition: str
    arguments: tuple[str, ...]


def get_sentence_key(sentence: Sentence) -> str:
    """Return the key of ``sentence``: its id and a digest of its text. All of its label ids have this prefix."""
    return f"{sentence.id}@{blake2b(sentence.text.encode(), digest_size=4).hexdigest()}"


def get_label_ids(sentence: Sentence) -> list[LabelIds]:
    """Return the label ids of each proposition of ``sentence``, in the order of ``sentence.propositions``."""
    id_counts: Counter[str] = Counter()

    def build_unique_id(parent_id: str, character_spans: tuple[Span, ...], fallback: str) -> str:
        offsets = ",".join(f"{start}-{end}" for start, end in character_spans)
        label_id = f"{parent_id}/{offsets or fallback}"
        id_counts[label_id] += 1
        return label_id if id_counts[label_id] == 1 else f"{label_id}~{id_counts[label_id]}"

    sentence_key = get_sentence_key(sentence)
    label_ids = []
    for proposition in sentence.propositions:
        proposition_id = build_unique_id(sentence_key, sentence.get_label_character_spans(proposition), "-")
        argument_ids = tuple(
            build_unique_id(proposition_id, sentence.get_label_character_spans(argument), argument.role)
            for argument in proposition.arguments
        )
        label_ids.append(LabelIds(proposition_id, argument_ids))
    return label_ids
