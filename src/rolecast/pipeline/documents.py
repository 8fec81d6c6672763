"""The steps of ``transfer --documents``.

Sentences are parsed and labelled one at a time. A sentence link's sentences are concatenated only to align their
words, and ``split_links`` then restores a pair per target sentence. Shard i of every list has the same sentence links.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from rolecast.alignment.bitext import PAIRS_PER_SHARD
from rolecast.alignment.settings import AlignerSettings
from rolecast.corpus.documents import DocumentPair, ParallelDocuments
from rolecast.corpus.sentence_groups import concatenate_sentences, split_by_target
from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard, write_shard
from rolecast.execution.steps import Step, StepRunner
from rolecast.model import Coverage, Sentence, SentenceLinkInfo
from rolecast.pipeline.reading import InputShards
from rolecast.pipeline.records import AlignedCorpus, PairLinks, Tokens
from rolecast.utils.model_hub import get_model_fingerprint
from rolecast.utils.progress import log
from rolecast.utils.workers import open_thread_pool, resolve_worker_count, split_into_batches

_ALIGN = Step("align_sentences", "Aligning sentences", __name__)
_CONCATENATE = Step("concatenate", "Concatenating linked sentences", __name__)
_SPLIT = Step("split_links", "Assigning labels to the translation's sentences", __name__)

_StoredLink = tuple[list[int], list[int], float]


def read_documents(
    runner: StepRunner, text: ParallelDocuments, settings: AlignerSettings, *, keep_target_labels: bool
) -> InputShards:
    """Return the sentences of ``text`` and their links, aligned with ``settings``, as shards in ``runner``'s cache.

    The target's labels remain only with ``keep_target_labels``.
    """
    with runner.measure_time("read"):
        documents = text.read_document_pairs()
    inputs = [hash_path(collection.path) for collection in text.collections], text.languages, text.formats
    options = (
        text.tokenized,
        text.encoding,
        text.segmented,
        settings.aligner,
        settings.device,
        get_model_fingerprint(settings.encoder),
    )
    path = runner.build_file(_ALIGN, partial(_align_sentences, runner, documents, settings), inputs, options)
    groups = (
        ([document.source[index] for index in sources], [document.target[index] for index in targets], confidence)
        for document, links in zip(documents, read_shard(path, list[_StoredLink]), strict=True)
        for sources, targets, confidence in links
    )
    shards = InputShards()
    for batch in split_into_batches(groups, PAIRS_PER_SHARD):
        targets = [sentence for _, sentences, _ in batch for sentence in sentences]
        if not keep_target_labels:
            targets = [replace(sentence, propositions=(), coverage=Coverage.NONE) for sentence in targets]
        shards.source.add_shard(runner, [sentence for sentences, _, _ in batch for sentence in sentences])
        shards.target.add_shard(runner, targets)
        links = [
            SentenceLinkInfo(_get_ids(source), _get_ids(target), confidence) for source, target, confidence in batch
        ]
        shards.sentence_links.append(runner.store_shard("sentence_links", links))
        shards.pair_count += len(batch)
    return shards


def concatenate_links(runner: StepRunner, links: Sequence[Path], *sides: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Return the source and target tokens of each of the sentence ``links``, given the tokenized ``sides``."""
    outputs = runner.map_shards_to_many(
        _CONCATENATE, _concatenate_shard, links, *sides, settings=None, directories=[None] * 2
    )
    return list(zip(*outputs, strict=True))


def split_links(runner: StepRunner, links: Sequence[Path], corpus: AlignedCorpus) -> AlignedCorpus:
    """Return a pair per target sentence and per unmatched source sentence of the sentence ``links``.

    ``corpus`` has separate sentences, and the word links of the result of ``concatenate_links``.
    """
    sources, targets, word_links = runner.map_shards_to_many(
        _SPLIT, _split_shard, links, corpus.sources, corpus.targets, corpus.links, settings=None, directories=[None] * 3
    )
    return corpus._replace(sources=sources, targets=targets, links=word_links)


def _align_sentences(runner: StepRunner, documents: list[DocumentPair], settings: AlignerSettings, path: Path) -> None:
    from rolecast.alignment.sentences.aligner import align_documents

    log.info("%s.", _ALIGN.description)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The vectors are too large to send between machines, so this runs locally even on a cluster.
    with open_thread_pool(min(runner.kernel_pool.size, resolve_worker_count(None))) as pool:
        write_shard(path, align_documents(documents, settings, pool, path.parent))


def _get_ids(sentences: list[Sentence]) -> tuple[str, ...]:
    return tuple(sentence.id for sentence in sentences)


def _read_groups(
    link_shard: Path, source_shard: Path, target_shard: Path
) -> Iterator[tuple[SentenceLinkInfo, list[Sentence], list[Sentence]]]:
    sources, targets = iter(read_shard(source_shard, Sentence)), iter(read_shard(target_shard, Sentence))
    for link in read_shard(link_shard, SentenceLinkInfo):
        yield link, list(islice(sources, len(link.source_ids))), list(islice(targets, len(link.target_ids)))


def _concatenate_shard(*shards: Path) -> tuple[list[Tokens], list[Tokens]]:
    tokens = [
        Tokens(tuple(chain.from_iterable(sentence.words for sentence in sentences)))
        for _, *sides in _read_groups(*shards)
        for sentences in sides
    ]
    return tokens[::2], tokens[1::2]


def _split_shard(
    link_shard: Path, source_shard: Path, target_shard: Path, word_link_shard: Path
) -> tuple[list[Sentence], list[Sentence], list[PairLinks]]:
    pair_sources, pair_targets, pair_links = [], [], []
    groups = _read_groups(link_shard, source_shard, target_shard)
    for (link, sources, targets), alignment in zip(groups, read_shard(word_link_shard, PairLinks), strict=True):
        source = concatenate_sentences(sources) if sources else Sentence(f"{targets[0].id}~source", "")
        targets = targets or [Sentence(f"{source.id}~target", "")]
        for target, (partial_source, links) in zip(
            targets, split_by_target(source, targets, alignment.links), strict=True
        ):
            pair_sources.append(partial_source)
            pair_targets.append(target)
            pair_links.append(replace(alignment, links=links, sentence_link=link))
    return pair_sources, pair_targets, pair_links
