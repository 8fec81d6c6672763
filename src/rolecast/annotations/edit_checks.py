"""The conditions that no edit may violate, even with the reviewer's confirmation."""

from collections.abc import Sequence

from rolecast.annotations.descriptions import format_label
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.sentence_review import Decision, ReviewStatus, iter_decisions
from rolecast.errors import RolecastError
from rolecast.model import Sentence

_MAX_NAME_LENGTH = 200


def check_label_name(name: str) -> None:
    """Raise ``RolecastError`` unless ``name`` can be written as a sense or a role in every format."""
    if len(name) > _MAX_NAME_LENGTH:
        raise RolecastError(f"A name can have at most {_MAX_NAME_LENGTH} characters, but this has {len(name):,}.")
    if any(character.isspace() or character < " " for character in name):
        raise RolecastError(f"A name cannot contain spaces or control characters, but {name!r} does.")
    if not any(map(str.isalnum, name)):
        raise RolecastError(f"“{name}” is not a name: it needs a letter or a digit. To remove a label, reject it.")


def check_tokens(tokens: Sequence[int], sentence: Sentence) -> None:
    """Raise ``RolecastError`` unless ``tokens`` are indices into ``sentence``."""
    if (max_token := max(tokens, default=-1)) >= (token_count := len(sentence.words)):
        raise RolecastError(f"Token index {max_token} is out of range: the sentence has only {token_count} tokens.")


def check_no_conflict(edited: Decision, siblings: list[Decision], one_sense_per_token: bool) -> None:
    """Raise an error if any of ``siblings`` is ``edited`` or, with ``one_sense_per_token``, has its head."""
    for sibling in siblings if edited.is_active else ():
        if sibling is not edited and sibling.is_active:
            name = sibling.label.name
            if sibling.label == edited.label:
                raise RolecastError(f"{name} is already on these tokens.")
            if one_sense_per_token and sibling.label.head == edited.label.head:
                raise RolecastError(f"This token already has the roleset {name}. Change or reject that label first.")


def list_unresolved_labels(overlay: PairOverlay) -> list[str]:
    """Return a description of each unresolved label of ``overlay``, except under a predicate that was removed."""
    sentence = overlay.pair.target
    return [
        (decision.label.name or "predicate") if decision.label.is_unplaced else format_label(sentence, decision.label)
        for parent, decision in iter_decisions(overlay.decisions)
        if decision.status is ReviewStatus.UNRESOLVED and not (parent and parent.status is ReviewStatus.REJECTED)
    ]
