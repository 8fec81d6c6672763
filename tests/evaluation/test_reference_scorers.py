"""Compares Rolecast's scorer with independent implementations, on randomly perturbed gold files."""

import gzip
import json
import random
import subprocess
import sys

import pytest
from msgspec.structs import replace

import rolecast
from rolecast.formats import read_corpus, read_links, write_corpus, write_links
from rolecast.model import Link, Span


@pytest.fixture
def reference_scorer(data):
    def run_scorer(name, *arguments):
        return json.loads(subprocess.check_output([sys.executable, data.parent / "tools" / f"{name}.py", *arguments]))

    return run_scorer


def write_perturbed_corpus(gold, path, incorrect_sense, incorrect_role):
    """Write the ``gold`` corpus to ``path`` with labels randomly removed, renamed and truncated. Returns ``path``."""
    rng = random.Random(1)

    def perturb_argument(argument):
        if argument.spans and rng.random() < 0.3 and (first := argument.spans[0]).end - first.start > 1:
            return replace(argument, spans=(Span(first.start + 1, first.end),), characters=())
        return replace(argument, role=incorrect_role) if rng.random() < 0.1 else argument

    def perturb_proposition(proposition):
        sense = incorrect_sense if rng.random() < 0.2 else proposition.sense
        arguments = tuple(perturb_argument(argument) for argument in proposition.arguments if rng.random() < 0.9)
        return replace(proposition, sense=sense, arguments=arguments)

    def perturb_sentence(sentence):
        retained = (proposition for proposition in sentence.propositions if rng.random() < 0.9)
        return replace(sentence, propositions=tuple(map(perturb_proposition, retained)))

    corpus = read_corpus(gold)
    write_corpus(map(perturb_sentence, corpus), path, info=corpus.info)
    return path


def get_f1_scores(evaluation, *metrics):
    return [round(evaluation.scores[metric].f1, 1) for metric in metrics]


def test_english_heads(data, reference_scorer, tmp_path):
    gold = tmp_path / "gold.conllu"
    gold.write_bytes(gzip.decompress((data / "ewt/dev.conllu.gz").read_bytes()))
    system = write_perturbed_corpus(gold, tmp_path / "system.conll09", "err.01", "ARG2")
    actual = get_f1_scores(rolecast.evaluate(gold, system), "predicates_labelled", "heads_labelled")
    assert actual == list(reference_scorer("score_english", gold, system)["all"].values())


def test_french_predicates_and_core_roles(data, reference_scorer, tmp_path):
    gold = data / "french-gold/dev.conll09"
    system = write_perturbed_corpus(gold, tmp_path / "system.conll09", "err.01", "A2")
    expected = reference_scorer("score_french", gold, system)
    actual = get_f1_scores(
        rolecast.evaluate(gold, system), "predicates_found", "predicates_labelled", "core_heads_labelled"
    )
    assert actual == [expected[name]["f1"] for name in ("predicates_found", "predicates_labelled", "core_roles")]


def test_frames(data, reference_scorer, tmp_path):
    gold = data / "ted/pt.xml"
    system = write_perturbed_corpus(gold, tmp_path / "system.xml", "Wrong_frame", "Time")
    expected, actual = reference_scorer("score_frames", gold, system), rolecast.evaluate(gold, system)
    assert [
        actual.scores["predicates_labelled"].right,
        *get_f1_scores(actual, "spans_given_sense", "span_words_given_sense"),
        round(actual.rates["word_accuracy"].value, 1),
    ] == [expected[name] for name in ("frames_joined", "exact_elements_f1", "element_words_f1", "word_accuracy")]


def test_plain_spans(data, reference_scorer, tmp_path):
    gold = data / "spans/europarl-ner.de.bio"
    system = write_perturbed_corpus(gold, tmp_path / "system.bio", None, "PER")
    assert get_f1_scores(rolecast.evaluate(gold, system), "spans_labelled") == [
        reference_scorer("score_spans", gold, system)["f1"]
    ]


def test_links(data, reference_scorer, tmp_path):
    gold, system, rng = data / "hansards/first-447.gold", tmp_path / "system.links", random.Random(1)
    perturbed = (
        [Link(link.source, link.target + (rng.random() < 0.2)) for link in links if rng.random() < 0.8]
        for links in read_links(gold, one_based=True)
    )
    write_links(perturbed, system)
    actual = {name: round(rate.value, 1) for name, rate in rolecast.evaluate(gold, system).rates.items()}
    assert actual == reference_scorer("score_links", gold, system, "--gold-base", "1")
