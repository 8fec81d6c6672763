"""Streaming access to a corpus in any format, stored as a file or as a directory of files."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from msgspec import structs

from rolecast.errors import InputError
from rolecast.formats.brat import find_text_file
from rolecast.formats.corpus_files import detect_common_format, find_words_file, list_corpus_files
from rolecast.formats.detection import detect_xml_format
from rolecast.formats.directories import group_by_document, stage_directory, write_framenet_release
from rolecast.formats.losses import Capability, count_losses
from rolecast.formats.registry import (
    get_corpus_format,
    get_file_extension,
    get_writer,
    resolve_output_format,
)
from rolecast.formats.standoff import join_by_id, join_by_position
from rolecast.formats.streams import Sink, Source
from rolecast.formats.text import read_token_lists
from rolecast.model import CorpusInfo, Coverage, Sentence
from rolecast.utils.files import PathLike, get_uncompressed_name, write_text
from rolecast.utils.progress import log

_FRAME_FORMATS = ("framenet", "salsa")
_XML_FORMATS = (*_FRAME_FORMATS, "xmi")
_INVENTORY_SAMPLE_SIZE = 1000
_EMPTY_INFO = CorpusInfo()


@dataclass
class Corpus:
    """An iterable of sentences with distinct ids. Every iteration reads the files again."""

    path: Path
    format: str
    header: CorpusInfo
    """The metadata that the file declares."""
    sources: list[Source]
    skip_damaged: bool = False
    words_corpus: "Corpus | None" = None
    """The corpus that supplies the words of a stand-off file."""
    skipped_errors: list[InputError] = field(default_factory=list)
    """The errors of the skipped sentences, set when an iteration completes."""
    _is_unread_annotation_logged: bool = field(default=False, init=False, repr=False, compare=False)

    @cached_property
    def info(self) -> CorpusInfo:
        """``header``, with the format and the inventory inferred where it omits them."""
        info = structs.replace(self.header, format=self.header.format or self.format)
        if info.inventory or info.format in ("text", "bio"):
            return info
        return structs.replace(info, inventory=_infer_inventory(self._read_sentences(skipped_errors=[]), self.format))

    @property
    def files(self) -> list[PathLike]:
        """Every input path. No output may overwrite one of them."""
        words_files = self.words_corpus.files if self.words_corpus else ()
        text_files = [find_text_file(source.path) for source in self.sources if self.format == "brat"]
        return [self.path, *(source.path for source in self.sources), *words_files, *text_files]

    @property
    def has_words(self) -> bool:
        """False for a stand-off file that was not joined to its words."""
        return self.header.attributes.get("words") != "missing"

    @property
    def unread_annotation(self) -> list[str]:
        """The columns and layers that the files have but that are not read. Complete after one iteration."""
        return list(dict.fromkeys(description for source in self.sources for description in source.unread_annotation))

    def require_words(self) -> None:
        """Raise ``InputError`` if this is a stand-off file that was not joined to its words."""
        if not self.has_words:
            remedy = "Join it to its words first, with `rolecast convert --words`."
            raise InputError(self.path, None, "this stand-off file has no words", remedy)

    def __iter__(self) -> Iterator[Sentence]:
        errors: list[InputError] = []
        sentences = self._read_sentences(errors if self.skip_damaged else None)
        if self.words_corpus is not None:
            formats = self.format, self.words_corpus.format
            has_ids = all(Capability.IDS in get_corpus_format(format).capabilities for format in formats)
            join_labels = join_by_id if has_ids else join_by_position
            sentences = join_labels(sentences, self.words_corpus, self.path, self.words_corpus.path)
        if self.format != "text" and not self._is_unread_annotation_logged:
            sentences = self._log_unread_annotation(sentences)
        yield from sentences if self.format == "text" and len(self.sources) == 1 else deduplicate_ids(sentences)
        if errors and not self.skipped_errors:
            first_error = errors[0]
            log.warning(
                f"Malformed sentences read as empty: {len(errors)}. "
                f"First: {first_error.path}:{first_error.line}: {first_error.cause}."
            )
        self.skipped_errors = errors

    def _log_unread_annotation(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        has_labels = False
        for sentence in sentences:
            has_labels = has_labels or bool(sentence.propositions)
            yield sentence
        if self.unread_annotation and not self._is_unread_annotation_logged:
            prefix = "" if has_labels else "No predicate was found. "
            log.warning("%sNot read from %s: %s.", prefix, self.path, "; ".join(self.unread_annotation))
        self._is_unread_annotation_logged = True

    def read_word_lists(self) -> Iterator[Sequence[str]]:
        """Return an iterator over each sentence's words. For tokenized text, it builds no ``Sentence``."""
        if self.format == "text" and self.sources[0].tokenized and not self.skip_damaged:
            return chain.from_iterable(map(read_token_lists, self.sources))
        return (sentence.words for sentence in self)

    def _read_sentences(self, skipped_errors: list[InputError] | None) -> Iterator[Sentence]:
        for source in self.sources:
            sentences = get_corpus_format(self.format).read_sentences(replace(source, skipped_errors=skipped_errors))
            if len(self.sources) > 1:
                file_stem = get_uncompressed_name(source.path).stem
                sentences = (
                    sentence if sentence.document else structs.replace(sentence, document=file_stem)
                    for sentence in sentences
                )
            yield from sentences


