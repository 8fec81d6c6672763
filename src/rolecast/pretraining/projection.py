"""Training examples in other languages, projected from model-labelled English.

The labels are noisy, since translations are not literal. Training discounts those that the labeller finds implausible.
"""

from msgspec.structs import replace

from rolecast.labellers.corpus import Example
from rolecast.model import ROOT, Coverage, Pair, Sentence
from rolecast.pretraining.bitext import Translation
from rolecast.projection import project

_MIN_SYNTAX_LINK_PROBABILITY = 0.7


def project_example(source: Sentence, translation: Translation, inventory_name: str) -> Example:
    """Return ``translation`` with the labels and syntax of ``source``, whose senses are from ``inventory_name``."""
    target = project(Pair(source, translation.sentence, translation.links), "best", inventory_name).target
    propositions = []
    for proposition in target.propositions:
        arguments = tuple(argument for argument in proposition.arguments if argument.head is not None)
        propositions.append(replace(proposition, arguments=arguments))
    target = replace(target, propositions=tuple(propositions), coverage=Coverage.FULL)
    return Example(translation.language, _project_syntax(source, target, translation), 1.0)


def _project_syntax(source: Sentence, target: Sentence, translation: Translation) -> Sentence:
    """Copy tags and arcs over links that are the best for both of their words. Others stay empty, and are ignored."""
    aligned: dict[int, int] = {}
    for link in sorted(translation.links, key=lambda link: -link.probability):
        is_free = link.source not in aligned and link.target not in aligned.values()
        if is_free and link.probability > _MIN_SYNTAX_LINK_PROBABILITY:
            aligned[link.source] = link.target
    word_count = len(target.words)
    tags, relations, heads = [""] * word_count, [""] * word_count, [ROOT] * word_count
    for source_word, target_word in aligned.items():
        tags[target_word], parent = source.tags[source_word], source.heads[source_word]
        if parent == ROOT or parent in aligned:
            relations[target_word], heads[target_word] = source.relations[source_word], aligned.get(parent, ROOT)
    return replace(target, tags=tuple(tags), relations=tuple(relations), heads=tuple(heads))
