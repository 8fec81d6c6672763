"""Documents as lists of sentences, and the pairing of source documents with their translations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from rolecast.corpus.parallel_text import ParallelText
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus, read_corpus
from rolecast.formats.detection import detect_input_format
from rolecast.formats.documents import is_rich_document, read_document
from rolecast.formats.line_wrapping import join_wrapped_lines
from rolecast.formats.registry import find_format_by_extension
from rolecast.formats.streams import Source
from rolecast.formats.text import build_raw_sentence
from rolecast.model import CorpusInfo, Sentence, Span
from rolecast.syntax.segmentation import find_sentence_spans
from rolecast.utils.files import PathLike, get_uncompressed_name, sort_naturally
from rolecast.utils.progress import log

_PLAIN_TEXT_EXTENSIONS = ("", ".txt", ".text")
_IGNORED_PREFIXES = (".", "~$", "__MACOSX", "README", "LICENSE", "LICENCE")
_MAX_LISTED_NAMES = 5


@dataclass(frozen=True)
class DocumentCollection:
    """A file or a directory in ``language``: running text to split into sentences, or a corpus that has sentences."""

    path: PathLike
    language: str
    format: str | None = None
    tokenized: bool = False
    encoding: str = "utf-8"
    skip_damaged: bool = False
    segmented: bool = False
    """Whether each line of running text is one sentence."""
    splits_text: bool = True
    """If False, plain text is read as a corpus with a sentence per line."""

    @cached_property
    def corpus(self) -> Corpus | None:
        """The corpus, or None for running text."""
        if self.splits_text and self._is_running_text():
            return None
        corpus = read_corpus(
            self.path, self.format, tokenized=self.tokenized, encoding=self.encoding, skip_damaged=self.skip_damaged
        )
        corpus.require_words()
        return corpus

    @property
    def info(self) -> CorpusInfo:
        """The corpus's metadata."""
        return self.corpus.info if self.corpus else CorpusInfo(format="text")

    @property
    def files(self) -> list[PathLike]:
        """Every input path."""
        return self.corpus.files if self.corpus else [self.path, *self._paths_by_name.values()]

    def __iter__(self) -> Iterator[Sentence]:
        if self.corpus:
            return iter(self.corpus)
        return (sentence for name in self._paths_by_name for sentence in self._read_sentences(name) if sentence.words)

    def read_documents(self) -> dict[str, list[Sentence]]:
        """Return the sentences of each document by name. With ``segmented``, an empty line is a sentence too."""
        if not self.corpus:
            return {name: list(self._read_sentences(name)) for name in self._paths_by_name}
        documents: dict[str, list[Sentence]] = {}
        for sentence in self.corpus:
            documents.setdefault(self._strip_language(sentence.document or ""), []).append(sentence)
        return documents

    @cached_property
    def _paths_by_name(self) -> dict[str, PathLike]:
        root = Path(self.path)
        if not root.is_dir():
            return {self._strip_language(get_uncompressed_name(root).stem): self.path}
        paths: dict[str, PathLike] = {}
        for path in sort_naturally(root.rglob("*")):
            relative_path = path.relative_to(root).with_name(get_uncompressed_name(path).name)
            is_ignored = any(part.startswith(_IGNORED_PREFIXES) for part in relative_path.parts)
            is_document = relative_path.suffix.lower() in (*_PLAIN_TEXT_EXTENSIONS, f".{self.language}")
            if path.is_file() and not is_ignored and (is_document or is_rich_document(path)):
                name = self._strip_language(relative_path.with_suffix("").as_posix())
                if paths.setdefault(name, path) != path:
                    cause = f"it has the same document name, {name!r}, as {paths[name]}"
                    raise InputError(path, None, cause, "Remove or rename one of them.")
        return paths

    def _is_running_text(self) -> bool:
        if self.format:
            return self.format == "text"
        paths = list(self._paths_by_name.values())
        corpus_file_count = sum(
            find_format_by_extension(path) not in (None, "text") for path in Path(self.path).rglob("*")
        )
        if corpus_file_count >= len(paths):
            return False
        return is_rich_document(paths[0]) or detect_input_format(Source(paths[0], self.encoding)) == "text"

    def _strip_language(self, name: str) -> str:
        return re.sub(rf"(?<=.)[._-]{re.escape(self.language)}$", "", name, flags=re.IGNORECASE)

    def _read_sentences(self, name: str) -> Iterator[Sentence]:
        text, spans = read_document(self._paths_by_name[name], self.encoding, segmented=self.segmented)
        if not self.segmented:
            spans = [
                Span(paragraph_start + start, paragraph_start + end)
                for paragraph_start, paragraph_end in spans
                for start, end in find_sentence_spans(text[paragraph_start:paragraph_end], self.language)
            ]
        build_sentence = Sentence.from_line if self.tokenized else build_raw_sentence
        id_prefix = re.sub(r"[\s/]+", "_", name) + "-" if Path(self.path).is_dir() else ""
        for number, span in enumerate(spans, 1):
            sentence_text = join_wrapped_lines(text[span.start : span.end])
            yield build_sentence(f"{id_prefix}{number}", sentence_text, document=name, document_span=span)


