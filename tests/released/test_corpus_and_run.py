"""The corpus, inventory and run formats of release 0.1.0."""

import gzip
import json
from pathlib import Path

import msgspec

import rolecast
from rolecast.inventory import load_inventory
from rolecast.model import DropReason, SkipReason


def test_corpus_contents():
    corpus = rolecast.read("corpus.jsonl")
    assert (corpus.info.language, corpus.info.inventory, corpus.info.inventory_version) == ("fr", "framenet", "1.7")
    assert [sentence.coverage for sentence in corpus] == ["partial", "full", "none"]
    sentence = next(iter(corpus))
    [proposition] = sentence.propositions
    topic, addressee = proposition.arguments
    assert sentence.words == ("Anne", "parle", "de", "le", "vélo")
    assert (proposition.sense, proposition.anchor, sentence.label_text(proposition)) == ("Statement", 2, "parle d")
    assert (topic.role, topic.head, topic.spans, sentence.label_text(topic)) == ("Topic", 4, ((3, 5),), "du vél")
    assert (topic.provenance.method, topic.provenance.confidence) == ("best", 0.75)
    assert (addressee.role, addressee.null_kind) == ("Addressee", "INI")


def test_every_corpus_key_round_trips(assert_same_jsonl):
    rolecast.write(rolecast.read("corpus.jsonl"), "copy.jsonl")
    assert_same_jsonl("copy.jsonl", "corpus.jsonl")


def test_inventory_contents_and_round_trip(assert_same_jsonl):
    inventory = load_inventory("inventory.json")
    assert (inventory.name, inventory.version, len(inventory.senses)) == ("propbank", "3.4", 6)
    assert [sense.name for sense in inventory.senses_for("selling", "NOUN")] == ["sell.01"]
    assert inventory.senses_for("selling", "VERB") == ()
    assert inventory.describe("sell.01") == "to sell"
    assert [(role.name, role.core, role.description, role.function) for role in inventory.roles_of("sell.01")] == [
        ("ARG0", True, "agent", "PAG"),
        ("ARG1", True, "theme", "PPT"),
        ("ARGM-LOC", False, "location", ""),
    ]
    inventory.save("copy.json")
    assert_same_jsonl("copy.json", "inventory.json")


def test_run_pairs():
    pairs = list(rolecast.open_run("run").pairs())
    first, last = pairs[0], pairs[-1]
    assert len(pairs) == 27
    assert first.source.text == "The farmer sells the bike tomorrow ."
    assert "[ARG0 Le fermier] <sell.01 vend> [ARG1 le vélo] [ARGM-TMP demain]" in str(first.target)
    assert [(link.source, link.target) for link in first.links] == [(index, index) for index in range(7)]
    assert (first.links[3].probability, first.parallelism) == (0.956, 1.0)
    assert first.target.propositions[0].arguments[0].provenance.source == "s0@9d89a57e/11-16/0-10"
    assert last.skipped == "no translation"
    assert (last.drops[0].source, last.drops[0].reason) == ("s26@ba07293d/10-15", "pair skipped")


def test_every_shard_key_round_trips():
    [shard_path] = Path("run/pairs").iterdir()
    _, *lines = gzip.decompress(shard_path.read_bytes()).splitlines()
    encoded_pairs = msgspec.json.encode(list(rolecast.open_run("run").pairs()))
    assert json.loads(encoded_pairs) == list(map(json.loads, lines))


def test_stored_drop_and_skip_reasons_are_valid():
    assert set(SkipReason) >= {"no translation", "no source", "too long"}
    assert set(DropReason) >= {
        "pair skipped",
        "predicate has no link",
        "another predicate took its word",
        "its predicate was dropped",
        "argument has no link",
        "another label took its words",
        "predicate landed on no verb",
        "the given labels have no place for it",
        "the corpus contradicts it",
    }


def test_the_manifest_reaches_the_data_statement():
    rolecast.convert("run", "export.jsonl", statement="statement.md")
    statement = Path("statement.md").read_text(encoding="utf-8")
    source_sha256 = "e9927fab2496f943a2a50b14c5226e0a55a50bf9b4b01bc81c68f08efd9678ee"
    for expected in ("en.jsonl", source_sha256, "best", "statistical", "3.8.21"):
        assert expected in statement
