"""Rebuild the English counts of the 2014 paper's equation 5, which ship with the bundled labeller.

python benchmarks/english_roles.py [EWT_TRAIN.conllu]
"""

import sys
from pathlib import Path

from common import DATA
from msgspec.structs import replace

from rolecast.formats import read_corpus
from rolecast.global_model.role_model import RoleModel, count_roles
from rolecast.labellers.loading import BUNDLED_LABELLERS
from rolecast.model import Sentence
from rolecast.syntax import load_analyzer
from rolecast.utils.model_files import write_model

ROLE_COUNTS_PATH = BUNDLED_LABELLERS["en"].with_suffix(".roles.gz")


def load_verbal_sentences(path: Path) -> list[Sentence]:
    """Return the sentences of the corpus ``path`` with their verbal propositions only, as in the paper.

    They are reparsed with spaCy, because it is spaCy's relations that are mapped to another language's.
    """
    sentences = []
    for sentence in read_corpus(path):
        verbal_propositions = tuple(
            proposition
            for proposition in sentence.propositions
            if sentence.tags[proposition.require_anchor()] == "VERB"
        )
        if verbal_propositions:
            sentences.append(replace(sentence, propositions=verbal_propositions))
    return load_analyzer("en").analyze(sentences, keep_existing=False)


if __name__ == "__main__":
    corpus = Path(sys.argv[1]) if sys.argv[1:] else DATA / "ewt" / "train.conllu.gz"
    write_model(ROLE_COUNTS_PATH, RoleModel.from_counts(count_roles(load_verbal_sentences(corpus))))
