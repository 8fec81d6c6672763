"""Aligns the sentences of document pairs with the encoder or, for a language that it lacks, with a learned lexicon."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from rolecast.alignment.hmm import Floats
from rolecast.alignment.sentences.lattice import SentenceLink
from rolecast.alignment.sentences.scoring import LinkModel, LinkScorer, get_document_ranges
from rolecast.alignment.sentences.vectors import TokenVectors, encode_sentences
from rolecast.alignment.sentences.weights import ENCODER_MODEL, LEXICAL_MODEL
from rolecast.alignment.settings import AlignerSettings
from rolecast.alignment.similarity import ENCODER_DEPTH
from rolecast.corpus.documents import DocumentPair
from rolecast.encoders.encoder import load_encoder
from rolecast.utils.progress import log
from rolecast.utils.workers import Pool

_MIN_ANCHOR_SUPPORT = 0.22
"""Below this, the lexicon is tried too. A close translation between supported languages has about 0.3."""
_MIN_SENTENCES_FOR_LEXICON = 30
_LEXICAL_BAND_RADII = (24, 12, 8)
"""One per iteration. Until there is a lexicon, only names and numerals give anchors."""
_MIN_TRAINING_CONFIDENCE = 0.5


def align_documents(
    documents: Sequence[DocumentPair], settings: AlignerSettings, pool: Pool, directory: Path
) -> list[list[SentenceLink]]:
    """Align the sentences of each document pair.

    Args:
        documents: The document pairs.
        settings: The encoder and its device. The aligner ``statistical`` uses only the lexicon, ``encoder`` never.
        pool: A thread pool.
        directory: An existing directory for temporary files.

    Returns:
        The links of each document, in order. Every sentence that has words is in exactly one link.
    """
    indices = [
        [[index for index, sentence in enumerate(side) if sentence.words] for side in (source, target)]
        for _, source, target in documents
    ]
    two_sided = [
        DocumentPair(name, [source[index] for index in source_indices], [target[index] for index in target_indices])
        for (name, source, target), (source_indices, target_indices) in zip(documents, indices, strict=True)
        if source_indices and target_indices
    ]
    results = iter(_Aligner(two_sided, pool, directory).align(settings) if two_sided else ())
    return [
        [
            SentenceLink([sources[i] for i in link.source], [targets[i] for i in link.target], link.confidence)
            for link in next(results)
        ]
        if sources and targets
        else [SentenceLink([index], [], 1.0) for index in sources]
        + [SentenceLink([], [index], 1.0) for index in targets]
        for sources, targets in indices
    ]


def _estimate_match_count(documents: list[list[SentenceLink]]) -> float:
    """Return the expected number of sentences in correct links that have both sides."""
    links = (link for document in documents for link in document if link.source and link.target)
    return sum(link.confidence * (len(link.source) + len(link.target)) for link in links)


class _Aligner:
    """Aligns ``documents`` that have no empty side and no empty sentence."""

    def __init__(self, documents: Sequence[DocumentPair], pool: Pool, directory: Path) -> None:
        self._pool, self._directory = pool, directory
        self._sides = (
            [sentence for document in documents for sentence in document.source],
            [sentence for document in documents for sentence in document.target],
        )
        self._words = [[sentence.words for sentence in side] for side in self._sides]
        self._ranges = get_document_ranges([(len(document.source), len(document.target)) for document in documents])

    def align(self, settings: AlignerSettings) -> list[list[SentenceLink]]:
        if settings.aligner == "statistical":
            return self._align_with_lexicon([[] for _ in self._ranges])
        encoder = load_encoder(settings.encoder, ENCODER_DEPTH, self._pool.size, settings.device)
        vectors = (encode_sentences(encoder, words, self._pool) for words in self._words)
        with self._open_scorer(vectors, ENCODER_MODEL) as scorer:
            links = list(scorer.align_documents())
            can_use_lexicon = settings.aligner != "encoder" and min(map(len, self._sides)) >= _MIN_SENTENCES_FOR_LEXICON
            if not can_use_lexicon or scorer.support >= _MIN_ANCHOR_SUPPORT:
                return links
        lexical_links = self._align_with_lexicon(links)
        if _estimate_match_count(lexical_links) <= _estimate_match_count(links):
            return links
        log.info("%s does not appear to support both languages. Using lengths and a lexicon.", settings.encoder)
        return lexical_links

    def _align_with_lexicon(self, links: list[list[SentenceLink]]) -> list[list[SentenceLink]]:
        """Alternate between training a lexicon on the confident ``links`` and aligning with it."""
        from rolecast.alignment.sentences.lexicon import LexicalEncoder

        words = self._words
        for radius in _LEXICAL_BAND_RADII:
            pairs = [
                (words[0][rows[link.source[0]]], words[1][columns[link.target[0]]])
                for (rows, columns), document_links in zip(self._ranges, links, strict=True)
                for link in document_links
                if len(link.source) == len(link.target) == 1 and link.confidence >= _MIN_TRAINING_CONFIDENCE
            ]
            vectors = map(LexicalEncoder(words, pairs, self._pool).encode_side, range(2))
            with self._open_scorer(vectors, LEXICAL_MODEL) as scorer:
                links = list(scorer.align_documents(radius))
        return links

    @contextmanager
    def _open_scorer(self, vectors: Iterable[Iterable[Floats]], model: LinkModel) -> Iterator[LinkScorer]:
        with TemporaryFile(dir=self._directory) as source_file, TemporaryFile(dir=self._directory) as target_file:
            texts = [[sentence.text for sentence in side] for side in self._sides]
            yield LinkScorer(texts, list(map(TokenVectors, vectors, (source_file, target_file))), self._ranges, model)
