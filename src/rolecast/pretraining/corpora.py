"""The English training corpora of each pretrained labeller, without any sentence of an evaluation set."""

import re
from collections.abc import Container, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from rolecast.formats import read_corpus
from rolecast.inventory import load_inventory
from rolecast.inventory.archives import read_members
from rolecast.labellers.corpus import is_annotated, merge_heads_and_spans
from rolecast.model import Record, Sentence
from rolecast.pretraining.exemplars import (
    map_to_frames,
    read_framenet_exemplars,
    read_propbank_exemplars,
    restore_brackets,
)
from rolecast.syntax import TOKENS_ONLY, load_analyzer
from rolecast.utils.files import read_lines

PROPBANK_ARCHIVE = "propbank-frames/v3.4.0.tar.gz"
FRAMENET_ARCHIVE = "framenet/framenet-1.7.tar.gz"
_MIN_EXCLUDED_LETTERS = 20
"""A shorter sentence, such as "Thank you.", recurs by chance."""


class EnglishCorpora(Record, frozen=True):
    """Tokenized sentences. Arguments may lack heads."""

    main: list[Sentence]
    """Running text, on which the English labeller is trained first."""
    supplementary: list[Sentence]
    """More running text."""
    exemplars: list[Sentence]


def read_propbank_corpora(data_directory: Path) -> EnglishCorpora:
    """Return EWT's training set, MASC and the frame files' examples, from ``data_directory``."""
    ewt = (read_corpus(data_directory / "ewt" / name) for name in ("train.conllu.gz", "train.gold_conll.gz"))
    masc = filter(is_annotated, read_corpus(data_directory / "masc/train.gold_conll.gz"))
    excluded = _read_evaluation_keys(data_directory)
    return EnglishCorpora(
        merge_heads_and_spans(sentence for corpus in ewt for sentence in corpus if is_annotated(sentence)),
        _remove_sentences(map(restore_brackets, masc), excluded),
        _remove_sentences(read_propbank_exemplars(data_directory / PROPBANK_ARCHIVE), excluded),
    )


def read_framenet_corpora(data_directory: Path) -> EnglishCorpora:
    """Return the standard training documents, and FrameNet's and PropBank's exemplars, from ``data_directory``."""
    archive, propbank_archive = data_directory / FRAMENET_ARCHIVE, data_directory / PROPBANK_ARCHIVE
    split = read_split(data_directory)
    exemplars = [
        *read_framenet_files(archive, "lu"),
        *read_framenet_exemplars(archive),
        *map_to_frames(read_propbank_exemplars(propbank_archive), propbank_archive, load_inventory(archive)),
    ]
    full_text = (sentence for sentence in read_framenet_files(archive, "fulltext", split) if sentence.propositions)
    tokenize, excluded = load_analyzer("en", TOKENS_ONLY).tokenize, _read_evaluation_keys(data_directory)
    return EnglishCorpora(
        tokenize(_remove_sentences(full_text, excluded)),
        [],
        tokenize(_remove_sentences(filter(is_annotated, exemplars), excluded)),
    )


def read_split(data_directory: Path) -> dict[str, str]:
    """Return ``dev`` or ``test`` for each of FrameNet's standard evaluation documents, by name."""
    return dict(line.split("\t", 1) for line in read_lines(data_directory / "framenet/split.tsv"))


def read_framenet_files(
    archive: Path, directory_name: str, names: Container[str] = (), *, only_names: bool = False
) -> list[Sentence]:
    """Return the sentences of one directory of ``archive``, without the files ``names`` or with only them."""
    files = read_members(
        archive,
        lambda path: (
            path.parent.name == directory_name and path.suffix == ".xml" and (path.stem in names) == only_names
        ),
    )
    with TemporaryDirectory() as directory:
        for path, content in files:
            Path(directory, path.name).write_bytes(content)
        return list(read_corpus(directory))


def _read_evaluation_keys(data_directory: Path) -> set[str]:
    framenet = read_framenet_files(
        data_directory / FRAMENET_ARCHIVE, "fulltext", read_split(data_directory), only_names=True
    )
    keys = map(_get_text_key, [*read_corpus(data_directory / "ewt/dev.conllu.gz"), *framenet])
    return {key for key in keys if len(key) >= _MIN_EXCLUDED_LETTERS}


def _get_text_key(sentence: Sentence) -> str:
    """The same for any tokenization of a sentence."""
    return re.sub(r"[^a-z]", "", "".join(sentence.words).lower())


def _remove_sentences(sentences: Iterable[Sentence], excluded_keys: set[str]) -> list[Sentence]:
    return [sentence for sentence in sentences if _get_text_key(sentence) not in excluded_keys]
