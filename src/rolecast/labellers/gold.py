"""Precedence of gold labels over machine labels in training.

A label is gold if it came with an input corpus, and so has no provenance, or if a reviewer validated it.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from rolecast.labellers.corpus import VALIDATED, Example, TrainingCorpus, is_gold, is_model_labelled, split_held_out
from rolecast.labellers.lexicon import Lexicon, SenseCounts, build_lexicon
from rolecast.model import Argument, Proposition, Provenance, Sentence, get_confidence, to_lookup_form

GOLD_WEIGHT = 4.0
"""The loss weight of a gold label, relative to a machine label with confidence 1."""
_MIN_COUNT_TO_HOLD_OUT = 1000
"""Of fewer gold sentences than this, none is held out, since each may be the only one with its correction."""
_MACHINE_PSEUDOCOUNT = 0.8
"""In a word's sense distribution, all its machine labels together count as this many gold labels."""


def has_gold_labels(sentence: Sentence) -> bool:
    """Return whether any predicate of ``sentence`` is gold. Validating an argument also validates its predicate."""
    return any(map(is_gold, sentence.propositions))


def find_corrections(examples: Sequence[Example], language: str) -> list[Example]:
    """Return the ``examples`` in ``language`` that have gold labels, or none unless others there are machine labels."""
    in_language = [example for example in examples if example.language == language]
    if not any(is_model_labelled(example.sentence) for example in in_language):
        return []
    return [example for example in in_language if has_gold_labels(example.sentence)]


def split_with_corrections(examples: Sequence[Example], language: str) -> tuple[list[Example], list[Example]]:
    """Return the training and the held-out part of ``examples``, with the corrections in ``language`` weighted."""
    corrections = {id(example) for example in find_corrections(examples, language)}
    training, held_out = split_held_out(examples, language)
    if len(corrections) < _MIN_COUNT_TO_HOLD_OUT:
        training += [example for example in held_out if id(example) in corrections]
        held_out = [example for example in held_out if id(example) not in corrections]
    return [weight_gold_labels(example) if id(example) in corrections else example for example in training], held_out


def remove_superseded_sentences(corpora: Sequence[TrainingCorpus]) -> list[TrainingCorpus]:
    """Return ``corpora`` without each machine-labelled sentence that also occurs in a better version.

    Gold supersedes partly validated, which supersedes machine-labelled. Tokenization and case are ignored.
    """

    def get_key(corpus: TrainingCorpus, sentence: Sentence) -> tuple[str, str]:
        return corpus.language, to_lookup_form("".join(sentence.text.split()))

    def rank_sentences(corpus: TrainingCorpus) -> list[int]:
        # A sentence with no predicates has no provenance, so it is gold only in a corpus with no machine labels.
        if not any(map(is_model_labelled, corpus.sentences)):
            return [2] * len(corpus.sentences)
        return [has_gold_labels(sentence) and 2 - is_model_labelled(sentence) for sentence in corpus.sentences]

    ranks = list(map(rank_sentences, corpora))
    if len({rank for corpus_ranks in ranks for rank in corpus_ranks}) < 2:
        return list(corpora)
    max_ranks: Counter[tuple[str, str]] = Counter()
    for corpus, corpus_ranks in zip(corpora, ranks, strict=True):
        for sentence, rank in zip(corpus.sentences, corpus_ranks, strict=True):
            if rank:
                key = get_key(corpus, sentence)
                max_ranks[key] = max(max_ranks[key], rank)
    return [
        corpus._replace(
            sentences=[
                sentence
                for sentence, rank in zip(corpus.sentences, corpus_ranks, strict=True)
                if rank >= max_ranks[get_key(corpus, sentence)]
            ]
        )
        for corpus, corpus_ranks in zip(corpora, ranks, strict=True)
    ]


def weight_gold_labels(example: Example) -> Example:
    """Return ``example`` with the loss weights of its gold propositions multiplied by ``GOLD_WEIGHT``."""
    sentence = example.sentence
    if not has_gold_labels(sentence):
        return example
    if all(map(is_gold, sentence.propositions)):
        return example._replace(weight=example.weight * GOLD_WEIGHT)

    def scale_provenance(label: Argument | Proposition) -> Provenance:
        return replace(label.provenance or VALIDATED, confidence=get_confidence(label) * GOLD_WEIGHT)

    def scale_proposition(proposition: Proposition) -> Proposition:
        # A non-argument has its predicate's weight, so every argument is scaled, to keep the two balanced.
        arguments = (replace(argument, provenance=scale_provenance(argument)) for argument in proposition.arguments)
        return replace(proposition, provenance=scale_provenance(proposition), arguments=tuple(arguments))

    propositions = (scale_proposition(label) if is_gold(label) else label for label in sentence.propositions)
    return example._replace(sentence=replace(sentence, propositions=tuple(propositions)))


def prioritize_gold_senses(lexicon: Lexicon, examples: Sequence[Example]) -> Lexicon:
    """Return ``lexicon``, in which each word that has gold senses in ``examples`` takes its distribution from them."""

    def select_gold(example: Example) -> Example:
        propositions = tuple(filter(is_gold, example.sentence.propositions))
        return example._replace(sentence=replace(example.sentence, propositions=propositions))

    gold = build_lexicon(list(map(select_gold, examples)), None)
    languages = dict(lexicon.languages)
    for language, gold_senses in gold.languages.items():
        senses = languages.get(language, gold_senses)
        tables = {
            name: _interpolate_counts(getattr(senses, name), getattr(gold_senses, name))
            for name in ("lemmas", "words", "stems")
        }
        languages[language] = replace(senses, **tables)
    return replace(lexicon, languages=languages)


def _interpolate_counts(counts: SenseCounts, gold_counts: SenseCounts) -> SenseCounts:
    """Each key keeps about its total, which is a feature, and all of its senses, which are the candidates."""
    result = dict(counts)
    for key, gold in gold_counts.items():
        machine = Counter(counts.get(key, {}))
        gold_total = sum(gold.values())
        scale = max(machine.total(), gold_total) / (gold_total + _MACHINE_PSEUDOCOUNT)
        weights = {sense: _MACHINE_PSEUDOCOUNT * count / machine.total() for sense, count in machine.items()}
        weights |= {sense: weights.get(sense, 0) + count for sense, count in gold.items()}
        ranked = sorted(weights, key=lambda sense: -weights[sense])
        # Training subtracts an occurrence from its sense's count, which must leave a gold sense among the candidates.
        result[key] = {sense: max(round(scale * weights[sense]), 1 + (sense in gold)) for sense in ranked}
    return result
