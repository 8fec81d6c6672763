"""Frame files in the layout of PropBank 3.4, one per lemma."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rolecast.corpus.predicate_records import format_pattern
from rolecast.formats.xml import DECLARATION, escape_text, format_attributes
from rolecast.inventory import Role
from rolecast.model import Sentence, Span, get_token_indices, normalize_role
from rolecast.publishing.entries import Lexicon, LexiconSense
from rolecast.publishing.usage import Example

MAX_EXAMPLES, MAX_PATTERNS = 5, 8
_DOCTYPE = (
    '<!DOCTYPE frameset PUBLIC "-//PB//PropBank Frame v3.4 Transitional//EN"'
    ' "http://propbank.org/specification/dtds/v3.4/frameset.dtd">\n'
)
_ALIAS_POS_BY_TAG = {"VERB": "v", "NOUN": "n", "PROPN": "n", "ADJ": "j"}
# The values that the DTD allows. VSP, "verb specific", stands for any other function tag.
_FUNCTIONS = re.compile("PAG|PPT|GOL|CXN|VSP|COM|ADJ|CAU|PRP|MNR|EXT|LOC|REC|DIR|ADV|TMP|PRD")
_ARGUMENT_TYPES = re.compile(
    "([RC]-)?ARG([0-7]|M-(ADV|CAU|COM|DIR|EXT|LOC|MNR|MOD|PRP|TMP))|(C-)?ARGM-(ADJ|DIS|DSP|NEG|CXN)"
    "|(R-)?ARGM-(GOL|PNC|PRD)|ARGM-(LVB|PRR|PRX|REC)"
)

_escape = partial(escape_text, losses=Counter[str]())
_format_attributes = partial(format_attributes, losses=Counter[str]())


def write_frame_files(lexicon: Lexicon, directory: Path, file_stems: dict[str, str]) -> None:
    """Write a frame file for each lemma of ``lexicon`` in ``directory``, named as ``file_stems`` says."""
    for lemma, rolesets in lexicon.group_by_lemma().items():
        lines = [f"  <predicate{_format_attributes({'lemma': rolesets[0].name.rpartition('.')[0]})}>"]
        lines += [f"    {line}" for roleset in rolesets for line in _format_roleset(roleset, lexicon.inventory_version)]
        content = "\n".join([f"{DECLARATION}{_DOCTYPE}<frameset>", *lines, "  </predicate>", "</frameset>", ""])
        (directory / f"{file_stems[lemma]}.xml").write_bytes(content.encode())


def _format_roleset(roleset: LexiconSense, version: str | None) -> Iterator[str]:
    usage, link = roleset.usage, {"resource": "PropBank", "version": version or "unknown"}
    yield f"<roleset{_format_attributes({'id': roleset.name, 'name': roleset.description})}>"
    yield "  <aliases>"
    for pos in dict.fromkeys(_ALIAS_POS_BY_TAG.get(tag, "x") for tag in roleset.tags):
        yield f'    <alias pos="{pos}">{_escape(roleset.name.rpartition(".")[0])}</alias>'
    yield "  </aliases>"
    yield "  <roles>"
    for role in roleset.roles:
        yield from _format_role(role, next(iter(roleset.source_counts)), link)
    yield "  </roles>"
    yield "  <lexlinks>"
    for sense, count in roleset.source_counts.items():
        attributes = {"class": sense, "confidence": f"{count / usage.count:.2f}", **link, "src": "rolecast"}
        yield f"    <lexlink{_format_attributes(attributes)}/>"
    yield "  </lexlinks>"
    yield (
        f"  <note>Occurrences: {usage.count}; projected: {usage.projected_count}; validated: {usage.validated_count};"
        f" mean confidence: {usage.mean_confidence:.2f}</note>"
    )
    for pattern, count in usage.list_patterns(MAX_PATTERNS):
        yield f"  <note>Pattern: {_escape(format_pattern(pattern))} ×{count}</note>"
    for example in usage.select_examples(MAX_EXAMPLES):
        yield from _format_example(example)
    yield "</roleset>"


def _format_role(role: Role, source_roleset: str, link: dict[str, str]) -> Iterator[str]:
    if not (match := re.fullmatch("ARG([0-7])|ARGM-(.+)", role.name)):
        return
    function = match[2] or role.function
    if match[2] and not _FUNCTIONS.fullmatch(function):
        return
    attributes = {
        "descr": role.description or f"{role.name} of {source_roleset}",
        "f": function if _FUNCTIONS.fullmatch(function) else "VSP",
        "n": match[1] or "M",
    }
    yield f"    <role{_format_attributes(attributes)}>"
    link_attributes = _format_attributes({"class": source_roleset, **link})
    yield f"      <rolelinks><rolelink{link_attributes}>{role.name}</rolelink></rolelinks>"
    yield "    </role>"


def _format_example(example: Example) -> Iterator[str]:
    """Offsets count the space-separated tokens of the example's text from 0, and ``end`` is inclusive."""
    sentence, record = example.sentence, example.record
    words = ["_".join(word.split()) or "_" for word in sentence.words]

    def format_words(tokens: list[int]) -> str:
        return _escape(" ".join(words[token] for token in tokens))

    pattern = " ".join(sorted(normalize_role(argument.role) for argument in record.arguments if argument.characters))
    tokens = sentence.propositions[0].tokens
    yield f"  <example{_format_attributes({'name': pattern, 'src': sentence.id})}>"
    yield f"    <text>{_escape(' '.join(words))}</text>"
    yield "    <propbank>"
    yield f'      <rel relloc="{" ".join(map(str, tokens))}">{format_words(tokens)}</rel>'
    for argument, spans in zip(record.arguments, _get_argument_spans(sentence, example), strict=True):
        for index, span in enumerate(spans):
            role = "C-" * bool(index) + normalize_role(argument.role)
            if _ARGUMENT_TYPES.fullmatch(role):
                text = format_words(get_token_indices([span]))
                yield f'      <arg type="{role}" start="{span.start}" end="{span.end - 1}">{text}</arg>'
    yield "    </propbank>"
    yield "  </example>"


def _get_argument_spans(sentence: Sentence, example: Example) -> Iterator[tuple[Span, ...]]:
    """An argument with only a head gets the phrase that its record has."""
    for argument, record in zip(sentence.propositions[0].arguments, example.record.arguments, strict=True):
        yield argument.spans or tuple(filter(None, map(sentence.get_token_span, record.characters)))
