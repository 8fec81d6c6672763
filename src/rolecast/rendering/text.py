"""Renders a sentence or a pair as plain text, for a terminal."""

import re

from rolecast.model import Pair, Sentence
from rolecast.rendering.label_views import LabelView, build_label_views, find_dropped_labels

# A terminal would interpret these instead of displaying them.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def render_sentence_text(sentence: Sentence, name: str = "") -> str:
    """Return the text of ``sentence``, prefixed with ``name``, followed by a line per proposition."""
    prefix = f"{name}  " if name else ""
    lines = [prefix + sentence.text]
    for views in build_label_views(sentence):
        ordered = sorted(views, key=lambda view: view.tokens[:1] or [len(sentence.words)])
        lines.append(" " * (len(prefix) + 2) + " ".join(map(_format_label, ordered)))
    return "\n".join(map(_replace_control_characters, lines))


def render_pair_text(pair: Pair, source_name: str = "source", target_name: str = "target") -> str:
    """Return both sentences of ``pair``, prefixed with ``source_name`` and ``target_name``, and its dropped labels."""
    lines = [render_sentence_text(pair.source, source_name), render_sentence_text(pair.target, target_name)]
    notes = list(filter(None, [describe_sentence_link(pair), pair.skipped and f"skipped: {pair.skipped}"]))
    for view, _ in find_dropped_labels(build_label_views(pair.source, pair.drops)):
        reason = view.drop_reason and view.drop_reason.description
        notes.append(f"dropped {_format_label(view)}: {reason}")
    return "\n".join(lines + [" " * (len(target_name) + 4) + _replace_control_characters(note) for note in notes])


def describe_sentence_link(pair: Pair) -> str | None:
    """Return a line about how sentence alignment merged ``pair`` or left it unmatched. None for any other pair."""
    if (link := pair.sentence_link) is None or len(link.source_ids) == len(link.target_ids) == 1:
        return None
    if not link.source_ids:
        description = "This sentence has no counterpart in the source"
    elif not link.target_ids:
        description = "This sentence has no counterpart in the translation"
    else:
        source_count, target_count = len(link.source_ids), len(link.target_ids)
        subject = "1 source sentence is" if source_count == 1 else f"{source_count} source sentences are"
        description = f"{subject} translated as {target_count}"
        if target_count > 1 and pair.target.id in link.target_ids:
            description += f", of which this is number {link.target_ids.index(pair.target.id) + 1}"
    return f"{description} (confidence {link.confidence:.2f})."


def _format_label(view: LabelView) -> str:
    return f"<{view.name} {view.text}>" if view.is_predicate else f"[{view.name} {view.text}]"


def _replace_control_characters(line: str) -> str:
    return _CONTROL_CHARACTERS.sub(" ", line)
