"""The decisions database of release 0.1.0, with two reviewers and an enabled rule of each kind."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import msgspec
import pytest

import rolecast
from rolecast.annotations.store import DecisionStore

EXPECTED_LABELS = {
    # Accepted by both reviewers.
    "s0": "[ARG0 Le fermier] <sell.01 vend> [ARG1 le vélo] [ARGM-TMP demain]",
    # One argument accepted and one rejected.
    "s1": "[ARG0 Le pilote] <wash.01 lave>",
    # The reviewers renamed the same labels differently, so the machine's labels apply.
    "s2": "[ARG0 Le boulanger] <buy.01 achète> [ARG1 le camion] [ARGM-LOC dans le village]",
    # A span and a head corrected.
    "s3": "[ARG0 Le médecin] <sell.01 vend> [ARG1 le portail]",
    # The sentence rejected.
    "s4": "",
    # Three arguments rejected, and one of them reopened.
    "s5": "[ARG0 Le voisin] <wash.01 lave>",
    # A predicate, an argument and a null instantiation added.
    "s6": "<farm.01 fermier> [ARG0 fermier] <paint.01 peint> [ARG2 portail] [ARGM-ADV aussi] [ARG2 ∅ INI]",
    # The translation corrected, from "bateau".
    "s7": "[ARG0 Le boulanger] <sell.01 vend> [ARG1 le navire] [ARGM-LOC dans le jardin]",
    # The links of the two nouns swapped.
    "s8": "[ARG1 médecin] <buy.01 achète> [ARG0 vélo]",
    # A sense renamed by one reviewer and adopted by the other.
    "s9": "[ARG0 Le maire] <trade.01 vend> [ARG1 le camion]",
    # A role renamed twice, and the second edit undone.
    "s10": "[ARG0 Le pilote] <buy.01 achète> [ARG1 le portail] [ARGM-ADV demain]",
    # The predicate rejected.
    "s11": "",
    # The sentence accepted and reopened.
    "s12": "[ARG0 Le fermier] <buy.01 achète> [ARG1 le bateau]",
    # A decision on an earlier text, recovered. That of s14 was not recovered, so only rules apply there.
    "s13": "[ARG0 Le boulanger] <wash.01 lave> [ARG3 le camion]",
    "s14": "[ARG0 médecin] <paint.01 peint> [ARG2 bateau]",
    # Rule: change the sense.
    "s15": "[ARG0 Le maire] <trade.01 vend> [ARG1 le cheval]",
    # Rules: change the role, and move the head to the first token.
    "s16": "[ARG0 Le boulanger] <buy.01 achète> [ARG1 le portail] [ARGM-DIR dans le village]",
    # Rules: an exception to that role change, and extend the span to the right.
    "s17": "[ARG0 Le médecin] <wash.01 lave> [ARG1 le bateau] [ARGM-LOC dans le jardin .]",
    # Rules: change the role by dependency path, and remove the first token.
    "s18": "[ARG0 maire] <paint.01 peint> [ARG2 camion]",
    # Rule: extend the span to the left.
    "s19": "[ARG0 Le voisin] <buy.01 achète> [ARG1 le vélo] [ARGM-TMP vélo demain]",
    # Rule: remove the last token.
    "s20": "[ARG0 Le fermier] <sell.01 vend> [ARG1 le bateau]",
    # Rule: move the head to a dependent.
    "s21": "[ARG0 Le pilote] <buy.01 achète> [ARG1 le camion]",
    # Rule: drop the predicate.
    "s22": "",
    # Rule: drop an argument.
    "s23": "[ARG0 Le médecin] <buy.01 achète> [ARG1 le bateau]",
    # Rule: add an argument.
    "s24": "[ARG0 Le maire] <buy.01 achète> [ARG1 le vélo] [ARGM-DIS aussi]",
    # No decision or rule applies.
    "s25": "[ARG0 Le fermier] <sell.01 vend> [ARG1 le portail] [ARGM-TMP ∅]",
}


@pytest.fixture
def client():
    """An HTTP client of ``rolecast review run``, on a free loopback port."""
    command = [sys.executable, "-m", "rolecast", "review", "run", "--no-open", "--port", "0", "--workers", "1"]
    with subprocess.Popen([*command, "--reviewer", "ana"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next((match[0] for line in server.stderr if (match := re.search(r"http://\S+", line))), None)
            assert url, "the server did not start"
            address, _, token = url.partition("?token=")
            options = {"params": {"reviewer": "ana"}, "headers": {"Authorization": f"Bearer {token}"}}
            with httpx.Client(base_url=address, trust_env=False, timeout=60, **options) as http_client:
                yield http_client
        finally:
            server.kill()


def post_edit(client, pair_index, reviewer, edit):
    url, params = f"api/pairs/{pair_index}", {"reviewer": reviewer}
    version = client.get(url, params=params).json()["version"]
    client.post(url, params=params, json={"version": version, "edit": edit}).raise_for_status()


def test_every_edit_and_rule_applies():
    sentences = {sentence.id: sentence for sentence in rolecast.read("run")}
    labels = {id: " ".join(map(str.strip, str(sentence).splitlines()[1:])) for id, sentence in sentences.items()}
    assert labels == EXPECTED_LABELS
    assert sentences["s7"].text == "Le boulanger vend le navire dans le jardin ."
    for id, argument_index, expected_head in (("s3", 0, 0), ("s16", 2, 5), ("s21", 0, 0)):
        assert sentences[id].propositions[0].arguments[argument_index].head == expected_head


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("reviewed", {}),
        ("validated", {"validated": True}),
        ("ana", {"validated": True, "reviewer": "ana"}),
        ("bob", {"validated": True, "reviewer": "bob"}),
    ],
)
def test_exports(name, options, assert_same_jsonl):
    rolecast.convert("run", "export.jsonl", **options)
    assert_same_jsonl("export.jsonl", f"expected/{name}.jsonl")


def test_evaluation_against_the_decisions():
    scores = rolecast.evaluate("run", reviewer="ana").scores
    assert (scores["predicates_labelled"].gold, scores["predicates_labelled"].precision) == (3, 25)
    assert (scores["spans_labelled"].gold, scores["spans_labelled"].recall) == (8, 87.5)


def test_decisions_apply_after_a_rerun(assert_same_jsonl):
    rolecast.transfer(
        "inputs/en.jsonl",
        "inputs/fr.jsonl",
        source_lang="en",
        target_lang="fr",
        output="run",
        using=shutil.copytree("run", "training-run"),
        aligner="statistical",
        inventory="inventory.json",
        source_pipeline="none",
        target_pipeline="none",
        workers=1,
    )
    rolecast.convert("run", "export.jsonl")
    assert_same_jsonl("export.jsonl", "expected/reviewed.jsonl")


def test_every_stored_key_round_trips():
    path = Path("run/review/decisions.sqlite")
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT id, sheet FROM revisions").fetchall()
    reviews = [DecisionStore(path).read_revision(revision_id).review for revision_id, _ in rows]
    assert len(reviews) > 30
    assert json.loads(msgspec.json.encode(reviews)) == [json.loads(review) for _, review in rows]


def test_released_revisions_can_be_undone(client):
    post_edit(client, 7, "ana", {"type": "undo"})
    post_edit(client, 7, "ana", {"type": "undo"})
    assert list(rolecast.read("run"))[7].text == "Le boulanger vend le bateau dans le jardin ."


def test_only_the_unresolved_review_is_stale(client):
    assert client.get("api/run").json()["staleReviewCount"] == 1


def test_released_rules_can_be_disabled(client, assert_same_jsonl):
    # A rule is identified by its JSON text, so disabling works only if the rule is encoded as the release encoded it.
    while (views := client.get("api/rules").json()) is None:
        pass
    rules = [view["rule"] for view in views if view["enabled"]]
    assert len(rules) == 13
    client.post("api/rules", json={"rules": rules, "enabled": False}).raise_for_status()
    rolecast.convert("run", "export.jsonl")
    assert_same_jsonl("export.jsonl", "expected/without-rules.jsonl")
