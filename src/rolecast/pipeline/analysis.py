"""The steps that tokenize and parse sentences."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner
from rolecast.model import Sentence
from rolecast.syntax import TOKENS_ONLY, get_analyzer_name, load_analyzer
from rolecast.syntax.pipelines import find_pipeline
from rolecast.syntax.reanalysis import reanalyze_sentences

if TYPE_CHECKING:
    from rolecast.pipeline.reading import InputSide

_TOKENIZE = Step("tokenize", "Tokenizing", __name__)
_ANALYZE = Step("analyze", "Parsing", __name__)
_REANALYZE = Step("reanalyze", "Parsing the translation with the models' pipeline", __name__)

_MAX_SHARDS_FOR_SHARED_WORKERS = 25
"""A parser grows to about a gigabyte in each worker over a large corpus, so each side gets new workers. On a small
corpus the parsers stay small, and importing spaCy a second time is the larger cost."""


class Language(NamedTuple):
    code: str
    pipeline: str | None
    """A spaCy pipeline, ``none``, or None for the language's default."""

    def resolve_pipeline(self) -> "Language":
        """Return this language with its pipeline named, so that a worker that lacks it cannot fall back to tokens."""
        return self._replace(pipeline=find_pipeline(self.code, self.pipeline).source)

    def identify_analyzer(self) -> tuple[str, ...]:
        """Return the analyzer's part of a cache key. A pipeline directory is hashed, since it can be retrained."""
        content_hash = hash_path(self.pipeline) if self.pipeline and Path(self.pipeline).is_dir() else ""
        return self.code, get_analyzer_name(self.code, self.pipeline), content_hash


def analyze_sides(runner: StepRunner, *sides: "tuple[InputSide, Language, str]") -> list[list[Path]]:
    """Return the shards of each of ``sides`` (input, language, name in the log), with tokens and syntax added."""
    shares_workers = len(sides[0][0].shards) <= _MAX_SHARDS_FOR_SHARED_WORKERS
    results = []
    with runner.use_temporary_workers() if shares_workers else nullcontext():
        for side, language, side_name in sides:
            with nullcontext() if shares_workers else runner.use_temporary_workers():
                results.append(_analyze_side(runner, side, language, side_name))
    return results


def tokenize_side(runner: StepRunner, side: "InputSide", language: Language, side_name: str) -> list[Path]:
    """Return the shards of ``side``, tokenized for ``language`` where needed. ``side_name`` appears in the log."""
    if not side.statistics.needs_tokenization:
        return side.shards
    step = _TOKENIZE._replace(description=f"{_TOKENIZE.description} {side_name}")
    function = partial(_tokenize_shard, language.resolve_pipeline())
    return runner.map_shards(step, function, side.shards, settings=language.identify_analyzer())


def reanalyze_shards(runner: StepRunner, shards: Sequence[Path], language: Language) -> list[Path]:
    """Return ``shards`` with the syntax of ``language``'s pipeline in place of their own."""
    function = partial(_reanalyze_shard, language.resolve_pipeline())
    return runner.map_shards(_REANALYZE, function, shards, settings=language.identify_analyzer())


def _analyze_side(runner: StepRunner, side: "InputSide", language: Language, side_name: str) -> list[Path]:
    if not side.statistics.needs_parsing or get_analyzer_name(language.code, language.pipeline) == TOKENS_ONLY:
        return tokenize_side(runner, side, language, side_name)
    step = _ANALYZE._replace(description=f"{_ANALYZE.description} {side_name}")
    function = partial(_analyze_shard, language.resolve_pipeline())
    return runner.map_shards(step, function, side.shards, settings=language.identify_analyzer())


def _tokenize_shard(language: Language, shard: Path) -> list[Sentence]:
    return load_analyzer(language.code, language.pipeline).tokenize(read_shard(shard, Sentence))


def _analyze_shard(language: Language, shard: Path) -> list[Sentence]:
    return load_analyzer(language.code, language.pipeline).analyze(read_shard(shard, Sentence))


def _reanalyze_shard(language: Language, shard: Path) -> list[Sentence]:
    return reanalyze_sentences(load_analyzer(language.code, language.pipeline), read_shard(shard, Sentence))
