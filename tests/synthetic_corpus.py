"""A synthetic language pair for end-to-end transfers. Its links are given, with some missing and one wrong."""

import random

from msgspec.structs import replace
from toy import build_proposition, write_lines

import rolecast
from rolecast.formats import write_corpus
from rolecast.model import CorpusInfo, Coverage, Sentence

NOUNS = {"cats": "kati", "dogs": "huni", "owls": "buhi", "mice": "musi", "bees": "api", "sums": "=1+1"}
VERBS = {"see": "vidu", "chase": "<b>pelu", "like": "plaku"}
"""*Plaku* has the liked thing as its subject."""
TREE = {"tags": ("NOUN", "VERB", "NOUN"), "heads": (1, -1, 1), "relations": ("nsubj", "root", "obj")}
PAIR_COUNT, UNLINKED_INDICES, MISLINKED_INDEX = 150, range(0, 150, 10), 7


def write_synthetic_corpus(directory, *, trees=True, coverage=Coverage.FULL, frames=False):
    """Write a transfer's input files to ``directory``, and return the gold target sentences."""
    rng, sources, targets, links = random.Random(0), [], [], []
    roles = ("Agent", "Theme") if frames else ("ARG0", "ARG1")
    for index in range(PAIR_COUNT):
        (first, second), verb = rng.sample(sorted(NOUNS), 2), sorted(VERBS)[index % 3]
        target_heads = (2, 0) if verb == "like" else (0, 2)
        words = [NOUNS[first], VERBS[verb], NOUNS[second]][:: -1 if verb == "like" else 1]
        sense = verb.title() if frames else f"{verb}.01"
        for side, text, heads in ((sources, [first, verb, second], (0, 2)), (targets, words, target_heads)):
            labels = (build_proposition(1, sense, **dict(zip(roles, heads, strict=True))),)
            syntax = TREE | {"lemmas": tuple(text)} if trees else {}
            side.append(Sentence.from_words(str(index), text, propositions=labels, coverage=coverage, **syntax))
        links.append(f"0-{target_heads[0]} 2-{target_heads[1]}" + ("" if index in UNLINKED_INDICES else " 1-1"))
    if not frames:
        incorrect = replace(sources[MISLINKED_INDEX].propositions[0], sense="eat.01")
        sources[MISLINKED_INDEX] = replace(sources[MISLINKED_INDEX], propositions=(incorrect,))
        links[MISLINKED_INDEX] += ":0.6"
    info = CorpusInfo(inventory="framenet" if frames else "propbank")
    write_corpus(sources, directory / "a.jsonl", info=info)
    write_corpus(targets, directory / "b.jsonl", info=info)
    write_lines(directory / "links", links)
    return targets


def run_transfer(directory, name="run", **options):
    """Transfer the corpus in ``directory`` into its subdirectory ``name`` with ``options``, and return the run."""
    options = {"source_lang": "en", "target_lang": "eo", "source_pipeline": "none", "workers": 1} | options
    return rolecast.transfer(
        directory / "a.jsonl", directory / "b.jsonl", links=directory / "links", output=directory / name, **options
    )
