"""The step that produces each shard's word links, with an aligner or from the user's file."""

import shutil
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rolecast.alignment.bitext import Bitext
from rolecast.alignment.settings import AlignerSettings
from rolecast.corpus.validation import check_link_tokenization
from rolecast.corpus.word_sequences import Words
from rolecast.execution.shards import SHARD_EXTENSION, read_shard, write_shard
from rolecast.execution.steps import Step, StepRunner, get_shard_names
from rolecast.formats import check_links
from rolecast.model import Links, Sentence, SkipReason
from rolecast.pipeline.records import PairLinks, Tokens
from rolecast.utils.files import PathLike, write_text
from rolecast.utils.model_hub import get_model_fingerprint
from rolecast.utils.progress import log
from rolecast.utils.workers import Pool

if TYPE_CHECKING:
    from rolecast.alignment.aligner import Aligner
    from rolecast.alignment.statistical.model import StatisticalModel

ALIGN = Step("align", "Aligning words", __name__)
GIVEN_LINKS = "given"
"""The aligner name that stands for links from the user's file."""

ShardPairs = list[tuple[Path, Path]]
"""The source path and the target path of each shard."""


class LinkShards(NamedTuple):
    shards: list[Path]
    aligner: str
    model_path: Path | None = None
    """The statistical aligner's model, if one was used."""


def import_links(
    runner: StepRunner,
    shards: ShardPairs,
    path: PathLike,
    read_links: Callable[[], Iterator[Links]],
    raw_sides: list[int],
) -> LinkShards:
    """Validate the user's links against the tokens, and return them as shards.

    Args:
        runner: Stores the result.
        shards: The tokenized corpus.
        path: The links file.
        read_links: Reads that file from its start.
        raw_sides: The sides (0 is the source) that Rolecast tokenized.
    """
    with runner.measure_time("links"):
        lengths = ((len(source), len(target)) for source, target in chain.from_iterable(_read_word_pairs(shards)))
        check_links(path, read_links(), lengths)
        for side in raw_sides:
            sentences = (sentence for paths in shards for sentence in read_shard(paths[side], Sentence))
            check_link_tokenization(path, read_links(), sentences, side)
        links = map(PairLinks, read_links())
        outputs = [runner.store_shard("links", list(islice(links, len(pairs)))) for pairs in _read_word_pairs(shards)]
    return LinkShards(outputs, GIVEN_LINKS)


def align_shards(
    runner: StepRunner,
    shards: ShardPairs,
    extra_shards: ShardPairs,
    settings: AlignerSettings,
    *,
    step: Step = ALIGN,
    model_path: Path | None = None,
) -> LinkShards:
    """Align a corpus, and return its links. The model depends on every shard, so all outputs share one cache key.

    Args:
        runner: Runs and caches the step.
        shards: The tokenized corpus to align.
        extra_shards: Additional training data.
        settings: The aligner's options.
        step: The name and description to report.
        model_path: A content-addressed statistical model to apply instead of training one.
    """
    from rolecast.alignment.statistical.model import StatisticalModel

    shard_names = [get_shard_names(list(chain(*paths))) for paths in (shards, extra_shards)]
    key = step.compute_key(
        shard_names, settings, get_model_fingerprint(settings.encoder), model_path and model_path.name
    )
    outputs = [runner.reserve_path(f"{key}-{index}{SHARD_EXTENSION}") for index in range(len(shards))]
    checkpoint_path, name_path = runner.reserve_path(f"{key}.aligner"), runner.reserve_path(f"{key}.txt")
    pending = [index for index, output in enumerate(outputs) if not output.exists()]
    if pending or not name_path.exists():
        log.info("%s.", step.description)
        work_directory = runner.reserve_path(key)
        work_directory.mkdir(parents=True, exist_ok=True)
        with runner.measure_time(step.name):
            bitext = Bitext.from_word_pairs(_read_word_pairs(shards + extra_shards), work_directory)
            model = StatisticalModel.from_file(model_path) if model_path else None
            pool = runner.kernel_pool
            aligner = resume_aligner(bitext, len(shards), settings, pool, work_directory, checkpoint_path, model)
            for index, alignment in zip(pending, aligner.align_shards(pending), strict=True):
                parallelism = alignment.parallelism.astype(float).round(3).tolist()
                reasons = [SkipReason.NOT_PARALLEL if flag else None for flag in alignment.is_nonparallel]
                write_shard(outputs[index], list(map(PairLinks, alignment.to_links(), parallelism, reasons)))
        with write_text(name_path) as stream:
            stream.write(aligner.name)
        shutil.rmtree(work_directory)
    aligner_name = name_path.read_text(encoding="utf-8")
    return LinkShards(outputs, aligner_name, None if aligner_name == "encoder" else model_path or checkpoint_path)


def resume_aligner(
    bitext: Bitext,
    shard_count: int,
    settings: AlignerSettings,
    pool: Pool,
    work_directory: Path,
    checkpoint_path: Path,
    model: "StatisticalModel | None",
) -> "Aligner":
    """Return an aligner that reuses what an interrupted call encoded and trained.

    Args:
        bitext: The corpus, followed by any additional training data.
        shard_count: The number of leading shards to align.
        settings: The aligner's options.
        pool: Runs the kernels.
        work_directory: Caches the encoder's scores. It must be specific to ``bitext`` and ``settings``.
        checkpoint_path: Caches the trained statistical model. It must be equally specific.
        model: A statistical model to apply instead of training one.
    """
    from rolecast.alignment.aligner import Aligner
    from rolecast.alignment.statistical.model import StatisticalModel

    if model is None and checkpoint_path.exists():
        model = StatisticalModel.from_file(checkpoint_path)
    aligner = Aligner(bitext, shard_count, settings, pool, work_directory, model)
    if aligner.model and model is None:
        aligner.model.to_file(checkpoint_path)
    return aligner


def _read_word_pairs(shards: ShardPairs) -> Iterator[list[tuple[Words, Words]]]:
    for source_shard, target_shard in shards:
        pairs = zip(read_shard(source_shard, Tokens), read_shard(target_shard, Tokens), strict=True)
        yield [(source.words, target.words) for source, target in pairs]
