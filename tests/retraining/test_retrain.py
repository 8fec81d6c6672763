"""``retrain``: decisions teach the labeller, and the undecided labels follow."""

import random
import shutil

import pytest
from reviewed_runs import DIAGONAL, PROPBANK, apply_edits, build_run, format_labels
from synthetic_corpus import run_transfer, write_synthetic_corpus
from toy import write_lines
from typer.testing import CliRunner

import rolecast
from rolecast.annotations.edits import Accept, Reject, Rename
from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.reviewed_run import open_decision_store
from rolecast.cli import app
from rolecast.errors import InputError
from rolecast.labellers import load_labeller
from rolecast.model import Sentence, get_label_ids
from rolecast.retraining import run_update
from rolecast.retraining.training_data import collect_training_data
from rolecast.review_server.session import ReviewSession

PAIR_COUNT, CORRECTED_COUNT = 60, 30
CORRECTIONS = {"fly.01": "steal.01", "ARGM-LOC": "ARGM-TMP"}
NAMES, NOUNS = [f"Nom{index}" for index in range(20)], ["pain", "riz", "sel", "vin"]


def build_rows(frames=False):
    """Return pairs in which *vole* has the wrong sense and a wrong role, and *mange* is right."""
    rng = random.Random(0)
    wrong = ("Motion", {"Theme": 0, "Place": 3}) if frames else ("fly.01", {"ARG0": 0, "ARGM-LOC": 3})
    right = ("Ingestion", {"Ingestor": 0, "Ingestibles": 2}) if frames else ("eat.01", {"ARG0": 0, "ARG1": 2})
    return [
        (f"N{index} does it today", f"{NAMES[index % 20]} {verb} {rng.choice(NOUNS)} jour{index}", DIAGONAL, *labels)
        for index in range(PAIR_COUNT)
        for verb, labels in [("mange", right) if index % 3 == 2 else ("vole", wrong)]
    ]


def import_corrections(run, replacements, **options):
    path = run.path.parent / "corrected.conll09"
    rolecast.write(list(rolecast.read(run))[:CORRECTED_COUNT], path)
    text = path.read_text(encoding="utf-8")
    for old, new in replacements.items():
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")
    return rolecast.review(run, import_=path, reviewer="ana", **options)


def get_names(sentence):
    return [label.split()[0] for label in format_labels(sentence)]


def get_run_names(run):
    return list(map(get_names, rolecast.read(run)))


def predict_sense(run, text="Nom1 vole riz hier"):
    return load_labeller(run).label([Sentence.from_line("new", text)])[0].propositions[0].sense


@pytest.fixture(scope="module")
def corrected_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corrected")
    import_corrections(build_run(directory, build_rows()), CORRECTIONS, accept=True)
    return directory


@pytest.fixture
def run(corrected_directory, tmp_path):
    shutil.copytree(corrected_directory, tmp_path, dirs_exist_ok=True)
    return tmp_path / "run"


EXPECTED = [["steal.01", "ARG0", "ARGM-TMP"], ["steal.01", "ARG0", "ARGM-TMP"], ["eat.01", "ARG0", "ARG1"]] * 20


def test_corrections_reach_the_undecided_sentences_and_the_labeller(run):
    decisions, before = (run / "review" / "decisions.sqlite").read_bytes(), list(rolecast.open_run(run).pairs())
    result = rolecast.retrain(run, workers=1)
    assert (result.sentence_count, result.score.before.total, result.score.after.total) == (30, 80, 0)
    assert get_run_names(run) == EXPECTED
    assert predict_sense(run) == "steal.01"
    assert (run / "review" / "decisions.sqlite").read_bytes() == decisions
    pairs = list(rolecast.open_run(run).pairs())
    assert pairs[0] == before[0]
    methods = [label.provenance.method for label in pairs[-2].target.propositions[0].labels]
    assert methods == ["retrained", "direct", "retrained"]
    assert "steal.01" in (run / "lexicon.csv").read_text(encoding="utf-8")
    for pair in pairs:
        labels = [label for proposition in pair.target.propositions for label in proposition.labels]
        referenced = [
            *filter(None, (label.provenance.source for label in labels)),
            *(drop.source for drop in pair.drops),
        ]
        [ids] = get_label_ids(pair.source)
        assert sorted(referenced) == sorted([ids.proposition, *ids.arguments])


def test_retraining_again_changes_nothing_and_undo_restores_the_transfer(run):
    original = (run / "corpus.jsonl").read_bytes()
    rolecast.retrain(run, workers=1)
    retrained = (run / "corpus.jsonl").read_bytes()
    rolecast.retrain(run, workers=1)
    assert (run / "corpus.jsonl").read_bytes() == retrained != original
    assert CliRunner().invoke(app, ["retrain", str(run), "--undo", "--workers", "1"]).exit_code == 0
    assert (run / "corpus.jsonl").read_bytes() == original
    with pytest.raises(InputError, match="contains no labeller"):
        load_labeller(run)


def test_an_export_from_before_the_retraining_does_not_revert_it(run, tmp_path):
    rolecast.convert(run, tmp_path / "old.conll09")
    rolecast.retrain(run, workers=1)
    assert rolecast.review(run, import_=tmp_path / "old.conll09", reviewer="ana").changed_sentence_count == 0


