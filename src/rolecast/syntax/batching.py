"""Batches whose memory use is bounded however long their sentences are."""

from collections.abc import Iterable, Iterator

from rolecast.model import Sentence
from rolecast.model.limits import MAX_WORD_COUNT


def batch_sentences(sentences: Iterable[Sentence], max_sentence_count: int) -> Iterator[list[Sentence]]:
    """Yield ``sentences`` in lists of up to ``max_sentence_count``, with no more words than one sentence may have."""
    batch: list[Sentence] = []
    word_count = 0
    for sentence in sentences:
        if batch and (len(batch) == max_sentence_count or word_count + len(sentence.words) > MAX_WORD_COUNT):
            yield batch
            batch, word_count = [], 0
        batch.append(sentence)
        word_count += len(sentence.words)
    if batch:
        yield batch
