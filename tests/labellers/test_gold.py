"""Gold labels take precedence over machine labels."""

from itertools import product

import pytest
from msgspec.structs import replace

from rolecast.labellers import TrainingCorpus, load_labeller, train_labeller
from rolecast.labellers.adaptation import adapt_labeller
from rolecast.labellers.corpus import VALIDATED, Example, is_model_labelled
from rolecast.labellers.gold import (
    GOLD_WEIGHT,
    remove_superseded_sentences,
    split_with_corrections,
    weight_gold_labels,
)
from rolecast.model import Argument, CorpusInfo, Coverage, Proposition, Provenance, Sentence, Span, get_confidence

MACHINE = Provenance("best", 0.9)
NAMES, NOUNS = ("Ana", "Bo", "Cy", "Dee", "Eli", "Flo"), ("pain", "riz", "thé", "sel", "vin")


def build_sentence(text, sense, provenance, object_role="ARG1"):
    arguments = Argument("ARG0", 0, provenance=provenance), Argument(object_role, 2, provenance=provenance)
    proposition = Proposition((Span(1, 2),), sense, arguments, provenance=provenance)
    return Sentence.from_line(text, text, propositions=(proposition,), coverage=Coverage.FULL)


MACHINE_CORPUS = [
    build_sentence(f"{name} {verb} {noun}", sense, MACHINE)
    for name, noun, (verb, sense) in product(NAMES, NOUNS, [("vole", "fly.01"), ("mange", "eat.01")])
]


def predict_labels(labeller, text):
    [proposition] = labeller.label([Sentence.from_line("new", text)])[0].propositions
    return [proposition.sense, *(argument.role for argument in proposition.arguments)]


@pytest.mark.parametrize("provenance", [None, VALIDATED], ids=["gold corpus", "validated"])
def test_two_corrections_outweigh_thirty_machine_labels(provenance):
    corrected = [build_sentence(text, "steal.01", provenance) for text in ("Ana vole pain", "Bo vole riz")]
    labeller = train_labeller([TrainingCorpus("fr", MACHINE_CORPUS), TrainingCorpus("fr", corrected)], pipeline="none")
    assert predict_labels(labeller, "Ana vole pain") == ["steal.01", "ARG0", "ARG1"]
    assert predict_labels(labeller, "Cy vole vin") == ["steal.01", "ARG0", "ARG1"]
    assert predict_labels(labeller, "Cy mange vin") == ["eat.01", "ARG0", "ARG1"]


def test_a_gold_version_replaces_the_machine_version_in_either_order_and_any_tokenization():
    machine = [build_sentence("Ana vole l'eau", "fly.01", MACHINE), build_sentence("Bo vole haut", "fly.01", MACHINE)]
    gold = [build_sentence("Ana vole l' eau", "steal.01", None)] * 2
    corpora = [TrainingCorpus("fr", machine), TrainingCorpus("fr", gold), TrainingCorpus("it", machine)]
    expected = [machine[1:], gold, machine]
    assert [corpus.sentences for corpus in remove_superseded_sentences(corpora)] == expected
    assert [corpus.sentences for corpus in remove_superseded_sentences(corpora[::-1])] == expected[::-1]


def test_an_unlabelled_sentence_of_a_machine_corpus_replaces_nothing():
    labelled = build_sentence("Ana vole haut", "fly.01", MACHINE)
    corpus = TrainingCorpus("fr", [labelled, replace(labelled, propositions=())])
    assert remove_superseded_sentences([corpus]) == [corpus]


def test_only_the_validated_proposition_of_a_sentence_is_weighted():
    validated = build_sentence("Ana vole pain", "steal.01", VALIDATED)
    mixed = replace(validated, propositions=(*validated.propositions, *MACHINE_CORPUS[0].propositions))
    assert (is_model_labelled(validated), is_model_labelled(mixed)) == (False, True)
    assert weight_gold_labels(Example("fr", validated, 1)).weight == GOLD_WEIGHT
    example = weight_gold_labels(Example("fr", mixed, 1))
    weights = [example.weight * get_confidence(proposition) for proposition in example.sentence.propositions]
    assert weights == [GOLD_WEIGHT, MACHINE.confidence]


def test_no_correction_is_held_out_and_gold_in_another_language_is_not_weighted():
    sentences = MACHINE_CORPUS * 9
    sentences[490] = build_sentence("Ana vole pain", "steal.01", None)
    examples = [Example("fr", sentence, 1) for sentence in sentences] + [Example("en", sentences[490], 1)]
    training, held_out = split_with_corrections(examples, "fr")
    assert len(held_out) == 19
    assert [(example.language, example.weight) for example in training if example.weight != 1] == [("fr", GOLD_WEIGHT)]


def test_adaptation_learns_a_new_sense_and_role_and_keeps_the_rest(tmp_path):
    train_labeller([TrainingCorpus("fr", MACHINE_CORPUS)], pipeline="none").save(tmp_path / "base")
    corrected = [build_sentence(f"{name} vole pain", "steal.01", VALIDATED, "ARG3") for name in NAMES]
    confirmed = [build_sentence(f"{name} mange pain", "eat.01", VALIDATED) for name in NAMES]
    adapt_labeller(tmp_path / "base", corrected + confirmed, info=CorpusInfo("fr")).save(tmp_path / "adapted")
    adapted = load_labeller(tmp_path / "adapted")
    assert predict_labels(adapted, "Cy vole pain") == ["steal.01", "ARG0", "ARG3"]
    assert predict_labels(adapted, "Cy mange vin") == ["eat.01", "ARG0", "ARG1"]
    assert predict_labels(load_labeller(tmp_path / "base"), "Cy vole pain") == ["fly.01", "ARG0", "ARG1"]
    assert [data.name for data in adapted.info.card.training_data] == ["corpus", "review decisions"]