class DocumentPair(NamedTuple):
    """A document and its translation. A side is empty if it has no document with this name."""

    name: str
    source: list[Sentence]
    target: list[Sentence]


@dataclass(frozen=True)
class ParallelDocuments(ParallelText):
    """A parallel text whose sentences are not paired yet. It needs a ``target`` and both ``languages``."""

    segmented: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is None:
            raise RolecastError("--documents needs the translation as a second file or directory. Pass it as TARGET.")

    @classmethod
    def from_text(cls, text: ParallelText, *, segmented: bool = False) -> Self:
        """Return the files and options of ``text`` as documents. With ``segmented``, each line is one sentence."""
        options = {field.name: getattr(text, field.name) for field in fields(text) if field.init}
        return cls(**options, segmented=segmented)

    @cached_property
    def corpora(self) -> None:
        """None, since the sides are not parallel by index."""

    @cached_property
    def collections(self) -> list[DocumentCollection]:
        """The source and the target."""
        assert self.target is not None
        return [
            DocumentCollection(
                path, language or "", format, self.tokenized, encoding, self.skip_damaged, self.segmented
            )
            for path, language, format, encoding in zip(
                (self.source, self.target), self.languages, self.formats, self._get_encodings(), strict=True
            )
        ]

    @property
    def source_info(self) -> CorpusInfo:
        """The metadata of the source."""
        return self.collections[0].info

    @property
    def target_format(self) -> str:
        """The format name of the target."""
        return corpus.format if (corpus := self.collections[1].corpus) else "text"

    @property
    def files(self) -> list[PathLike]:
        """The paths of all input files."""
        return [file for collection in self.collections for file in collection.files]

    @property
    def is_paired_by_name(self) -> bool:
        """Whether a side is a directory of running text. Otherwise each side is aligned as one document."""
        return any(Path(collection.path).is_dir() and not collection.corpus for collection in self.collections)

    def read_document_pairs(self) -> list[DocumentPair]:
        """Return the document pairs. Raises ``InputError`` if a side has no text."""
        documents = self._pair_documents()
        for side, collection in enumerate(self.collections):
            if not any(sentence.words for _, *sides in documents for sentence in sides[side]):
                raise InputError(collection.path, None, "the input has no sentences", "Check the path.")
        return documents

    def _pair_documents(self) -> list[DocumentPair]:
        if not self.is_paired_by_name:
            sides = [list(side.corpus or next(iter(side.read_documents().values()))) for side in self.collections]
            name = next((sentence.document for sentence in sides[0] if sentence.document), "")
            return [DocumentPair(name, *sides)]
        sources, targets = (collection.read_documents() for collection in self.collections)
        if sources.keys().isdisjoint(targets):
            raise RolecastError(
                f"No document of {self.source} ({_format_names(list(sources))}) has the same name as one of "
                f"{self.target} ({_format_names(list(targets))}). Name each translation like its source."
            )
        if unpaired := sorted(sources.keys() ^ targets.keys()):
            log.warning("Documents that only one side has: %s.", _format_names(unpaired))
        return [DocumentPair(name, sources.get(name, []), targets.get(name, [])) for name in sources | targets]


def _format_names(names: list[str]) -> str:
    omitted_count = len(names) - _MAX_LISTED_NAMES
    return ", ".join(map(repr, names[:_MAX_LISTED_NAMES])) + (
        f" and {omitted_count:,} more" if omitted_count > 0 else ""
    )
