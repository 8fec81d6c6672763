import msgspec
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from rolecast.model import (
    Argument,
    Drop,
    DropReason,
    Link,
    Pair,
    Proposition,
    Provenance,
    Sentence,
    SkipReason,
    Span,
    get_label_ids,
)
from rolecast.report.findings import Findings
from rolecast.report.statistics import PairRange, RunStatistics
from rolecast.report.summary import Section, format_summary, write_report


def build_pair(index, parallelism=0.9):
    """Its predicate is projected, its ARG0 dropped and an ARGM-TMP added. With no parallelism it is skipped."""
    rains = Proposition((Span(1, 2),), "rain.01", (Argument("ARG0", head=0),))
    source = Sentence.from_line(str(index), f"It rains <i>{index}", propositions=(rains,))
    [(predicate, (argument,))] = get_label_ids(source)
    if parallelism is None:
        drops = tuple(Drop(label_id, DropReason.PAIR_SKIPPED) for label_id in (predicate, argument))
        return Pair(source, Sentence(str(index), ""), (), drops, SkipReason.NO_TRANSLATION)
    added = Argument("ARGM-TMP", head=1, provenance=Provenance("labeller", 0.45))
    projected = Proposition((Span(0, 1),), "rain.01", (added,), provenance=Provenance("direct", 1.0, predicate))
    target = Sentence.from_line(str(index), "Plouă azi", propositions=(projected,))
    return Pair(source, target, (Link(1, 0),), (Drop(argument, DropReason.ARGUMENT_UNLINKED),), None, parallelism)


def test_every_label_is_accounted_for():
    statistics = RunStatistics.from_pairs([build_pair(1), build_pair(2, None), build_pair(3)])
    assert format_summary(statistics).split("\n") == [
        "Pairs       3, of which skipped: 1 (no translation)",
        "Predicates  2 of 3 projected (66.7%)",
        "Arguments   0 of 3 projected (0.0%), 2 added",
        "Dropped     2 (argument has no link), 2 (pair skipped)",
    ]
    assert statistics.confidence_histogram == [0, 0, 0, 0, 2, 0, 0, 0, 0, 2]
    assert statistics.roles == statistics.dropped_roles == {"ARG0": 3}
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(statistics), type=RunStatistics) == statistics


@given(st.lists(st.sampled_from([0.9, 0.1, 0.1, 0.1, None]), max_size=60), st.integers(1, 9))
def test_sharding_does_not_change_the_statistics(scores, shard_size):
    pairs = [build_pair(index % 40, score) for index, score in enumerate(scores)]
    shards = (RunStatistics.from_pairs(pairs[start : start + shard_size]) for start in range(0, len(pairs), shard_size))
    assert sum(shards, RunStatistics()) == RunStatistics.from_pairs(pairs)


def test_a_misaligned_range_is_reported_with_its_bounds():
    scores = [0.9, 0.1, 0.9, 0.1, 0.1, None, 0.1, 0.1, 0.1, 0.9]
    statistics = RunStatistics.from_pairs(build_pair(index, score) for index, score in enumerate(scores))
    assert statistics.misaligned_ranges == [PairRange(4, 9, 5)]
    assert "Pairs 4 to 9 align badly" in format_summary(statistics)


def test_statistics_have_a_bounded_size():
    statistics = RunStatistics.from_pairs(build_pair(index, 0.1 if index % 7 else 0.9) for index in range(2000))
    assert (len(statistics.examples), len(statistics.misaligned_ranges)) == (15, 20)
    assert len(statistics.candidate_ranges) <= 22


def test_the_report_is_self_contained_and_escapes_text(tmp_path):
    statistics, sections = (
        RunStatistics.from_pairs([build_pair(1), build_pair(2, None)]),
        [Section("Lexicon", "<mark>plouă</mark>")],
    )
    write_report(tmp_path / "report.html", statistics, title="<u>a</u>", captions={"source": "<u>b"}, sections=sections)
    page = html.parse(tmp_path / "report.html")
    assert not page.xpath("//script | //link | //*[@src] | //u | //figcaption//i")
    assert page.xpath("//h1/text() | //mark/text() | //code/text()") == ["<u>a</u>", "plouă", "<u>b"]
    assert len(page.xpath("//figure")) == 3


def test_an_empty_run_has_a_report(tmp_path):
    write_report(tmp_path / "report.html", RunStatistics(), title="Nothing", captions={})
    assert html.parse(tmp_path / "report.html").xpath("//p[@class='figure']/text()") == ["0"]


def test_relations_are_listed_by_their_number_of_links(tmp_path):
    findings = Findings([], {"det": {"det": 5}, "obl": {"obl": 4, "obj": 3}}, [])
    write_report(tmp_path / "report.html", RunStatistics(), title="", captions={}, findings=findings)
    assert html.parse(tmp_path / "report.html").xpath("//*[@id='divergences']//th/code/text()") == ["obl", "det"]
