"""Static pages of a lexicon: ``index.html``, and a page per lemma in ``pages/``. They load nothing from the network."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rolecast.corpus.predicate_records import format_slot
from rolecast.corpus.query import fold_text
from rolecast.model import normalize_role
from rolecast.publishing.entries import Lexicon, LexiconSense
from rolecast.publishing.propbank_files import MAX_EXAMPLES, MAX_PATTERNS
from rolecast.publishing.usage import Example
from rolecast.rendering.templates import create_template_environment

_PAGES_DIRECTORY = "pages"
_COLOR_COUNT, _MAX_RELATED_LEMMAS, _MAX_REALIZATIONS = 6, 12, 4


class _Segment(NamedTuple):
    text: str
    kind: str
    """``predicate``, ``argument``, or empty for unlabelled text."""
    role: str = ""


def write_pages(lexicon: Lexicon, directory: Path, file_stems: dict[str, str]) -> None:
    """Write the pages of ``lexicon`` in ``directory``. ``file_stems`` names each lemma's page."""
    pages_directory, environment = directory / _PAGES_DIRECTORY, create_template_environment("rolecast.publishing")
    pages_directory.mkdir()
    for name in ("lexicon.css", "filter.js"):
        shutil.copyfile(Path(__file__).with_name("templates") / name, pages_directory / name)
    senses_by_lemma = dict(sorted(lexicon.group_by_lemma().items(), key=lambda item: (fold_text(item[0]), item[0])))
    lemma_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sense in lexicon.senses:
        for source_sense, count in sense.source_counts.items():
            lemma_counts[source_sense][sense.lemma] += count
    ranked_lemmas = {sense: counts.most_common(_MAX_RELATED_LEMMAS + 1) for sense, counts in lemma_counts.items()}
    is_propbank = lexicon.inventory_name == "propbank"
    title = f"{'PropBank' if is_propbank else 'FrameNet'} lexicon" + (
        f": {lexicon.language}" if lexicon.language else ""
    )
    environment.globals.update(title=title, language=lexicon.language or "", stems=file_stems, is_propbank=is_propbank)
    template = environment.get_template("lemma.html")
    for lemma, senses in senses_by_lemma.items():
        views = [_build_sense_view(sense, ranked_lemmas[next(iter(sense.source_counts))]) for sense in senses]
        (pages_directory / f"{file_stems[lemma]}.html").write_bytes(template.render(lemma=lemma, views=views).encode())
    page = environment.get_template("index.html").render(lexicon=lexicon, senses_by_lemma=senses_by_lemma)
    (directory / "index.html").write_bytes(page.encode())


def _build_sense_view(sense: LexiconSense, related_lemmas: list[tuple[str, int]]) -> dict[str, Any]:
    slots = sense.usage.count_slots()
    roles = [role for role in sense.roles if role.core or role.name in slots]
    role_rows = [
        (
            role,
            slots.get(role.name, Counter()).total(),
            [
                (format_slot(*slot), count)
                for slot, count in slots.get(role.name, Counter()).most_common(_MAX_REALIZATIONS)
                if any(slot)
            ],
        )
        for role in roles
    ]
    return {
        "sense": sense,
        "roles": role_rows,
        "colors": {role.name: f"c{index % _COLOR_COUNT}" for index, role in enumerate(roles)},
        "patterns": [
            ([(role, format_slot(relation, preposition)) for role, relation, preposition in pattern], count)
            for pattern, count in sense.usage.list_patterns(MAX_PATTERNS)
        ],
        "examples": [(example, list(_split_example(example))) for example in sense.usage.select_examples(MAX_EXAMPLES)],
        "related": [lemma for lemma, _ in related_lemmas if lemma != sense.lemma][:_MAX_RELATED_LEMMAS],
    }


def _split_example(example: Example) -> Iterator[_Segment]:
    """Where labels overlap, the predicate or else the shorter argument is shown."""
    text, record = example.sentence.text, example.record
    labels = [(span, "argument", normalize_role(label.role)) for label in record.arguments for span in label.characters]
    labels.sort(key=lambda label: label[0].end - label[0].start)
    labels = [(span, "predicate", "") for span in record.characters] + labels
    for start, end in pairwise(sorted({0, len(text), *(offset for span, _, _ in labels for offset in span)})):
        covering = [(kind, role) for span, kind, role in labels if span.start <= start and end <= span.end]
        kind = covering[0][0] if covering else ""
        if kind == "predicate":  # A frame element that the target itself expresses.
            role = next((role for span, _, role in labels if role and span == (start, end)), "")
        else:
            role = covering[0][1] if covering else ""
        yield _Segment(text[start:end], kind if text[start:end].strip() else "", role)
