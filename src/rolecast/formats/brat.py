"""Reader for brat's stand-off format: a ``.ann`` file of annotations, beside a ``.txt`` file with a sentence per line.

T1  Entity 0 10                           The farmer
T2  Commerce_sell 11 15                   sold
E1  Commerce_sell:T2 Seller:T1            an event is a proposition
R1  ARG0 Arg1:T2 Arg2:T1                  and so is the source of relations that are PropBank roles
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, product
from pathlib import Path

from msgspec import structs

from rolecast.formats.offsets import Utf16Index, build_proposition
from rolecast.formats.streams import Source
from rolecast.formats.text import build_raw_sentence
from rolecast.model import CorpusInfo, Coverage, Sentence, Span, normalize_role
from rolecast.utils.files import PathLike, get_uncompressed_name

_TEXT_BOUND = re.compile(r"(T\S*)\s+(\S+) +([0-9]{1,9} [0-9]{1,9}(?:;[0-9]{1,9} [0-9]{1,9})*)(?:\s(.*))?")
_LINKS = re.compile(r"([ER]\S*)((?:\s+[^\s:]+)?(?:\s+\S+:[^\s:]+)+)\s*")
_PROPBANK_ROLE = re.compile(r"([RC]-)?ARG[0-9AM].*")
_UNREAD_KINDS = {"A": "attributes", "M": "attributes", "N": "normalizations", "#": "notes", "*": "equivalences"}


@dataclass
class _Annotation:
    line_number: int
    type: str
    spans: list[Span] = field(default_factory=list)
    """Of a text-bound annotation."""
    text: str = ""
    trigger_id: str = ""
    links: list[tuple[str, str]] = field(default_factory=list)
    """Each role, with the id of its target."""


def find_text_file(path: PathLike) -> Path:
    """Return the path of the text that the ``.ann`` file at ``path`` annotates, compressed or not."""
    name = get_uncompressed_name(path)
    compression_suffix = Path(path).name.removeprefix(name.name)
    paths = [Path(path).with_name(name.stem + suffix) for suffix in (".txt", ".TXT", f".txt{compression_suffix}")]
    return next(filter(Path.exists, paths), paths[0])


def read_header(source: Source) -> CorpusInfo:
    """Return metadata that names JSON Lines, which stores every label, as the format to write ``source`` back in."""
    return CorpusInfo(format="jsonl")


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the lines of the text that ``source`` annotates."""
    if not (text_path := find_text_file(source.path)).is_file():
        raise source.build_error(None, f"its text, {text_path.name}, is missing", "Put it in the same directory.")
    lines = list(Source(text_path, source.encoding).read_lines())
    annotations = _read_annotations(source)
    line_starts = _convert_offsets(source, [entry for entry in annotations.values() if entry.spans], lines)

    def get_spans(annotation: _Annotation, target_id: str) -> list[Span]:
        """An event has the position of its trigger."""
        target = annotations.get(target_id)
        if not (target := annotations.get(target.trigger_id, target) if target else None) or not target.spans:
            raise source.build_error(annotation.line_number, f"{target_id} is not defined", "Correct the file.")
        return target.spans

    predicates = _collect_predicates(source, annotations)
    predicates_by_line: dict[int, list[_Annotation]] = defaultdict(list)
    for predicate in predicates:
        first_span = get_spans(predicate, predicate.trigger_id or predicate.links[0][1])[0]
        predicates_by_line[bisect_right(line_starts, first_span.start) - 1].append(predicate)

    def parse_line(line_index: int, default_id: str) -> Sentence:
        text = lines[line_index].strip(" \t")
        offset = line_starts[line_index] + lines[line_index].index(text)
        sentence = Sentence.from_line(default_id, text) if source.tokenized else build_raw_sentence(default_id, text)

        def shift_spans(predicate: _Annotation, target_id: str) -> list[Span]:
            return [Span(start - offset, end - offset) for start, end in get_spans(predicate, target_id)]

        propositions = [
            build_proposition(
                source,
                sentence,
                shift_spans(predicate, predicate.trigger_id) if predicate.trigger_id else [],
                predicate.type,
                [(role, shift_spans(predicate, target_id)) for role, target_id in predicate.links],
            )
            for predicate in predicates_by_line[line_index]
        ]
        if propositions and not propositions[0].predicate:
            arguments = tuple(argument for proposition in propositions for argument in proposition.arguments)
            propositions = [structs.replace(propositions[0], arguments=arguments)]
        coverage = Coverage.FULL if predicates and sentence.words else Coverage.NONE
        return structs.replace(sentence, propositions=tuple(propositions), coverage=coverage)

    return source.parse_records(range(len(lines)), parse_line)


