from itertools import product

import pytest

from rolecast.labellers import TrainingCorpus, train_labeller
from rolecast.model import Argument, Coverage, Proposition, Sentence, Span

NAMES = "Ana", "Bo", "Cy", "Dee", "Eli"
NOUNS = "mkate", "samaki", "ndizi", "wali"
VERBS = {"anakula": ("Ingestion", "Ingestor", "Ingestibles"), "anapika": ("Cooking_creation", "Cook", "Produced_food")}


def build_swahili_sentence(name, verb, noun):
    """Return a Swahili-like sentence, such as "Ana eats this bread", with spans and no heads."""
    frame, agent, patient = VERBS[verb]
    arguments = Argument(agent, spans=(Span(0, 1),)), Argument(patient, spans=(Span(2, 4),))
    proposition = Proposition((Span(1, 2),), frame, arguments, attributes={"frameID": str(len(frame))})
    words = [name, verb, noun, "huu", "."]
    return Sentence.from_words(" ".join(words), words, propositions=(proposition,), coverage=Coverage.FULL)


@pytest.fixture(scope="session")
def swahili():
    return [build_swahili_sentence(*words) for words in product(NAMES, VERBS, NOUNS)]


@pytest.fixture(scope="session")
def swahili_labeller(swahili):
    return train_labeller([TrainingCorpus("sw", swahili)])
