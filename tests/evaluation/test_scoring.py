import json

import pytest
from msgspec.structs import replace

import rolecast
from rolecast.errors import RolecastError
from rolecast.evaluation import score_labels
from rolecast.model import Argument, Coverage, Proposition, Sentence, Span


def build_sentence(line, *propositions, coverage=Coverage.FULL):
    return Sentence.from_line(line, line, propositions=propositions, coverage=coverage)


def build_proposition(token, sense, *arguments, **fields):
    return Proposition((Span(token, token + 1),), sense, arguments, **fields)


def build_argument(role, *boundaries):
    return Argument(role, spans=tuple(Span(*pair) for pair in zip(boundaries[::2], boundaries[1::2], strict=True)))


def compute_counts(gold, system, inventory="propbank"):
    scores = score_labels(gold, system, inventory=inventory).scores
    return {name: (score.right, score.gold, score.system) for name, score in scores.items()}


CATS = build_sentence(
    "cats chase mice daily", build_proposition(1, "chase.01", Argument("ARG0", 0), Argument("ARGM-TMP", 3))
)
OWLS = build_sentence("owls hoot", build_proposition(1, "hoot.01", Argument("ARG0", 0)))


def test_head_metrics_and_both_sense_metrics():
    system = replace(CATS, propositions=(build_proposition(1, "hunt.01", Argument("A0", 0), Argument("AM-LOC", 3)),))
    assert compute_counts([CATS], [system]) == {
        "predicates_found": (1, 1, 1),
        "predicates_labelled": (0, 1, 1),
        "predicates_conll09": (1, 1, 1),
        "heads_found": (2, 2, 2),
        "heads_labelled": (1, 2, 2),
        "core_heads_labelled": (1, 1, 1),
        "semantic_conll09": (2, 3, 3),
    }
    roles = score_labels([CATS], [system]).roles
    assert (roles["ARG0"].f1, roles["ARGM-TMP"].recall, roles["ARGM-TMP"].precision) == (100, 0, None)


def test_a_continued_span_counts_once():
    gold = build_sentence(
        "rain she said fell",
        build_proposition(2, "say.01", build_argument("ARG1", 0, 1), build_argument("C-ARG1", 3, 4)),
    )
    complete = replace(gold, propositions=(build_proposition(2, "say.01", build_argument("ARG1", 0, 1, 3, 4)),))
    incomplete = replace(gold, propositions=(build_proposition(2, "say.01", build_argument("ARG1", 0, 1)),))
    assert compute_counts([gold], [complete])["spans_labelled"] == (1, 1, 1)
    assert compute_counts([gold], [incomplete])["spans_labelled"] == (0, 1, 1)
    assert score_labels([gold], [incomplete]).rates["word_accuracy"].value == 75


def test_unannotated_gold_does_not_penalize_system():
    with_extra_predicate = replace(
        CATS, propositions=(*CATS.propositions, build_proposition(3, "day.01", Argument("ARG1", 2)))
    )
    senses_only = replace(CATS, propositions=(build_proposition(1, "chase.01", arguments_annotated=False),))
    assert compute_counts([CATS], [with_extra_predicate])["predicates_found"] == (1, 1, 2)
    assert compute_counts([replace(CATS, coverage=Coverage.PARTIAL)], [with_extra_predicate])["predicates_found"] == (
        1,
        1,
        1,
    )
    assert compute_counts([build_sentence(CATS.text, coverage=Coverage.NONE), OWLS], [with_extra_predicate, OWLS])[
        "heads_labelled"
    ] == (1, 1, 1)
    assert compute_counts([senses_only, OWLS], [CATS, OWLS])["heads_labelled"] == (1, 1, 1)


def test_sentences_match_in_any_order_and_missing_ones_reduce_recall():
    assert compute_counts([CATS, OWLS], [build_sentence("extra"), OWLS, CATS])["heads_labelled"] == (3, 3, 3)
    assert compute_counts([CATS, OWLS, OWLS], [OWLS])["heads_labelled"] == (1, 4, 1)
    with pytest.raises(RolecastError, match="same text"):
        compute_counts([CATS], [OWLS])


