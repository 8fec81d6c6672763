"""A language's tokenizer, tagger and parser. Each component is loaded on first use."""

from collections.abc import Iterable
from functools import cache, cached_property

from msgspec.structs import replace

from rolecast.errors import RolecastError
from rolecast.model import Sentence
from rolecast.model.limits import MAX_TEXT_LENGTH, MAX_WORD_COUNT, exceeds_limits
from rolecast.syntax.languages import check_language
from rolecast.syntax.parser import Parser, ParserBackend
from rolecast.syntax.pipelines import TOKENS_ONLY, PipelineInfo, find_pipeline, get_default_pipeline
from rolecast.syntax.spacy_backend import SpacyBackend
from rolecast.syntax.tokenization import Tokenizer
from rolecast.utils.progress import log
from rolecast.utils.workers import split_into_batches

_BATCH_SIZE = 1024
_TOKEN_COLUMNS = ("lemmas", "tags", "fine_tags", "features")


class Analyzer:
    """Tokenizes and parses text in ``language``, an ISO 639 code, with the models that ``backend`` loads."""

    def __init__(self, language: str, backend: ParserBackend) -> None:
        self.language = language
        self.name = backend.name
        """The pipeline's name and version, or ``none``."""
        self.pipeline = backend.pipeline
        """The ``pipeline`` argument for which :func:`load_analyzer` returns this analyzer."""
        self._backend = backend

    def tokenize(self, sentences: Iterable[Sentence]) -> list[Sentence]:
        """Return ``sentences`` with raw text tokenized. Labels keep their characters, and given tokens are kept.

        Raises ``RolecastError`` for a sentence that exceeds the size limits.
        """
        return [
            sentence if sentence.tokenized else _check_size(self._tokenizer(sentence))
            for sentence in map(_check_size, sentences)
        ]

    def analyze(self, sentences: Iterable[Sentence], *, keep_existing: bool = True) -> list[Sentence]:
        """Return ``sentences`` tokenized, with lemmas, tags, features and one Universal Dependencies tree each.

        With ``keep_existing``, a sentence's existing columns are preserved, and only the missing ones are filled.
        """
        return [
            sentence
            for batch in split_into_batches(sentences, _BATCH_SIZE)
            for sentence in self._analyze_batch(batch, keep_existing)
        ]

    def _analyze_batch(self, batch: list[Sentence], keep_existing: bool) -> list[Sentence]:
        batch = self.tokenize(batch)
        if not keep_existing:
            empty_columns = dict.fromkeys((*_TOKEN_COLUMNS, "heads", "relations"), ())
            batch = [replace(sentence, analyzer=None, **empty_columns) for sentence in batch]
        unparsed_indices = [
            index
            for index, sentence in enumerate(batch)
            if sentence.words and not (sentence.heads and sentence.tags and sentence.lemmas)
        ]
        if unparsed_indices and self._parser is not None:
            parses = self._parser.parse([batch[index] for index in unparsed_indices])
            for index, parsed in zip(unparsed_indices, parses, strict=True):
                batch[index] = merge_analysis(batch[index], replace(parsed, analyzer=self.name))
        return batch

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._backend.load_tokenizer())

    @cached_property
    def _parser(self) -> Parser | None:
        return self._backend.load_parser()


def _check_size(sentence: Sentence) -> Sentence:
    if exceeds_limits(sentence):
        raise RolecastError(
            f"Sentence {sentence.id} ({sentence.text[:30]!r}…) has more than {MAX_WORD_COUNT:,} words or "
            f"{MAX_TEXT_LENGTH:,} characters. Split it into sentences."
        )
    return sentence


def merge_analysis(original: Sentence, analyzed: Sentence) -> Sentence:
    """Return ``analyzed``, overridden by any lemmas, tags, features and tree that ``original`` has."""
    columns = {name: values for name in _TOKEN_COLUMNS if (values := getattr(original, name))}
    if original.heads:
        columns |= {"heads": original.heads, "relations": original.relations}
    return replace(analyzed, analyzer=original.analyzer, **columns) if columns else analyzed


@cache
def _get_cached_analyzer(language: str, info: PipelineInfo) -> Analyzer:
    return Analyzer(language, SpacyBackend(language, info))


def load_analyzer(language: str, pipeline: str | None = None) -> Analyzer:
    """Return the analyzer for ``language``, cached per process.

    ``pipeline`` is a spaCy package or directory, ``none`` to only tokenize, or None for the language's default.
    If that default is not installed, the analyzer only tokenizes, and a warning says so.
    """
    info = find_pipeline(language, pipeline)
    if pipeline is None and info.source != get_default_pipeline(language):
        _warn_of_missing_pipeline(get_default_pipeline(language))
    return _get_cached_analyzer(check_language(language), info)


@cache
def _warn_of_missing_pipeline(name: str) -> None:
    log.warning(
        f"The spaCy pipeline {name} is not installed, so its language is only tokenized. For lemmas, trees and "
        f"higher accuracy, run `python -m spacy download {name}`."
    )


def load_installed_analyzer(language: str, pipeline: str | None = None) -> Analyzer:
    """Return ``load_analyzer(language, pipeline)``, or a tokenize-only analyzer if ``pipeline`` is unavailable."""
    try:
        return load_analyzer(language, pipeline or get_default_pipeline(language))
    except RolecastError:
        return load_analyzer(language, TOKENS_ONLY)
