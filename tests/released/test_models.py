"""The model formats of release 0.1.0: labellers, the aligner, and the ``global`` and ``usage`` models."""

from pathlib import Path

import pytest

import rolecast

NEURAL_LABELS = [
    "[ARG0 The mayor] <wash.01 washes> [ARG1 the red horse] [ARGM-LOC in the garden]",
    "[ARG0 The pilot] <sell.01 sells> [ARG1 the gate] [ARGM-MNR quickly]",
    "[ARG0 The baker] <paint.01 paints> [ARG1 the black bike]",
]


def label_known_sentences(model):
    """Return the three new sentences that have no unseen words, labelled by ``model``."""
    rolecast.label("inputs/new.en.jsonl", model=model, output="output.jsonl", workers=1)
    return list(rolecast.read("output.jsonl"))[:3]


def format_labels(sentences):
    return [str(sentence).splitlines()[1].strip() for sentence in sentences]


def test_feature_labeller(assert_same_jsonl):
    rolecast.label("inputs/new.en.jsonl", model="feature.labeller", output="output.jsonl", workers=1)
    assert_same_jsonl("output.jsonl", "expected/feature.jsonl")


def test_neural_labeller():
    sentences = label_known_sentences("neural.labeller")
    assert format_labels(sentences) == NEURAL_LABELS
    confidences = [sentence.propositions[0].provenance.confidence for sentence in sentences]
    assert confidences == pytest.approx([0.9882, 0.9867, 0.961], abs=0.02)  # int8 results vary by processor.


def test_training_continues_from_the_neural_labeller():
    pytest.importorskip("transformers", reason="requires the extra `neural`")
    options = {"neural": True, "start_from": "neural.labeller", "epochs": 1, "workers": 1}
    rolecast.train("inputs/en.jsonl", lang="en", output="continued.labeller", **options)
    assert format_labels(label_known_sentences("continued.labeller")) == NEURAL_LABELS


def test_aligner():
    options = {"aligner": "statistical", "model": "run/models/aligner", "tokenized": True, "workers": 1}
    rolecast.align("inputs/new.en.jsonl", "inputs/new.fr.jsonl", output="output.links", **options)
    assert Path("output.links").read_text().splitlines() == [
        "0-0 1-1 2-2 3-3 4-5 5-4 6-6 7-7 8-8 9-9",
        "0-0 1-1 2-2 3-3 4-4 5-5 6-6",
        "0-0 1-1 2-2 3-3 4-5 5-4 6-6",
        "0-0 1-1 2-2 3-3 4-4 5-5 6-6",
        "0-0 1-1 2-2 3-3 4-5 5-4 6-6 7-7",
    ]


@pytest.mark.parametrize("method", ["best", "global"])
def test_labelling_with_the_run(method, assert_same_jsonl):
    rolecast.label("inputs/new.fr.jsonl", model="run", method=method, output="output.jsonl", workers=1)
    assert_same_jsonl("output.jsonl", f"expected/label-{method}.jsonl")


@pytest.mark.parametrize("method", ["best", "direct", "global", "combined"])
def test_transfer_using_the_run(method, assert_same_jsonl):
    rolecast.transfer(
        "inputs/new.en.jsonl",
        "inputs/new.fr.jsonl",
        source_lang="en",
        target_lang="fr",
        output="new-run",
        using="run",
        method=method,
        aligner="statistical",
        inventory="inventory.json",
        source_pipeline="none",
        target_pipeline="none",
        workers=1,
    )
    assert_same_jsonl("new-run/corpus.jsonl", f"expected/using-{method}.jsonl")
