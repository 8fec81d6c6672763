"""The table of corpus formats, with look-up by name and by file extension."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from rolecast.errors import InputError, RolecastError
from rolecast.formats import (
    bio,
    brat,
    column_reader,
    conll09,
    conll12,
    conllu,
    conllup,
    framenet,
    framenet_writer,
    jsonl,
    salsa,
    salsa_writer,
    text,
    webanno,
    xmi,
    xmi_writer,
)
from rolecast.formats.losses import Capability
from rolecast.formats.streams import Sink, Source
from rolecast.model import CorpusInfo, Sentence
from rolecast.utils.files import PathLike, get_uncompressed_name


@dataclass(frozen=True)
class CorpusFormat:
    """A corpus format's file extensions, capabilities, reader and writer."""

    extensions: tuple[str, ...]
    """The default extension is first."""
    capabilities: frozenset[Capability]
    """The kinds of data that the format can store."""
    read_sentences: Callable[[Source], Iterator[Sentence]]
    write_sentences: Callable[[Iterable[Sentence], Sink], None] | None
    """None for a format that is only read."""
    read_header: Callable[[Source], CorpusInfo] | None = None
    """Set only for a format with a header or several layouts."""


_REGISTRY = {
    "jsonl": CorpusFormat(
        (".jsonl",), jsonl.CAPABILITIES, jsonl.read_sentences, jsonl.write_sentences, jsonl.read_header
    ),
    "conll09": CorpusFormat(
        (".conll09", ".conll2009"),
        conll09.CAPABILITIES,
        partial(column_reader.read_sentences, format="conll09"),
        conll09.write_sentences,
        partial(column_reader.read_header, format="conll09"),
    ),
    "conllu": CorpusFormat(
        (".conllu",), conllu.CAPABILITIES, conllu.read_sentences, conllu.write_sentences, conllu.read_header
    ),
    "conllup": CorpusFormat(
        (".conllup",), conllup.CAPABILITIES, conllup.read_sentences, conllup.write_sentences, conllup.read_header
    ),
    "conll12": CorpusFormat(
        (".conll12", ".gold_conll", ".conll2012", ".conll05", ".props"),
        conll12.CAPABILITIES,
        partial(column_reader.read_sentences, format="conll12"),
        conll12.write_sentences,
        partial(column_reader.read_header, format="conll12"),
    ),
    "framenet": CorpusFormat(
        (".xml",), framenet_writer.CAPABILITIES, framenet.read_sentences, framenet_writer.write_sentences
    ),
    "salsa": CorpusFormat(
        (".salsa.xml", ".salsa"), salsa_writer.CAPABILITIES, salsa.read_sentences, salsa_writer.write_sentences
    ),
    "bio": CorpusFormat((".bio", ".iob", ".iob2"), bio.CAPABILITIES, bio.read_sentences, bio.write_sentences),
    "xmi": CorpusFormat(
        (".xmi",), xmi_writer.CAPABILITIES, xmi.read_sentences, xmi_writer.write_sentences, xmi.read_header
    ),
    "text": CorpusFormat((".txt",), text.CAPABILITIES, text.read_sentences, text.write_sentences),
    "brat": CorpusFormat((".ann",), frozenset(), brat.read_sentences, None, brat.read_header),
    "webanno": CorpusFormat((), frozenset({Capability.IDS}), webanno.read_sentences, None, webanno.read_header),
}
INPUT_FORMATS = tuple(_REGISTRY)
FORMATS = tuple(format for format, corpus_format in _REGISTRY.items() if corpus_format.write_sentences)
"""The formats that are both read and written."""
INPUT_FORMAT_CHOICES, FORMAT_CHOICES = ", ".join(INPUT_FORMATS), ", ".join(FORMATS)


def get_corpus_format(format: str) -> CorpusFormat:
    """Return the registry entry named ``format``. Raises ``RolecastError`` for an unknown name."""
    if format not in _REGISTRY:
        raise RolecastError(f"There is no format named {format!r}. Choose from {INPUT_FORMAT_CHOICES}.")
    return _REGISTRY[format]


def get_writer(format: str) -> Callable[[Iterable[Sentence], Sink], None]:
    """Return the function that writes ``format``. Raises ``RolecastError`` if it is unknown or is only read."""
    if (write_sentences := get_corpus_format(format).write_sentences) is None:
        raise RolecastError(f"The format {format} is read, but not written. Choose from {FORMAT_CHOICES}.")
    return write_sentences


def get_file_extension(format: str) -> str:
    """Return the default file extension of ``format``, including the dot."""
    return get_corpus_format(format).extensions[0]


def find_format_by_extension(path: PathLike) -> str | None:
    """Return the format with the longest extension that matches ``path``, ignoring a compression suffix, or None."""
    file_name = get_uncompressed_name(path).name.lower()
    matches = [
        (len(extension), format)
        for format, corpus_format in _REGISTRY.items()
        for extension in corpus_format.extensions
        if file_name.endswith(extension)
    ]
    return max(matches)[1] if matches else None


def resolve_output_format(path: PathLike, format: str | None = None) -> str:
    """Return ``format`` after validating it or, if it is None, the format that the extension of ``path`` implies."""
    if resolved_format := format or find_format_by_extension(path):
        get_writer(resolved_format)
        return resolved_format
    cause = "the output format cannot be inferred from the file extension"
    raise InputError(path, None, cause, f"Pass --to with one of {FORMAT_CHOICES}.")
