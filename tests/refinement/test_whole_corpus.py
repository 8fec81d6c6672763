"""End-to-end runs on a synthetic language pair."""

import csv
from collections import Counter

import pytest
from msgspec.structs import replace
from synthetic_corpus import MISLINKED_INDEX, PAIR_COUNT, UNLINKED_INDICES, run_transfer, write_synthetic_corpus
from toy import build_proposition, write_lines

import rolecast
from rolecast.errors import InputError, RolecastError
from rolecast.formats import read_corpus, write_corpus
from rolecast.labellers import load_labeller
from rolecast.model import Argument, CorpusInfo, Coverage, DropReason, Proposition, Sentence, Span, get_label_ids
from rolecast.pipeline import labeller_training, labelling


def get_labels(sentences):
    return [
        [
            (label.anchor, label.sense, sorted((argument.role, argument.head) for argument in label.arguments))
            for label in sentence.propositions
        ]
        for sentence in sentences
    ]


def assert_labels_accounted_for(run):
    for pair in run.pairs():
        provenances = [label.provenance for projected in pair.target.propositions for label in projected.labels]
        actual = [provenance.source for provenance in provenances if provenance and provenance.source]
        actual += [drop.source for drop in pair.drops]
        expected = [label_id for ids in get_label_ids(pair.source) for label_id in (ids.proposition, *ids.arguments)]
        assert Counter(actual) == Counter(expected)


@pytest.fixture(scope="module", autouse=True)
def low_training_threshold():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labeller_training, "MIN_TRAINING_PREDICATES", 100)
        yield


@pytest.fixture(scope="module")
def baseline(tmp_path_factory, low_training_threshold):
    """The input directory, the gold target sentences, and a run with the default method."""
    directory = tmp_path_factory.mktemp("baseline")
    return directory, write_synthetic_corpus(directory), run_transfer(directory)


def test_best_adds_missing_predicates_and_overrides_a_spurious_sense(baseline):
    _, gold, run = baseline
    assert get_labels(read_corpus(run.corpus_path)) == get_labels(gold)
    assert_labels_accounted_for(run)
    pairs = list(run.pairs())
    assert pairs[MISLINKED_INDEX].drops[0].reason == DropReason.OVERRIDDEN
    added = [index for index, pair in enumerate(pairs) if pair.target.propositions[0].provenance.source is None]
    assert added == sorted([*UNLINKED_INDICES, MISLINKED_INDEX])
    assert "16 added" in run.manifest.summary


@pytest.mark.parametrize("method", ["best", "global"])
@pytest.mark.parametrize("given", [None, "predicates", "positions"])
def test_a_run_labels_text_with_no_translation(baseline, tmp_path, method, given):
    directory, gold, run = baseline
    rolecast.label(
        directory / "b.jsonl", model=run.path, method=method, given=given, output=tmp_path / "o.jsonl", workers=1
    )
    predicted, expected = get_labels(read_corpus(tmp_path / "o.jsonl")), get_labels(gold)
    # Roles counted in the source cannot know that a translation swaps them.
    mislabelled_senses = {expected[index][0][1] for index in range(PAIR_COUNT) if predicted[index] != expected[index]}
    assert mislabelled_senses == ({"like.01"} if method == "global" else set())


@pytest.mark.parametrize("method", ["best", "direct", "global", "combined"])
@pytest.mark.parametrize("given", [None, "predicates", "positions"])
def test_every_method_accounts_for_every_label_using_an_earlier_run(baseline, method, given):
    directory, _, earlier = baseline
    run = run_transfer(directory, "second", using=earlier.path, method=method, given=given)
    assert_labels_accounted_for(run)
    assert not {"train", "global"} & set(run.manifest.seconds)
    predicate_count = sum(len(sentence.propositions) for sentence in read_corpus(run.corpus_path))
    assert predicate_count == PAIR_COUNT - (len(UNLINKED_INDICES) if method == "direct" and not given else 0)