def test_single_and_group_decisions_are_not_relabelled(run):
    directory = rolecast.open_run(run)
    apply_edits(ReviewSession(directory), 30, Accept((0, 1)), reviewer="bo")
    group = GroupDecision(GroupKey("mange", "eat.01"), sense="dine.01")
    open_decision_store(directory).save_group_decision(group.key, group, None, "bo")
    assert rolecast.retrain(run, workers=1).is_relabelled
    assert get_run_names(run)[30:33] == [["fly.01", "ARG0", "ARGM-LOC"], EXPECTED[1], ["dine.01", "ARG0", "ARG1"]]


def test_a_group_decision_teaches_the_labeller(tmp_path):
    run, group = build_run(tmp_path, build_rows()), GroupDecision(GroupKey("vole", "fly.01"), sense="steal.01")
    open_decision_store(run).save_group_decision(group.key, group, None, "bo")
    assert rolecast.retrain(run, workers=1) == (0, None, False)
    assert (predict_sense(run), predict_sense(run, "Nom1 mange riz hier")) == ("steal.01", "eat.01")


def test_an_interrupted_retraining_is_completed_by_the_next(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run_update, "write_outputs", interrupt)
        rolecast.retrain(run, workers=1)
    with pytest.raises(InputError, match="has not finished"):
        rolecast.read(run)
    rolecast.retrain(run, workers=1)
    assert get_run_names(run) == EXPECTED


def test_a_transfer_keeps_the_retraining_unless_its_result_changes(tmp_path):
    rows = build_rows()
    import_corrections(run := build_run(tmp_path, rows), CORRECTIONS)
    rolecast.retrain(run, workers=1)
    assert get_run_names(build_run(tmp_path, rows))[-2] == EXPECTED[-2]
    source, target, _, sense, roles = rows[-1]
    run = build_run(tmp_path, [*rows[:-1], (source, target, "0-0 1-1", sense, roles)])
    assert get_run_names(run)[-2][0] == "fly.01"
    assert not list(run.models_path.glob("retrain*"))


def test_a_new_frame_brings_its_own_elements(tmp_path):
    run = build_run(tmp_path, build_rows(frames=True), "framenet")
    import_corrections(run, {"Motion": "Theft", "Theme": "Perpetrator", "Place": "Time"}, accept=True)
    rolecast.retrain(run, workers=1)
    assert get_run_names(run)[-2:] == [["Theft", "Perpetrator", "Time"], ["Ingestion", "Ingestor", "Ingestibles"]]


def test_decisions_that_teach_nothing_leave_the_labels(tmp_path):
    import_corrections(run := build_run(tmp_path, build_rows()), {}, accept=True)
    original = run.corpus_path.read_bytes()
    result = rolecast.retrain(run, workers=1)
    assert (result.is_relabelled, result.score.before.total) == (False, 0)
    assert run.corpus_path.read_bytes() == original


def test_a_few_decisions_teach_the_labeller_only(tmp_path):
    run = build_run(tmp_path)
    with pytest.raises(InputError, match="no decisions to learn from"):
        rolecast.retrain(run)
    for pair_index in (1, 2):
        apply_edits(ReviewSession(run), pair_index, Rename((0,), "steal.01"), Accept())
    assert rolecast.retrain(run, workers=1) == (2, None, False)
    text = write_lines(tmp_path / "new.txt", ["Lise vole bijoux aujourd'hui"])
    rolecast.label(text, model=run, output=tmp_path / "new.jsonl", tokenized=True, workers=1)
    assert (get_run_names(tmp_path / "new.jsonl")[0][0], get_run_names(run)[3][0]) == ("steal.01", "fly.01")


def test_untouched_labels_count_as_correct_only_for_a_reviewer_who_records_only_errors(tmp_path):
    session = ReviewSession(run := build_run(tmp_path))
    apply_edits(session, 1, Rename((0, 1), "ARGM-TMP"))
    apply_edits(session, 2, Rename((0, 1), "ARGM-TMP"), reviewer="bo")
    apply_edits(session, 3, Accept((0, 0)), reviewer="bo")
    apply_edits(session, 4, Reject())
    reviewed = collect_training_data(run).reviewed
    assert [entry.judgements.check_argument(1, 0, "ARG0") for entry in reviewed] == [True, None, True]
    assert [entry.judgements.check_argument(1, 3, "ARGM-LOC") for entry in reviewed] == [False, False, None]


def test_plain_spans_have_no_labeller_to_retrain(tmp_path):
    run = build_run(tmp_path, [(*row[:3], None, {"PER": (0, 1)}) for row in PROPBANK], None)
    with pytest.raises(InputError, match="needs rolesets or frames"):
        rolecast.retrain(run)


def test_a_later_transfer_uses_the_retrained_labeller(tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.pipeline.labeller_training.MIN_TRAINING_PREDICATES", 1)
    write_synthetic_corpus(tmp_path)
    import_corrections(run := run_transfer(tmp_path), {"see.01": "watch.01"}, accept=True)
    assert rolecast.retrain(run, workers=1).is_relabelled
    later_run = run_transfer(tmp_path, "later", using=run.path)
    assert (later_run.models_path / "labeller").read_bytes() == (run.models_path / "retrained-labeller").read_bytes()


def test_the_result_does_not_depend_on_shards_or_workers(tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.pipeline.reading.PAIRS_PER_SHARD", 16)
    import_corrections(run := build_run(tmp_path, build_rows()), CORRECTIONS, accept=True)
    rolecast.retrain(run, workers=2)
    assert (len(run.shard_paths), get_run_names(run)) == (4, EXPECTED)
