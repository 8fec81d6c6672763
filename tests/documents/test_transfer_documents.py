import numpy as np
import pytest
from msgspec.structs import replace
from toy import build_proposition, build_sentence, get_label_texts, write_lines

import rolecast
from rolecast.alignment.nonparallel import find_nonparallel_pairs
from rolecast.corpus.drift import detect_drift
from rolecast.corpus.sentence_groups import concatenate_sentences, split_by_target
from rolecast.encoders import SMALL_ENCODER
from rolecast.errors import RolecastError
from rolecast.formats import write_corpus
from rolecast.model import CorpusInfo, DropReason, Link, SkipReason, get_label_ids
from rolecast.syntax.sentence_boundaries import confine_labels

OPTIONS = {
    "source_lang": "en",
    "target_lang": "fr",
    "source_pipeline": "none",
    "target_pipeline": "none",
    "encoder": SMALL_ENCODER,
    "workers": 1,
}
SOURCES = [
    build_sentence(
        "Anna sells books and Paul buys bread .",
        build_proposition(1, "sell.01", ARG0=0, ARG1=2),
        build_proposition(5, "buy.01", ARG0=4, ARG1=6),
    ),
    build_sentence("Marie sings .", build_proposition(1, "sing.01", ARG0=0)),
    build_sentence("Pierre dances .", build_proposition(1, "dance.01", ARG0=0)),
    build_sentence("Louis repairs the old bicycle in the garden .", build_proposition(1, "repair.01", ARG0=0)),
]
TARGETS = ["Anna vend des livres.", "Paul achète du pain.", "Marie chante et Pierre danse."]
TARGETS.append("Louis répare le vieux vélo dans le jardin.")
UNRELATED = "Toute reproduction de cet ouvrage, même partielle, est interdite sans autorisation écrite."


def run_transfer(directory, sources, lines, **options):
    sources = [replace(source, id=f"s{index}") for index, source in enumerate(sources)]
    write_corpus(sources, directory / "en.jsonl", info=CorpusInfo(inventory="propbank"))
    target = write_lines(directory / "fr.txt", lines)
    return rolecast.transfer(directory / "en.jsonl", target, output=directory / "run", **OPTIONS, **options)


def get_labels(sentence):
    return [[sentence.label_text(label) for label in proposition.labels] for proposition in sentence.propositions]


def test_labels_cross_merged_links_into_the_translations_own_sentences(tmp_path):
    text = " ".join([*TARGETS, UNRELATED])
    run = run_transfer(tmp_path, SOURCES, [text], documents=True)
    sentences = list(rolecast.read(run.corpus_path))
    assert [text[slice(*sentence.document_span)] for sentence in sentences] == [*TARGETS, UNRELATED]
    assert list(map(get_labels, sentences)) == [
        [["vend", "Anna", "livres"]],
        [["achète", "Paul", "pain"]],
        [["chante", "Marie"], ["danse", "Pierre"]],
        [["répare", "Louis"]],
        [],
    ]
    pairs = list(run.pairs())
    assert [pair.sentence_link.source_ids for pair in pairs] == [("s0",), ("s0",), ("s1", "s2"), ("s3",), ()]
    label_ids = [ids.proposition for pair in pairs for ids in get_label_ids(pair.source)]
    assert len(label_ids) == len(set(label_ids)) == 5
    assert "1 one-to-one, 1 only in the translation, 2 merged or split" in run.manifest.summary
    report = run.report_path.read_text()
    assert "1 source sentence is translated as 2, of which this is number 1" in report
    assert "no counterpart in the source" in report


def test_a_pair_that_is_not_a_translation_gets_no_labels(tmp_path):
    run = run_transfer(tmp_path, [SOURCES[3], SOURCES[0]], [TARGETS[3], UNRELATED])
    first, second = run.pairs()
    assert get_labels(first.target) == [["répare", "Louis"]]
    assert (second.skipped, second.target.propositions) == (SkipReason.NOT_PARALLEL, ())
    assert "1 (not a translation)" in run.manifest.summary


def test_a_mediocre_score_counts_as_nonparallel_only_within_a_run_of_low_scores():
    scores = np.array([1, 0.5, 1, 1, 1, 1, 0, 0.1, 0, 0.7, 0.1, 0, 1, 1, 1])
    lengths = [np.full(len(scores), 50.0)] * 2
    assert np.flatnonzero(find_nonparallel_pairs(scores, lengths, 1.0)).tolist() == list(range(6, 12))
    assert not find_nonparallel_pairs(scores / 5, lengths, 0.0).any()  # An aligner that has had too little text.