def _read_annotations(source: Source) -> dict[str, _Annotation]:
    annotations: dict[str, _Annotation] = {}
    for line_number, line in enumerate(source.read_lines(), 1):
        if match := _TEXT_BOUND.fullmatch(line.strip()):
            spans = [Span(*map(int, offsets.split())) for offsets in match[3].split(";")]
            annotation = _Annotation(line_number, match[2], spans, match[4] or "")
        elif match := _LINKS.fullmatch(line):
            type_entry, *link_entries = match[2].split()
            type_name, _, trigger_id = type_entry.partition(":")  # A relation has no trigger.
            links = [(role, target_id) for role, _, target_id in (entry.rpartition(":") for entry in link_entries)]
            annotation = _Annotation(line_number, type_name, trigger_id=trigger_id, links=links)
        elif line[:1] in _UNREAD_KINDS:
            source.report_unread(_UNREAD_KINDS[line[0]])
            continue
        elif not line.strip():
            continue
        if not match or match[1] in annotations:
            cause = f"the id {match[1]} is repeated" if match else "the line is not a brat annotation"
            raise source.build_error(line_number, cause, "Correct the file.")
        annotations[match[1]] = annotation
    return annotations


def _convert_offsets(source: Source, annotations: list[_Annotation], lines: list[str]) -> list[int]:
    """Make the spans of ``annotations`` index their text, and return the offset at which each of ``lines`` starts.

    Programs differ on whether offsets count a byte-order mark, carriage returns and UTF-16 units. An annotation quotes
    its text, which shows the convention.
    """
    first_mismatches = []
    for prefix, newline, is_utf16 in product(("", "\ufeff"), ("\n", "\r\n"), (False, True)):
        text = prefix + newline.join(lines)
        convert_offsets = Utf16Index(text if is_utf16 else "").convert_offsets
        converted_spans = []
        for annotation in annotations:
            spans = [Span(*convert_offsets(list(span))) for span in annotation.spans]
            covered_text = " ".join(text[start:end] for start, end in spans)
            if not covered_text or (annotation.text and covered_text.split() != annotation.text.split()):
                first_mismatches.append((annotation.line_number, annotation.text))
                break
            converted_spans.append(spans)
        else:
            for annotation, spans in zip(annotations, converted_spans, strict=True):
                annotation.spans = spans
            return list(accumulate((len(line) + len(newline) for line in lines[:-1]), initial=len(prefix)))
    line_number, quoted_text = max(first_mismatches)
    cause = f"{find_text_file(source.path).name} does not have {quoted_text!r} at these offsets"
    raise source.build_error(line_number, cause, "Check whether the text changed after annotation.")


def _collect_predicates(source: Source, annotations: dict[str, _Annotation]) -> list[_Annotation]:
    """Return the events and the sources of role relations. With neither, each entity is a plain span."""
    predicates = {name: annotation for name, annotation in annotations.items() if annotation.trigger_id}
    for event in predicates.values():
        roles = {role for role, _ in event.links}  # brat numbers the repetitions of a role: Theme, Theme2.
        event.links = [
            (base_role if (base_role := re.sub(r"-?[0-9]$", "", role)) in roles else role, target_id)
            for role, target_id in event.links
        ]
    event_ids = {event.trigger_id: name for name, event in predicates.items()}
    for relation in [entry for entry in annotations.values() if not entry.spans and not entry.trigger_id]:
        if len(relation.links) != 2 or not _PROPBANK_ROLE.fullmatch(normalize_role(relation.type.upper())):
            source.report_unread(f"relation {relation.type}")
            continue
        (_, predicate_id), (_, target_id) = relation.links
        sense = annotations[predicate_id].type if predicate_id in annotations else ""
        predicate = _Annotation(relation.line_number, sense, trigger_id=predicate_id)
        predicates.setdefault(event_ids.get(predicate_id, predicate_id), predicate).links.append(
            (relation.type, target_id)
        )
    entities = {name: annotation for name, annotation in annotations.items() if annotation.spans}
    if not predicates:
        return [_Annotation(entity.line_number, "", links=[(entity.type, name)]) for name, entity in entities.items()]
    used_ids = {name for entry in predicates.values() for _, name in [("", entry.trigger_id), *entry.links]}
    for name, entity in entities.items():
        if name not in used_ids:
            source.report_unread(f"{entity.type} spans that fill no role")
    return list(predicates.values())