def test_changing_the_method_does_not_retrain_the_labeller(baseline, monkeypatch):
    directory, _, _ = baseline
    first = run_transfer(directory, "methods")
    assert first.corpus_path.read_bytes() == baseline[2].corpus_path.read_bytes()
    monkeypatch.setattr(labeller_training, "train_labeller", None)
    (first.models_path / "labeller").unlink()
    assert (run_transfer(directory, "methods").models_path / "labeller").exists()
    assert run_transfer(directory, "methods", method="combined").manifest.config.method == "combined"


def test_the_lexicon_and_the_report_escape_text(baseline):
    run = baseline[2]
    with (run.path / "lexicon.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["lemma"]: row for row in csv.DictReader(file)}
    assert (rows["plaku"]["sense"], rows["plaku"]["count"]) == ("like.01", "50")
    assert rows["plaku"]["role patterns"] == "ARG0=obj ARG1=nsubj ×50"
    assert "]ARG1 *plaku* [" in rows["plaku"]["example"]
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows.values() for cell in row.values())
    page = run.report_path.read_text(encoding="utf-8")
    assert "&lt;b&gt;pelu" in page
    assert "<b>pelu" not in page
    assert "<bdi>like.01</bdi></td><td><bdi>ARG0</bdi></td><td>subject → object" in page


def test_frames_are_transferred_without_syntax(tmp_path):
    gold = write_synthetic_corpus(tmp_path, trees=False, frames=True)
    run = run_transfer(tmp_path)
    assert_labels_accounted_for(run)
    assert get_labels(read_corpus(run.corpus_path)) == get_labels(gold)
    assert {pair.target.coverage for pair in run.pairs() if pair.drops} == {Coverage.PARTIAL}


@pytest.mark.parametrize("method", ["best", "global", "combined"])
def test_a_partly_annotated_source_gets_no_new_predicates(tmp_path, method, monkeypatch):
    monkeypatch.setattr(labeller_training, "MIN_TRAINING_PREDICATES", 100 if method == "best" else 1000)
    write_synthetic_corpus(tmp_path, coverage=Coverage.PARTIAL)
    run = run_transfer(tmp_path, method=method)
    assert [index for index, pair in enumerate(run.pairs()) if not pair.target.propositions] == list(UNLINKED_INDICES)
    assert_labels_accounted_for(run)


def test_too_little_data_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(labeller_training, "MIN_TRAINING_PREDICATES", 1000)
    write_synthetic_corpus(tmp_path)
    run = run_transfer(tmp_path)
    assert "needs 1,000 predicates" in run.manifest.summary
    with pytest.raises(InputError, match="enough data"):
        rolecast.label(tmp_path / "b.jsonl", model=run.path, output=tmp_path / "o.jsonl")


def test_singleton_senses_are_not_training_data(tmp_path):
    write_synthetic_corpus(tmp_path)
    singletons = [
        replace(sentence, propositions=(replace(sentence.propositions[0], sense=f"do.{sentence.id}"),))
        for sentence in read_corpus(tmp_path / "a.jsonl")
    ]
    write_corpus(singletons, tmp_path / "a.jsonl", info=CorpusInfo(inventory="propbank"))
    assert run_transfer(tmp_path).manifest.summary.endswith("and there are 0")


@pytest.mark.parametrize(("pipeline", "languages"), [(None, {"fr", "en"}), ("none", {"fr"})])
def test_the_source_is_training_data_when_both_sides_are_parsed(tmp_path, monkeypatch, pipeline, languages):
    monkeypatch.setattr(labeller_training, "MIN_TRAINING_PREDICATES", 1)
    write_synthetic_corpus(tmp_path)
    run = run_transfer(tmp_path, target_lang="fr", source_pipeline=pipeline)
    assert set(load_labeller(run).info.lexicon.languages) == languages


