"""A source corpus and its translation, read as sentence pairs from two files or from one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Literal, TypeVar

from rolecast.corpus.word_sequences import Words
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus, is_parallel, read_corpus, read_parallel
from rolecast.formats.text import build_raw_sentence
from rolecast.model import CorpusInfo, Sentence
from rolecast.syntax import check_language
from rolecast.utils.files import DecodingError, PathLike
from rolecast.utils.progress import log

Item = TypeVar("Item")

_TOKENIZATION_SAMPLE_SIZE = 50


@dataclass(frozen=True)
class ParallelText:
    """The paths and read options of a parallel text. Side 0 is the source, and side 1 is the target."""

    source: PathLike
    target: PathLike | None
    """None if ``source`` contains both sides."""
    languages: tuple[str | None, str | None] = (None, None)
    """Not normalized: ``pt-BR`` selects a variant in a TMX file, and ``zh-Hant`` a translation model's script."""
    formats: tuple[str | None, str | None] = (None, None)
    tokenized: bool = False
    encoding: str = "utf-8"
    """One encoding for both sides, or one per side: ``utf-8,cp1252``."""
    skip_damaged: bool = False
    columns: str | None = None
    """The source and target columns of a table, by heading or 1-based number: ``2,4``."""
    sheet: str | None = None
    file_order: Literal["natural", "name"] = "natural"
    """The order of a directory's files. Version 0.1.0 sorted them by name, with ``10.txt`` before ``2.txt``."""
    skipped_errors: list[InputError] = field(default_factory=list, init=False, compare=False)
    """The errors of a single file's skipped pairs, set when an iteration completes."""

    def __post_init__(self) -> None:
        for language in filter(None, self.languages):
            check_language(language)
        if (self.columns, self.sheet) != (None, None) and self.target is not None:
            raise RolecastError("--columns and --sheet apply to one table with both sides. Omit them, or omit TARGET.")

    @cached_property
    def corpora(self) -> tuple[Corpus, Corpus] | None:
        """The source and target corpus, or None if a single file contains both sides."""
        if self.target is not None:
            return self.read_source_corpus(), self._read_corpus(self.target, 1)
        if not is_parallel(self.source, encoding=self.encoding):
            self.read_source_corpus()  # Raises a more specific error for markup.
            remedy = "Pass its translation too, or pass one file with both sides: |||, TSV, CSV, .xlsx or TMX."
            raise InputError(self.source, None, "this is not parallel text", remedy)
        return None

    @property
    def source_info(self) -> CorpusInfo:
        """The metadata of the source corpus."""
        return self.corpora[0].info if self.corpora else CorpusInfo(format="text")

    @property
    def target_format(self) -> str:
        """The format name of the target corpus."""
        return self.corpora[1].format if self.corpora else "text"

    @cached_property
    def untokenized_sides(self) -> list[int]:
        """The sides that require tokenization, determined from their first sentences."""
        pairs = zip(*map(self.iter_side, range(2)), strict=False) if self.corpora else self.iter_sentence_pairs()
        sample = list(islice(pairs, _TOKENIZATION_SAMPLE_SIZE))
        return [side for side in range(2) if not all(pair[side].tokenized for pair in sample)]

    @property
    def files(self) -> list[PathLike]:
        """The paths of all input files."""
        return [file for corpus in self.corpora for file in corpus.files] if self.corpora else [self.source]

    def get_links_encoding(self, links_path: PathLike) -> str:
        """Return the text's encoding if ``links_path`` is the parallel text's own file, or else UTF-8."""
        is_same_file = self.target is None and Path(links_path).resolve() == Path(self.source).resolve()
        return self.encoding if is_same_file else "utf-8"

    def read_source_corpus(self) -> Corpus:
        """Return ``source`` as a monolingual corpus."""
        return self._read_corpus(self.source, 0)

    def _read_corpus(self, path: PathLike, side: int) -> Corpus:
        encoding = self._get_encodings()[side]
        with self._suggest_side_encoding():
            corpus = read_corpus(
                path, self.formats[side], tokenized=self.tokenized, encoding=encoding, skip_damaged=self.skip_damaged
            )
        corpus.require_words()
        if self.file_order == "name":
            corpus.sources.sort(key=lambda source: Path(source.path))
        return corpus

    def _get_encodings(self) -> list[str]:
        return [encoding.strip() for encoding in (self.encoding.split(",", 1) * 2)[:2]]

    @contextmanager
    def _suggest_side_encoding(self) -> Iterator[None]:
        """Make a decoding error suggest an option for its side only. Decoding UTF-8 as cp1252 would corrupt it."""
        try:
            yield
        except DecodingError as error:
            if self.target is None:
                raise
            encodings = self._get_encodings()
            encodings[Path(error.path).is_relative_to(self.target)] = "cp1252"
            remedy = f"Save it as UTF-8, or pass the encoding of each side, such as --encoding {','.join(encodings)}."
            raise DecodingError(error.path, error.line, error.cause, remedy) from None

    def iter_side(self, side: int) -> Iterator[Sentence]:
        """Yield all the sentences of ``side``, even if the other side has fewer."""
        with self._suggest_side_encoding():
            yield from self.corpora[side] if self.corpora else (pair[side] for pair in self.iter_sentence_pairs())

    def iter_sentence_pairs(self) -> Iterator[tuple[Sentence, Sentence]]:
        """Yield the (source, target) sentence pairs. Raise ``RolecastError`` if the sides differ in length."""
        if self.corpora:
            return self._zip_sides(*self.corpora)
        build_sentence = Sentence.from_line if self.tokenized else build_raw_sentence
        return (
            (build_sentence(str(line_number), source), build_sentence(str(line_number), target))
            for line_number, (source, target) in enumerate(self._read_single_file(), 1)
        )

    def _read_single_file(self) -> Iterator[tuple[str, str]]:
        errors: list[InputError] = []
        yield from read_parallel(
            self.source,
            *self.languages,
            encoding=self.encoding,
            tokenized=self.tokenized,
            columns=self.columns,
            sheet=self.sheet,
            skipped_errors=errors if self.skip_damaged else None,
        )
        if errors and not self.skipped_errors:
            self.skipped_errors.extend(errors)
            first = errors[0]
            log.warning(
                f"Malformed pairs read as empty: {len(errors)}. First: {first.path}:{first.line}: {first.cause}."
            )

    def iter_word_pairs(self) -> Iterator[tuple[Words, Words]]:
        """Yield only the words of each pair, which is faster than :meth:`iter_sentence_pairs`."""
        if self.corpora:
            return self._zip_sides(*(corpus.read_word_lists() for corpus in self.corpora))
        return ((source.words, target.words) for source, target in self.iter_sentence_pairs())

    def _zip_sides(self, sources: Iterable[Item], targets: Iterable[Item]) -> Iterator[tuple[Item, Item]]:
        pairs = zip_longest(sources, targets)
        with self._suggest_side_encoding():
            for pair in pairs:
                if pair[0] is None or pair[1] is None:
                    if any(map(_has_words, chain(pair, chain.from_iterable(pairs)))):
                        raise self._build_length_error()
                    return  # Trailing empty lines do not affect the pairing.
                yield pair

    def _build_length_error(self) -> RolecastError:
        source_count, target_count = (sum(1 for _ in corpus.read_word_lists()) for corpus in self.corpora or ())
        return RolecastError(
            f"{self.source} has {source_count:,} sentences, but {self.target} has {target_count:,}. Each sentence "
            "needs its translation at the same index, or an empty line if it has none. Run `rolecast check` to locate "
            "the drift, or pass --documents to align the sentences."
        )


def _has_words(item: object) -> bool:
    return bool(item.words if isinstance(item, Sentence) else item)
