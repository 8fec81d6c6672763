"""What a run projected and dropped: a few lines for the terminal, and ``report.html``."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from rolecast.inventory import Inventory
from rolecast.model import DropReason
from rolecast.rendering import STYLESHEET, render_pair_html
from rolecast.rendering.templates import create_template_environment
from rolecast.report.findings import Findings
from rolecast.report.statistics import (
    LOW_PARALLELISM_THRESHOLD,
    MERGED_CATEGORY,
    TYPICAL_CATEGORY,
    UNMATCHED_CATEGORY,
    RunStatistics,
)
from rolecast.runs.directory import LEXICON_FILE
from rolecast.utils.files import write_text

_DISPLAY_LIMITS = {"max_lemmas": 3000, "max_senses": 6, "max_shifts": 100}
_DROP_DESCRIPTIONS = {reason.value: reason.description for reason in DropReason}
_DROP_EXPLANATIONS = {
    DropReason.PAIR_SKIPPED: "The pair was not aligned: a side is empty or too long, or the two are not translations.",
    DropReason.PREDICATE_UNLINKED: "The translation omits the predicate, or the aligner missed it.",
    DropReason.PREDICATE_CONFLICT: "Two source predicates are linked to one word of the translation.",
    DropReason.PREDICATE_DROPPED: "An argument cannot be projected without its predicate.",
    DropReason.ARGUMENT_UNLINKED: "The translation omits it, as with a dropped subject, or the aligner missed it.",
    DropReason.ARGUMENT_CONFLICT: "Its linked words already have another label of the same proposition.",
    DropReason.NOT_GIVEN: "It was projected to a word where the translation's own annotation has no such label.",
    DropReason.NOT_A_VERB: "Only verbs are transferred from a raw source, unless --predicates is all.",
    DropReason.OTHER_SENTENCE: "The line has several sentences, and a label cannot cross their boundary.",
    DropReason.OVERRIDDEN: "The corpus-level models outweigh this pair's links.",
}


class Section(NamedTuple):
    """An additional section of the report. ``html`` is inserted verbatim, so its producer must escape users' text."""

    title: str
    html: str


def format_summary(statistics: RunStatistics) -> str:
    """Return a few lines about ``statistics`` for the terminal."""
    skipped = f", of which skipped: {_format_counts(statistics.skipped)}" if statistics.skipped else ""
    lines = [f"{'Pairs':<12}{statistics.pair_count:,}{skipped}"]
    if link_counts := _summarize_link_shapes(statistics.link_shapes):
        lines.append(f"{'Sentences':<12}{', '.join(f'{count:,} {name}' for name, count in link_counts.items())}")
    for heading, counts in (("Predicates", statistics.predicates), ("Arguments", statistics.arguments)):
        parts = []
        if counts.source:
            percentage = _format_percentage(counts.projected, counts.source)
            parts.append(f"{counts.projected:,} of {counts.source:,} projected ({percentage})")
        if counts.unexpressed:
            parts.append(f"{counts.unexpressed:,} kept as unexpressed")
        if counts.added:
            parts.append(f"{sum(counts.added.values()):,} added")
        if parts:
            lines.append(f"{heading:<12}{', '.join(parts)}")
    if dropped := (statistics.predicates + statistics.arguments).dropped:
        lines.append(f"{'Dropped':<12}{_format_counts(dropped)}")
    if statistics.misaligned_ranges:
        longest = max(statistics.misaligned_ranges, key=lambda pair_range: pair_range.pair_count)
        lines.append(f"Pairs {longest.first:,} to {longest.last:,} align badly. {_get_drift_remedy(statistics)}")
    return "\n".join(lines)


def write_report(
    path: str | Path,
    statistics: RunStatistics,
    *,
    title: str,
    captions: Mapping[str, str],
    sections: Sequence[Section] = (),
    inventory: Inventory | None = None,
    findings: Findings | None = None,
) -> None:
    """Write the report as one self-contained page. Its only script searches the lexicon.

    Args:
        path: The HTML file to write.
        statistics: The run's counts and examples.
        title: The page's heading.
        captions: The run's settings, as display text by heading.
        sections: Additional sections.
        inventory: Supplies the definitions of senses and roles.
        findings: The lexicon and the divergences.
    """
    findings = findings or Findings([], {}, [])
    script = (Path(__file__).with_name("templates") / "search.js").read_text(encoding="utf-8")
    subject_shifts = [shift for shift in findings.shifts if shift.involves_subject]
    object_shifts = [shift for shift in findings.shifts if not shift.involves_subject]
    label_counts = statistics.predicates + statistics.arguments
    environment = create_template_environment("rolecast.report")
    environment.filters.update(percentage=_format_percentage, sort_by_count=_sort_by_count, reason=_format_reason)
    page = environment.get_template("report.html").render(
        title=title,
        statistics=statistics,
        captions=captions,
        sections=sections,
        dropped=label_counts.dropped,
        added=label_counts.added,
        drop_explanations=_DROP_EXPLANATIONS,
        link_counts=_summarize_link_shapes(statistics.link_shapes),
        sentence_categories=(MERGED_CATEGORY, UNMATCHED_CATEGORY),
        drift_remedy=_get_drift_remedy(statistics),
        typical_category=TYPICAL_CATEGORY,
        low_parallelism_threshold=LOW_PARALLELISM_THRESHOLD,
        drawing_style=STYLESHEET,
        render_pair=partial(render_pair_html, inventory=inventory, include_style=False),
        inventory=inventory,
        findings=findings,
        shift_groups=[("To or from the subject", subject_shifts), ("Between object and oblique", object_shifts)],
        links_by_relation={source: sum(targets.values()) for source, targets in findings.relations.items()},
        lexicon_file=LEXICON_FILE,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **_DISPLAY_LIMITS,
    )
    with write_text(path) as file:
        file.write(page)


def _summarize_link_shapes(shapes: Mapping[str, int]) -> dict[str, int]:
    names = {"1:1": "one-to-one", "1:0": "only in the source", "0:1": "only in the translation"}
    counts = {name: shapes.get(shape, 0) for shape, name in names.items()}
    counts["merged or split"] = sum(shapes.values()) - sum(counts.values())
    return {name: count for name, count in counts.items() if count}


def _get_drift_remedy(statistics: RunStatistics) -> str:
    if statistics.link_shapes:
        return "Check that this passage is a translation."
    return "Check for a missing or extra line, or pass --documents."


def _sort_by_count(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _format_reason(value: str) -> str:
    """Return the display text of a stored ``DropReason`` or ``SkipReason`` value."""
    return _DROP_DESCRIPTIONS.get(value, value)


def _format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} ({_format_reason(reason)})" for reason, count in _sort_by_count(counts))


def _format_percentage(count: int, total: int) -> str:
    return f"{count / total:.1%}" if total else "–"
