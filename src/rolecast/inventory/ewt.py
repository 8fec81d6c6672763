"""Restores the words in PropBank's span annotation of the English Web Treebank.

PropBank publishes "skeleton" files, one per document, with ``[WORD]`` in place of each word. UD publishes the words
under an open licence.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from rolecast.errors import RolecastError
from rolecast.formats import read_corpus
from rolecast.utils.files import read_lines, write_text
from rolecast.utils.progress import log

_SENTENCE_INDEX_COLUMN, _WORD_COLUMN = 1, 3


def build_span_files(directory: Path) -> None:
    """Replace the downloads in ``directory`` by ``train`` and ``dev`` files.

    Each split is written with head arguments (``.conllu``) and with span arguments (``.gold_conll``).
    """
    skeletons = dict(_read_skeletons(directory / "data"))
    for split in ("train", "dev"):
        conllu_path = (directory / f"en_ewt-up-{split}.conllu").rename(directory / f"{split}.conllu")
        blocks, unmatched_count = [], 0
        for sentence in read_corpus(conllu_path, skip_damaged=True):
            rows = skeletons.get(sentence.id, [])
            if rows and len(rows) == len(sentence.words):
                for row, word in zip(rows, sentence.words, strict=True):
                    row[_WORD_COLUMN] = word
                blocks.append("".join("\t".join(row) + "\n" for row in rows) + "\n")
            else:
                unmatched_count += 1
        if not blocks:
            raise RolecastError(f"No PropBank skeleton matches a sentence of EWT {split}: an upstream layout changed.")
        if unmatched_count:
            log.info("%d sentences of EWT %s have no spans and are omitted from its span file.", unmatched_count, split)
        with write_text(directory / f"{split}.gold_conll") as file:
            file.writelines(blocks)
    shutil.rmtree(directory / "data")


def _read_skeletons(directory: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each sentence's UD id and rows. The first sentence of ``weblog/00/NAME.xml`` is ``weblog-NAME-0001``."""
    for path in directory.glob("google/ewt/*/*/*.xml.gold_skel"):
        document_id = f"{path.parents[1].name}-{path.name.removesuffix('.xml.gold_skel')}"
        for block in "\n".join(map(str.strip, read_lines(path))).split("\n\n"):
            if rows := [line.split() for line in block.split("\n") if line and not line.startswith("#")]:
                yield f"{document_id}-{int(rows[0][_SENTENCE_INDEX_COLUMN]) + 1:04}", rows