def test_an_argument_in_another_sentence_of_the_line_is_dropped(tmp_path):
    source = build_sentence("Anna sells books", build_proposition(1, "sell.01", ARG0=0, ARG1=2))
    links = write_lines(tmp_path / "links", ["0-0 1-1 2-4"])
    run = run_transfer(tmp_path, [source], ["Anna vend . Des livres ."], links=links, tokenized=True, method="direct")
    [pair] = run.pairs()
    assert get_label_texts(pair.target) == {"sell.01": "vend", "ARG0": "Anna"}
    assert [drop.reason for drop in pair.drops] == [DropReason.OTHER_SENTENCE]


def test_a_span_is_cut_at_a_sentence_boundary_but_not_at_an_abbreviation():
    proposition = build_proposition(3, "leave.01", ARG0=(0, 3), ARG1=(4, 8))
    line = build_sentence("Dr. J. Holm left town . Nobody noticed .", proposition)
    assert get_labels(replace(line, propositions=confine_labels(line, "en"))) == [["left", "Dr. J. Holm", "town ."]]


def test_plain_spans_go_to_their_own_target_sentences():
    source = concatenate_sentences(
        [SOURCES[1], build_sentence("Oslo and Rome", build_proposition(None, None, A=0, B=2))]
    )
    targets = [build_sentence("Marie chante Oslo"), build_sentence("et Rome")]
    (first, _), (second, links) = split_by_target(source, targets, (Link(1, 1), Link(3, 2), Link(5, 4)))
    assert get_labels(first) == [["sings", "Marie"], ["", "Oslo"]]
    assert (get_labels(second), links) == ([["", "Rome"]], (Link(5, 1),))


def test_lines_that_are_paragraphs_are_reported_by_check_and_split_by_transfer(tmp_path):
    english = ["Anna sells books. Paul buys bread.", "Marie sings. Pierre dances.", "It rains. The dog sleeps."]
    french = [" ".join(TARGETS[:2]), "Marie chante. Pierre danse.", "Il pleut. Le chien dort."]
    paths = write_lines(tmp_path / "en.txt", english), write_lines(tmp_path / "fr.txt", french)
    assert ["--documents" in problem for problem in rolecast.check(*paths).problems] == [True, True]
    options = OPTIONS | {"source_pipeline": None, "output": tmp_path / "run"}
    pairs = list(rolecast.transfer(*paths, **options).pairs())
    assert len(pairs) == 6
    assert (pairs[1].source.text, pairs[1].target.text) == ("Paul buys bread.", "Paul achète du pain.")
    write_lines(paths[1], [*french, "Fin."])
    with pytest.raises(RolecastError, match="--documents"):
        rolecast.transfer(*paths, **options)


def test_check_finds_a_drift_of_ten_lines(tmp_path):
    lengths = np.random.default_rng(0).integers(3, 40, 100).tolist()
    shifted = [*lengths[:40], lengths[40] + lengths[41], *lengths[42:51], 2, lengths[51] - 2, *lengths[52:]]
    source = write_lines(tmp_path / "a.txt", ["word " * length for length in lengths])
    target = write_lines(tmp_path / "b.txt", ["mot " * length for length in shifted])
    start, end = rolecast.check(source, target).problems
    assert "1 line too early" in start
    assert "--documents" in start
    assert "aligned again" in end


def test_blank_lines_between_pairs_are_not_drift():
    rng = np.random.default_rng(0)
    lengths = rng.integers(40, 400, 80) * (np.arange(80) % 2)
    assert detect_drift(lengths.tolist(), (lengths * rng.uniform(1, 1.4, 80)).astype(int).tolist()) == []


def test_label_splits_running_text(tmp_path):
    (tmp_path / "page.html").write_text("<h1>News</h1><p>The farmer\nsold a horse. She slept.</p>")
    rolecast.label(tmp_path / "page.html", model="en", output=tmp_path / "out.jsonl", documents=True, workers=1)
    _, first, second = rolecast.read(tmp_path / "out.jsonl")
    assert get_label_texts(first) == {"sell.01": "sold", "ARG0": "The farmer", "ARG1": "a horse"}
    assert (second.text, second.document, second.document_span) == ("She slept.", "page", (30, 40))
