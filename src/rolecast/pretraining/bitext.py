"""Word-aligned translations of English text, across which the English labeller teaches other languages."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from rolecast.alignment.link_scoring import MixtureWeights, score_links
from rolecast.alignment.similarity import ENCODER_DEPTH, score_pair
from rolecast.encoders.encoder import EncodedSentence, Encoder, load_encoder
from rolecast.formats.text import build_raw_sentence
from rolecast.inventory.archives import read_members
from rolecast.model import Link, Links, Record, Sentence
from rolecast.syntax import TOKENS_ONLY, check_language, load_analyzer
from rolecast.utils.files import read_lines
from rolecast.utils.progress import show_progress, track_progress
from rolecast.utils.sampling import sample_evenly
from rolecast.utils.workers import Pool, split_into_batches

# NTREX's names for 48 of the encoder's languages, from 13 families and in 15 scripts.
_NTREX_LANGUAGES = """
    amh arb ben bul cat ces dan deu ell est eus fas fin fra gle heb hin hrv hun hye ind isl ita jpn kat kaz kor lav lit
    mar nld pol por ron rus slk slv spa swa swe tam tel tha tur ukr urd vie zho-CN
""".split()  # noqa: SIM905
_MACROLANGUAGES = {"arb": "ar"}
_EUROPARL_PAIR_COUNT = 6000
_BATCH_SIZE = 500
_MIN_LINK_PROBABILITY = 0.1


class Translation(Record, frozen=True):
    language: str
    source_index: int
    sentence: Sentence
    links: Links = ()


class Bitext(Record, frozen=True):
    sources: list[Sentence]
    translations: list[Translation]


def read_bitext(ntrex_path: Path, europarl_directory: Path) -> Bitext:
    """Return tokenized, unaligned pairs: alternate halves of NTREX in each language, and a sample of Europarl."""
    files = {
        re.sub(r"^newstest2019-(ref\.)?", "", name.stem): content.decode().splitlines()
        for name, content in read_members(ntrex_path, lambda name: name.name.startswith("newstest2019-"))
    }
    sources = _tokenize_lines(files["src.eng"], "en")
    translations: list[Translation] = []
    for language_index, code in enumerate(_NTREX_LANGUAGES):
        language = _MACROLANGUAGES.get(code) or check_language(code)
        indices = range(language_index % 2, len(sources), 2)
        sentences = _tokenize_lines([files[code][index] for index in indices], language)
        translations += map(partial(Translation, language), indices, sentences)
    english, french = (
        _tokenize_lines(
            sample_evenly(list(read_lines(europarl_directory / f"{code}.txt.gz")), _EUROPARL_PAIR_COUNT), code
        )
        for code in ("en", "fr")
    )
    translations += (Translation("fr", index, sentence) for index, sentence in enumerate(french, len(sources)))
    sources += english
    return Bitext(sources, [item for item in translations if item.sentence.words and sources[item.source_index].words])


def align_bitext(bitext: Bitext, encoder_name: str, pool: Pool) -> Bitext:
    """Return ``bitext`` with word links from the encoder ``encoder_name``, computed on the threads of ``pool``."""
    encoder = load_encoder(encoder_name, ENCODER_DEPTH, pool.size)
    # Each English sentence has many translations, so it is encoded once.
    indices = sorted({translation.source_index for translation in bitext.translations})
    encoded = pool.map(
        encoder.encode_sentences, split_into_batches((bitext.sources[index].words for index in indices), _BATCH_SIZE)
    )
    source_vectors = dict(zip(indices, (vectors for batch in encoded for vectors in batch), strict=True))
    align = partial(_align_batch, encoder, bitext.sources, source_vectors)
    with show_progress("Aligning", -(-len(bitext.translations) // _BATCH_SIZE)) as advance:
        aligned = track_progress(pool.map(align, split_into_batches(bitext.translations, _BATCH_SIZE)), advance)
        return Bitext(bitext.sources, [translation for batch in aligned for translation in batch])


def _tokenize_lines(lines: Sequence[str], language: str) -> list[Sentence]:
    sentences = (build_raw_sentence(str(line_number), line.strip()) for line_number, line in enumerate(lines, 1))
    return load_analyzer(language, TOKENS_ONLY).tokenize(sentences)


def _align_batch(
    encoder: Encoder, sources: list[Sentence], source_vectors: dict[int, EncodedSentence], batch: list[Translation]
) -> list[Translation]:
    def align() -> Iterator[Translation]:
        for item, vectors in zip(batch, encoder.encode_sentences([item.sentence.words for item in batch]), strict=True):
            evidence = score_pair(source_vectors[item.source_index], vectors)
            no_statistics = np.zeros(evidence[:2].shape, np.float32)
            scores = score_links(
                evidence, no_statistics, MixtureWeights(), sources[item.source_index].words, item.sentence.words
            )[2]
            cells = np.argwhere(scores > _MIN_LINK_PROBABILITY).tolist()
            links = tuple(Link(i, j, round(scores.item(i, j), 3), scores.item(i, j) > 0.5) for i, j in cells)
            yield Translation(item.language, item.source_index, item.sentence, links)

    return list(align())
