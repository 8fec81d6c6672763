"""The records and shard lists that steps pass to each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Raw, Struct
from msgspec.structs import replace

from rolecast.execution.shards import read_shard
from rolecast.model import CorpusInfo, Links, Pair, Record, Sentence, SentenceLinkInfo, SkipReason


class PairLinks(Record, frozen=True):
    """A pair's word links. A stored ``Pair`` also decodes as this."""

    links: Links = ()
    parallelism: float | None = None
    skipped: SkipReason | None = None
    sentence_link: SentenceLinkInfo | None = None


class Tokens(Record, frozen=True):
    """A sentence's tokens. A stored ``Sentence`` also decodes as this."""

    words: tuple[str, ...] = ()


class EncodedPair(Struct, frozen=True):
    """A stored ``Pair``'s sentences as JSON, for copying them without decoding."""

    source: Raw
    target: Raw


class AlignedCorpus(NamedTuple):
    """The input of projection and training. The lists have a path per shard."""

    sources: list[Path]
    targets: list[Path]
    links: list[Path]
    aligner: str
    """The name of the aligner that produced ``links``, or ``given``."""
    info: CorpusInfo
    """Of the target corpus."""
    source_language: str
    reanalyzed_targets: list[Path] | None = None
    """The targets as the models' pipeline analyzes them. None if that is the analysis in ``targets``."""


def get_model_inputs(*shard_lists: Sequence[Path] | None) -> list[Sequence[Path]]:
    """Return ``shard_lists`` as inputs of a step, omitting a final None for ``reanalyzed_targets``."""
    return [shards for shards in shard_lists if shards is not None]


def replace_target_analysis(pair: Pair, analysis: Sentence) -> Pair:
    """Return ``pair`` with the tokens and syntax of ``analysis`` as its target. The target's labels are unchanged."""
    return replace(pair, target=replace(analysis, propositions=pair.target.propositions, coverage=pair.target.coverage))


def apply_reanalysis(pairs: list[Pair], reanalyzed_shard: Path | None) -> list[Pair]:
    """Return ``pairs`` with the target analyses in ``reanalyzed_shard``, or unchanged if that is None."""
    if reanalyzed_shard is None:
        return pairs
    return list(map(replace_target_analysis, pairs, read_shard(reanalyzed_shard, Sentence)))
