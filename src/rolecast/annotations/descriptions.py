"""Labels and decisions as text, for the review page and for messages."""

from rolecast.annotations.sentence_review import UNPLACED, Decisions, Label, ReviewStatus, iter_decisions
from rolecast.model import Argument, Sentence

_STATUS_SYMBOLS = {ReviewStatus.ACCEPTED: "✓", ReviewStatus.REJECTED: "✕"}


def get_label_text(sentence: Sentence, label: Label) -> str:
    """Return the words of ``label`` in ``sentence``, or ``∅`` with its kind if it is unexpressed."""
    if label.null_kind == UNPLACED:
        return "?"
    return sentence.label_text(Argument("", label.head, label.spans)) or f"∅ {label.null_kind or ''}".strip()


def abbreviate_text(text: str) -> str:
    """Return ``text`` without its middle if it is long, because a reviewer checks a label's boundaries."""
    words = text.split(" ")
    return text if len(words) <= 7 else " ".join([*words[:3], "⋯", *words[-3:]])


def format_label(sentence: Sentence, label: Label) -> str:
    """Return the name of ``label`` and its text in ``sentence``. A phrase includes its head, to show a moved head."""
    head = f" (● {sentence.words[label.head]})" if label.head is not None and len(label.tokens) > 1 else ""
    return f"{label.name or 'predicate'} “{abbreviate_text(get_label_text(sentence, label))}”{head}"


def format_decisions(sentence: Sentence, decisions: Decisions) -> list[str]:
    """Return a line for each accepted or rejected label among ``decisions``, which refer to ``sentence``."""
    return [
        f"{_STATUS_SYMBOLS[decision.status]} {format_label(sentence, decision.label)}"
        + (f" of “{get_label_text(sentence, parent.label)}”" if parent and parent.label.tokens else "")
        for parent, decision in iter_decisions(decisions)
        if decision.is_decided
    ]