def deduplicate_ids(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Yield ``sentences`` with a suffix on each repeated id: the second ``s1`` becomes ``s1~2``."""
    id_counts: dict[str, int] = {}
    for sentence in sentences:
        unique_id = sentence.id
        while unique_id in id_counts:
            id_counts[sentence.id] += 1
            unique_id = f"{sentence.id}~{id_counts[sentence.id]}"
        id_counts[unique_id] = 1
        yield sentence if unique_id == sentence.id else structs.replace(sentence, id=unique_id)


def read_corpus(
    path: PathLike,
    format: str | None = None,
    *,
    tokenized: bool = False,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    words: PathLike | None = None,
) -> Corpus:
    """Open a corpus for streaming.

    Args:
        path: A file, or a directory whose files are read in natural order: ``2.txt`` before ``10.txt``.
        format: One of ``INPUT_FORMATS``, or None to detect it. In a directory, it also selects the files.
        tokenized: Whether plain text is already split into tokens by spaces.
        encoding: The character encoding of the files.
        skip_damaged: Whether to read a malformed sentence as empty instead of raising ``InputError``.
        words: The corpus that supplies the words of a stand-off file.

    Returns:
        The corpus. Its sentences are parsed during iteration.
    """
    files = list_corpus_files(Path(path), format, encoding) if Path(path).is_dir() else [path]
    sources = [Source(file, encoding, tokenized) for file in files]
    format = format or detect_common_format(path, sources)
    read_header = get_corpus_format(format).read_header
    # The reader of a different XML format would find no sentences and report no error.
    if format in _XML_FORMATS and (xml_format := detect_xml_format(files[0])) in {*_XML_FORMATS, "tmx"} - {format}:
        remedy = "Omit the format, so that it is detected from the file."
        raise InputError(files[0], None, f"this is {xml_format}, not {format}", remedy)
    header = read_header(sources[0]) if read_header else _EMPTY_INFO
    is_standoff = header.attributes.get("words") == "missing"
    # Only sentence ids can confirm that a file with a similar name has the right words.
    if is_standoff and format == "conllup" and words is None and (words := find_words_file(Path(path))):
        log.info(f"Reading the words of {path} from {words}.")
    words_corpus = None if words is None else read_corpus(words, tokenized=True, encoding=encoding)
    if is_standoff and words is not None:
        attributes = {name: value for name, value in header.attributes.items() if name != "words"}
        header = structs.replace(header, attributes=attributes)
    return Corpus(Path(path), format, header, sources, skip_damaged, words_corpus)


def _infer_inventory(sentences: Iterable[Sentence], format: str) -> str | None:
    """Infer the inventory from the first sense: ``like.01`` is a roleset, and ``Experiencer_focus`` is a frame."""
    is_annotated = False
    for sentence in islice(sentences, _INVENTORY_SAMPLE_SIZE):
        is_annotated |= sentence.coverage != Coverage.NONE
        for proposition in sentence.propositions:
            if proposition.sense:
                return "framenet" if "." not in proposition.sense and proposition.sense[0].isupper() else "propbank"
            if not proposition.predicate:
                return None
    return "framenet" if format in _FRAME_FORMATS else "propbank" if is_annotated else None


def write_corpus(
    sentences: Iterable[Sentence], path: PathLike, format: str | None = None, *, info: CorpusInfo = _EMPTY_INFO
) -> Counter[str]:
    """Write a corpus atomically.

    Args:
        sentences: The sentences to write.
        path: The output. A directory, or a path with a trailing slash, receives a file per document, and for
            FrameNet also the index files.
        format: One of ``FORMATS``, or None to infer it from the extension of ``path``.
        info: The corpus metadata, which also selects among a format's layouts.

    Returns:
        Counts of the data that the format could not store, by description.
    """
    format = resolve_output_format(path, format)
    corpus_format = get_corpus_format(format)
    losses: Counter[str] = Counter()
    capabilities = corpus_format.capabilities
    if (info.format or format) == format and format != "text":  # A format writes back its own extra data.
        capabilities |= {Capability.EXTRAS}
    counted_sentences = count_losses(sentences, capabilities, losses)

    def write_file(file_sentences: Iterable[Sentence], file: PathLike) -> None:
        with write_text(file) as stream:
            get_writer(format)(file_sentences, Sink(stream, info, get_uncompressed_name(file).suffix.lower(), losses))

    if not is_directory_path(path):
        write_file(counted_sentences, path)
        return +losses
    with stage_directory(path) as directory:
        if format == "framenet":
            write_framenet_release(counted_sentences, directory, losses, info.language)
        else:
            for file_stem, document_sentences in group_by_document(counted_sentences):
                write_file(document_sentences, directory / f"{file_stem}{get_file_extension(format)}")
    return +losses


def is_directory_path(path: PathLike) -> bool:
    """Return whether ``path`` is an existing directory or has a trailing slash."""
    return Path(path).is_dir() or os.fspath(path).endswith(("/", os.sep))
