"""The gold sentence alignment sets, and a disk cache of their encoder vectors."""

import json
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from common import DATA, run_scorer

from rolecast.alignment.sentences.lattice import SentenceLink
from rolecast.alignment.similarity import ENCODER_DEPTH
from rolecast.encoders import DEFAULT_ENCODER
from rolecast.encoders.encoder import EncodedSentence, load_encoder

LANGUAGES = {"textberg": ("de", "fr"), "mac": ("zh", "en"), "parice": ("en", "is")}
SET_NAMES = tuple(LANGUAGES)
Link = tuple[tuple[int, ...], tuple[int, ...]]


class GoldDocument(NamedTuple):
    name: str
    source: list[str]
    target: list[str]
    links: list[Link]


def read_gold_set(name: str) -> list[GoldDocument]:
    """Return the documents of the set ``name``."""
    documents = []
    for path in sorted((DATA / "documents" / name / "gold").iterdir()):
        source, target, links = (
            (path.parents[1] / part / path.name).read_text(encoding="utf-8").removesuffix("\n").split("\n")
            for part in ("source", "target", "gold")
        )
        parsed_links = [tuple(tuple(json.loads(side)) for side in link.split(":")[:2]) for link in links]
        documents.append(GoldDocument(path.name, source, target, parsed_links))
    return documents


def score_links(documents: list[GoldDocument], predicted: list[list[SentenceLink]]) -> dict[str, float]:
    """Return the independent scorer's result for the ``predicted`` links of each of ``documents``."""
    with TemporaryDirectory() as gold_directory, TemporaryDirectory() as predicted_directory:
        for document, links in zip(documents, predicted, strict=True):
            gold_links = [SentenceLink(*link, 1.0) for link in document.links]
            for directory, content in ((gold_directory, gold_links), (predicted_directory, links)):
                Path(directory, document.name).write_text("\n".join(map(SentenceLink.format_indices, content)))
        return run_scorer("score_sentence_alignment", gold_directory, predicted_directory)


class CachedEncoder:
    """The default encoder, with the result for each batch of sentences stored in ``directory``."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        directory.mkdir(parents=True, exist_ok=True)

    def encode_sentences(self, sentences: list[list[str]]) -> list[EncodedSentence]:
        """See ``Encoder.encode_sentences``."""
        path = self._directory / f"{sha256(json.dumps(sentences).encode()).hexdigest()[:20]}.npz"
        if not path.exists():
            vectors, offsets = zip(
                *load_encoder(DEFAULT_ENCODER, ENCODER_DEPTH).encode_sentences(sentences), strict=True
            )
            counts = [list(map(len, arrays)) for arrays in (vectors, offsets)]
            np.savez(path, vectors=np.concatenate(vectors), offsets=np.concatenate(offsets), ends=np.cumsum(counts, 1))
        with np.load(path) as arrays:
            ends = arrays["ends"][:, :-1]
            return list(
                map(EncodedSentence, np.split(arrays["vectors"], ends[0]), np.split(arrays["offsets"], ends[1]))
            )