@pytest.mark.parametrize(
    ("gold", "system"),
    [
        (
            build_sentence("L' été revient .", build_proposition(2, "return.01", Argument("ARG1", 1, (Span(0, 2),)))),
            build_sentence(
                "L’e\u0301te\u0301 revient.", build_proposition(1, "return.01", Argument("ARG1", 0, (Span(0, 1),)))
            ),
        ),
        (
            build_sentence("夏天 回来 了", build_proposition(1, "return.01", Argument("ARG1", 0, (Span(0, 1),)))),
            build_sentence("夏 天 回 来 了", build_proposition(2, "return.01", Argument("ARG1", 0, (Span(0, 2),)))),
        ),
    ],
)
def test_different_tokenization_does_not_affect_scores(gold, system):
    assert set(compute_counts([gold], [system]).values()) <= {(1, 1, 1), (2, 2, 2)}
    assert score_labels([gold], [system]).sentences["tokenized_differently"] == 1


def test_frame_element_is_correct_only_in_correct_frame():
    gold = build_sentence("tea cools", build_proposition(1, "Change_of_temperature", build_argument("Item", 0, 1)))
    system = build_sentence("tea cools", build_proposition(1, "Expansion", build_argument("Item", 0, 1)))
    counts = compute_counts([gold], [system], "framenet")
    assert (counts["spans_found"], counts["spans_labelled"]) == ((1, 1, 1), (0, 1, 1))


def test_bootstrap_interval_matches_binomial_interval():
    incorrect = replace(OWLS, propositions=(build_proposition(1, "hoot.02"),))
    score = score_labels([OWLS] * 400, [OWLS, incorrect] * 200).scores["predicates_labelled"]
    assert score.f1 == 50
    assert score.interval == pytest.approx((45.1, 54.9), abs=0.7)


@pytest.fixture
def link_file_writer(tmp_path):
    def write_files(gold, system):
        (tmp_path / "gold").write_text(gold)
        (tmp_path / "system").write_text(system)
        return tmp_path / "gold", tmp_path / "system"

    return write_files


def test_alignment_error_rate(cli, link_file_writer):
    files = link_file_writer("0-0 1-1 2p1\n", "0-0 2-1 2-2\n0-0\n")
    result = json.loads(cli("evaluate", *files, "--per-sentence").stdout)
    assert {name: round(rate["value"]) for name, rate in result["rates"].items()} == {
        "aer": 40,
        "precision": 67,
        "recall": 50,
    }
    assert result["per_sentence"][0]["counts"]["sure_links"] == [1, 2, 3]
    assert "AER        40.0" in cli("evaluate", *files).stdout


@pytest.mark.parametrize(
    ("system", "warning"), [("0-1 2-3\n", ""), ("1-0 3-2\n", "seem reversed"), ("1-2 3-4\n", "taken to count from 0")]
)
def test_reversed_or_offset_links_are_scored_with_warning(link_file_writer, caplog, system, warning):
    assert rolecast.evaluate(*link_file_writer("0-1 2-3\n" * 5, system * 5)).rates["aer"].value == (
        100 if warning else 0
    )
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)


def test_one_based_gold_links(link_file_writer):
    assert rolecast.evaluate(*link_file_writer("1-1\n" * 20, "0-0\n" * 20)).rates["aer"].value == 0
    assert rolecast.evaluate(*link_file_writer("1-1\n", "0-0\n"), gold_base=1).rates["aer"].value == 0


@pytest.mark.parametrize(
    ("gold", "system", "message"),
    [("1-1\n", "0-0\n", "--gold-base"), ("0-0\n0-0\n", "0-0\n", "for 1 pairs"), ("0-0\n", "words\n", "not a link")],
)
def test_invalid_link_files_are_rejected(link_file_writer, gold, system, message):
    with pytest.raises(RolecastError, match=message):
        rolecast.evaluate(*link_file_writer(gold, system))
