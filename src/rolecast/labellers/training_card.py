"""The card that training gives a new labeller."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rolecast.labellers.calibration import Outcomes
from rolecast.labellers.card import Measurement, ModelCard, TrainingData
from rolecast.labellers.corpus import is_annotated, is_model_labelled
from rolecast.labellers.loading import read_model_card
from rolecast.model import Sentence
from rolecast.utils.version import __version__

_MIN_MEASURED_PREDICATES = 50


def describe_training_data(
    name: str, language: str, sentences: Iterable[Sentence], licence: str | None = None
) -> TrainingData:
    """Return the card's entry for the corpus ``name``, which has these ``language``, ``sentences`` and ``licence``."""
    flags = [is_model_labelled(sentence) for sentence in sentences if is_annotated(sentence)]
    labels = "model-labelled" if all(flags) else "partly model-labelled" if any(flags) else None
    return TrainingData(name, language, len(flags), labels, licence)


def build_card(
    training_data: Iterable[TrainingData],
    language: str,
    held_out: Sequence[Sentence],
    outcomes: tuple[Outcomes, Outcomes],
    base_path: Path | None = None,
) -> ModelCard:
    """Return the card of a labeller for ``language`` that was trained on ``training_data``.

    ``outcomes`` are those of its senses and its arguments on the ``held_out`` sentences. If it started from the
    labeller in ``base_path``, that labeller's training data and their licences apply to it too.
    """
    propositions = [proposition for sentence in held_out for proposition in sentence.propositions]
    expected_counts = len(propositions), sum(len(proposition.arguments) for proposition in propositions)
    method = "also used to calibrate confidences"
    if any(map(is_model_labelled, held_out)):
        method = "agreement with model-labelled data, which is not accuracy"
    accuracy = []
    for name, label_outcomes, expected_count in zip(("predicate", "argument"), outcomes, expected_counts, strict=True):
        if expected_count and len(propositions) >= _MIN_MEASURED_PREDICATES:
            correct_count = sum(is_correct for _, is_correct in label_outcomes)
            f1 = round(200 * correct_count / (len(label_outcomes) + expected_count), 1)
            dataset = f"{len(held_out):,} held-out training sentences"
            accuracy.append(Measurement(dataset, f"labelled {name} F1", f1, language, method))
    base_card = read_model_card(base_path) if base_path else ModelCard()
    base_parts = [base_path.name, base_card.licence, base_card.base_model] if base_path else []
    return ModelCard(
        base_model="; ".join(filter(None, base_parts)) or None,
        training_data=tuple(dict.fromkeys([*training_data, *base_card.training_data])),
        accuracy=tuple(accuracy),
        rolecast_version=__version__,
    )