@pytest.mark.parametrize("method", ["best", "global", "combined"])
@pytest.mark.parametrize("given", [None, "positions"])
def test_plain_spans_are_projected_by_every_method(tmp_path, method, given):
    for name, words, role in (("a.jsonl", ["Ann", "sings"], "PER"), ("b.jsonl", ["Anno", "kantas"], "X")):
        spans = Proposition(arguments=(Argument(role, spans=(Span(0, 1),)),))
        write_corpus([Sentence.from_words("1", words, propositions=(spans,), coverage=Coverage.FULL)], tmp_path / name)
    write_lines(tmp_path / "links", ["0-0 1-1"])
    run = run_transfer(tmp_path, method=method, given=given)
    [[predicted]] = (sentence.propositions for sentence in read_corpus(run.corpus_path))
    assert [(argument.role, argument.spans) for argument in predicted.arguments] == [("PER", (Span(0, 1),))]
    assert not (run.path / "lexicon.csv").exists()


def test_unexpressed_arguments_are_counted_separately(tmp_path):
    source = Sentence.from_words("1", ["we", "sing"], propositions=(build_proposition(1, "sing.01", ARG0=0),))
    write_corpus([source], tmp_path / "a.jsonl", info=CorpusInfo(inventory="propbank"))
    write_corpus([Sentence.from_words("1", ["kantamos"])], tmp_path / "b.jsonl")
    write_lines(tmp_path / "links", ["1-0"])
    assert "0 of 1 projected (0.0%), 1 kept as unexpressed" in run_transfer(tmp_path).manifest.summary
    with pytest.raises(InputError, match="no labels for --given"):
        run_transfer(tmp_path, given="predicates")


def test_using_must_name_another_run_between_the_same_languages(baseline):
    directory, _, run = baseline
    with pytest.raises(InputError, match="overwrite"):
        run_transfer(directory, using=run.path)
    with pytest.raises(InputError, match="from en to eo, not from en to ia"):
        run_transfer(directory, "other", using=run.path, target_lang="ia")
    with pytest.raises(RolecastError, match="not a run"):
        rolecast.label(directory / "b.jsonl", model="en", method="global", output=directory / "o.jsonl")


def test_label_resumes_after_an_interruption(baseline, tmp_path, monkeypatch):
    directory, gold, run = baseline
    label_shard, calls = labelling._label_shard, []

    def interrupt_once(task, thread_count, shard):
        calls.append(shard)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return label_shard(task, thread_count, shard)

    monkeypatch.setattr(labelling, "_SHARD_SIZE", 50)
    monkeypatch.setattr(labelling, "_label_shard", interrupt_once)
    options = {"model": run.path, "output": tmp_path / "o.jsonl", "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        rolecast.label(directory / "b.jsonl", **options)
    rolecast.label(directory / "b.jsonl", **options)
    assert calls[3:] == [calls[2]]
    assert get_labels(read_corpus(tmp_path / "o.jsonl")) == get_labels(gold)
    assert [path.name for path in tmp_path.iterdir()] == ["o.jsonl"]


def test_a_run_does_not_replace_a_labeller_that_it_reads(baseline):
    directory, _, run = baseline
    with pytest.raises(InputError, match="overwrite this input"):
        run_transfer(directory, source_model=run.path)


def test_a_missing_file_is_reported(tmp_path):
    write_synthetic_corpus(tmp_path)
    (tmp_path / "links").unlink()
    with pytest.raises(InputError, match="links: there is no such file"):
        run_transfer(tmp_path)
    assert not (tmp_path / "run").exists()


def test_a_run_is_accepted_as_a_path(baseline, tmp_path):
    directory, gold, run = baseline
    assert rolecast.evaluate(directory / "b.jsonl", run).scores["predicates_labelled"].f1 == 100
    rolecast.label(directory / "b.jsonl", model=run, output=tmp_path / "o.jsonl", workers=1)
    assert get_labels(rolecast.read(tmp_path / "o.jsonl")) == get_labels(rolecast.read(run)) == get_labels(gold)
    assert rolecast.convert(run, tmp_path / "o.conllu").sentences == PAIR_COUNT
    assert str(run.path) in run_transfer(directory, "third", using=run).manifest.command
