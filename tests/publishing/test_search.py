import json
import random
from collections import Counter
from itertools import product

import pytest
from parsed_sentences import parse_sentence
from reviewed_runs import apply_edits, build_run
from toy import build_proposition
from typer.testing import CliRunner

import rolecast
from rolecast.annotations.edits import Reject
from rolecast.cli import app
from rolecast.corpus.query import PredicateQuery
from rolecast.errors import InputError
from rolecast.formats import write_corpus
from rolecast.review_server.session import ReviewSession


def generate_sentences(count):
    """Return sentences with two predicates, whose lemmas, senses, roles and prepositions are random."""
    choose = random.Random(0).choice

    def build_clause(offset):
        verb, noun, preposition = choose(["gehen", "führen"]), choose(["Rat", "Köln", "北京"]), choose(["von", "mit"])
        attachment = "0/conj" if offset else "-1/root"
        tokens = (
            f"{verb}/{verb}/VERB/{attachment} {preposition}/{preposition}/ADP/{offset + 2}/case "
            f"{noun}/{noun}/NOUN/{offset}/{choose(['obl', 'obl:agent', 'obj'])}"
        )
        roles = choose([{}, {"ARG0": offset + 2}, {"A1": (offset + 1, offset + 3), "ARG0": None}])
        return tokens, build_proposition(offset, choose(["go.01", "go.02", "lead.02", None]), **roles)

    clause_pairs = [(build_clause(0), build_clause(3)) for _ in range(count)]
    return [
        parse_sentence(f"{first[0]} {second[0]}", first[1], second[1], id=f"s{index}")
        for index, (first, second) in enumerate(clause_pairs)
    ]


@pytest.fixture
def corpus_path(tmp_path, monkeypatch):
    """A corpus that gets an index file, although it is small."""
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("rolecast.api.search._MIN_INDEXED_BYTES", 0)
    write_corpus(generate_sentences(40), tmp_path / "de.jsonl")
    return tmp_path / "de.jsonl"


def test_the_index_finds_exactly_what_a_scan_finds(corpus_path):
    sentences, match_count = generate_sentences(40), 0
    values = [None, "fuhren"], [None, "go.*"], [None, "ARG1"], [None, "obl"], [None, "von"], [None, "ko*|北京", '"(']
    for conditions in product(*values):
        query = PredicateQuery(*conditions)
        options = dict(zip(("lemma", "sense", "role", "relation", "preposition", "text"), conditions, strict=True))
        expected = [
            (sentence.id, sentence.lemmas[proposition.anchor], proposition.sense)
            for sentence in sentences
            for proposition in query.find_propositions(sentence)
        ]
        matches = rolecast.search(corpus_path, **options)
        assert [(match.sentence_id, match.predicate.lemma, match.predicate.sense) for match in matches] == expected
        assert rolecast.search(corpus_path, **options, count=True) == Counter(row[1:] for row in expected)
        match_count += bool(expected)
    assert match_count > 50


def test_the_index_is_rebuilt_if_it_is_stale_or_malformed(corpus_path, tmp_path):
    assert rolecast.search(corpus_path, count=True).total() == 80
    write_corpus(generate_sentences(3), corpus_path)
    assert rolecast.search(corpus_path, count=True).total() == 6
    [index_path] = (tmp_path / "cache" / "search").iterdir()
    index_path.write_bytes(b"not a database")
    assert rolecast.search(corpus_path, count=True).total() == 6


def test_a_run_is_searched_with_its_latest_decisions(tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.api.search._MIN_INDEXED_BYTES", 0)
    run = build_run(tmp_path)
    assert [match.sentence_id for match in rolecast.search(run, sense="fly.*")] == ["2", "3", "4"]
    apply_edits(ReviewSession(run), 2, Reject((0,)))
    assert [match.sentence_id for match in rolecast.search(run, sense="fly.*")] == ["2", "4"]
    with pytest.raises(InputError, match="no syntax"):
        rolecast.search(run, preposition="de")


def test_the_command_prints_lines_counts_and_json(tmp_path):
    sentence = parse_sentence(
        "Rien/rien/PRON/1/nsubj manque/manquer/VERB/-1/root à/à/ADP/3/case Zoé\x1b/Zoé/PROPN/1/obl",
        build_proposition(1, "miss.01", ARG1=0, ARG0=3, ARG2=None),
    )
    write_corpus([sentence], tmp_path / "fr.jsonl")

    def run_search(*options):
        return CliRunner().invoke(app, ["search", str(tmp_path / "fr.jsonl"), "--preposition", "a", *options]).stdout

    assert " ".join(run_search().split()) == "s miss.01 [ARG1 Rien] <manque> [ARG0 à Zoé ] [ARG2 ∅]"
    assert run_search("--count").split() == ["1", "manquer", "miss.01", "1", "in", "total"]
    [matching] = [argument for argument in json.loads(run_search("--json"))["arguments"] if argument["matches"]]
    assert (matching["role"], matching["spans"], matching["relation"]) == ("ARG0", [[12, 18]], "obl")
    assert run_search("--role", "ARG1", "--json") == ""
