"""A transfer trains only the models that its method applies. The others are trained when they are first used."""

import os
import shutil
from pathlib import Path

import pytest
from synthetic_corpus import run_transfer, write_synthetic_corpus

import rolecast
from rolecast.errors import InputError
from rolecast.pipeline import labeller_training, projection

MODEL_FILES = {"best": "labeller", "global": "global"}


@pytest.fixture(scope="module", autouse=True)
def low_training_threshold():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labeller_training, "MIN_TRAINING_PREDICATES", 100)
        yield


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("input")
    write_synthetic_corpus(directory)
    return directory


@pytest.fixture(scope="module")
def eager_runs(input_directory, low_training_threshold):
    return {method: run_transfer(input_directory, method, method=method) for method in MODEL_FILES}


@pytest.fixture
def direct_run(input_directory, tmp_path):
    run = run_transfer(input_directory, tmp_path / "direct", method="direct")
    shutil.rmtree(run.path / "steps")
    return run


def list_models(run):
    return {path.name for path in run.models_path.glob("*")}


def label_corpus(input_directory, run, method, output):
    rolecast.label(input_directory / "b.jsonl", model=run, method=method, output=output, workers=1)
    return output.read_bytes()


def test_a_method_trains_only_its_own_models(eager_runs, direct_run):
    assert list_models(eager_runs["best"]) == {"usage", "labeller"}
    assert list_models(eager_runs["global"]) == {"usage", "global"}
    assert list_models(direct_run) == set()
    assert "trained on first use" in direct_run.manifest.summary


@pytest.mark.parametrize("method", ["best", "direct"])
def test_a_transfer_projects_once(input_directory, tmp_path, monkeypatch, method):
    project_shard, methods = projection._project_shard, []

    def record_call(name, *arguments):
        methods.append(name)
        return project_shard(name, *arguments)

    monkeypatch.setattr(projection, "_project_shard", record_call)
    run_transfer(input_directory, tmp_path / "run", method=method)
    assert methods == [method]


@pytest.mark.parametrize("method", MODEL_FILES)
def test_a_deferred_model_equals_the_eager_one(input_directory, eager_runs, direct_run, tmp_path, method):
    label_corpus(input_directory, direct_run, method, tmp_path / "labelled.jsonl")
    name = MODEL_FILES[method]
    assert (direct_run.models_path / name).read_bytes() == (eager_runs[method].models_path / name).read_bytes()
    assert [path.name for path in direct_run.path.glob(".*")] in ([], [".lock"])
    assert run_transfer(input_directory, direct_run.path, method="direct").manifest == direct_run.manifest


@pytest.mark.parametrize("method", MODEL_FILES)
def test_using_trains_the_earlier_runs_model(input_directory, eager_runs, direct_run, tmp_path, method):
    run = run_transfer(input_directory, tmp_path / "second", method=method, using=direct_run)
    assert run.corpus_path.read_bytes() == eager_runs[method].corpus_path.read_bytes()
    assert MODEL_FILES[method] in list_models(direct_run) & list_models(run)


def test_a_run_gets_a_deferred_model_from_the_run_that_it_used(input_directory, eager_runs, direct_run, tmp_path):
    run = run_transfer(input_directory, tmp_path / "second", method="direct", using=direct_run)
    expected = label_corpus(input_directory, eager_runs["global"], "global", tmp_path / "expected.jsonl")
    assert label_corpus(input_directory, run, "global", tmp_path / "actual.jsonl") == expected
    shutil.rmtree(direct_run.path)
    with pytest.raises(InputError, match="has moved or changed"):
        label_corpus(input_directory, run, "best", tmp_path / "actual.jsonl")


def test_a_read_only_run_trains_into_the_cache(input_directory, eager_runs, direct_run, tmp_path, monkeypatch):
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path / "cache"))
    # File modes would not restrict the root user.
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != direct_run.path and access(path, mode))
    files = set(direct_run.path.rglob("*"))
    expected = label_corpus(input_directory, eager_runs["global"], "global", tmp_path / "expected.jsonl")
    assert label_corpus(input_directory, direct_run, "global", tmp_path / "actual.jsonl") == expected
    assert set(direct_run.path.rglob("*")) == files
    monkeypatch.setattr("rolecast.pipeline.transfer.train_models", None)
    assert label_corpus(input_directory, direct_run, "global", tmp_path / "actual.jsonl") == expected


def test_a_rerun_keeps_models_only_while_their_training_data_is_unchanged(tmp_path):
    write_synthetic_corpus(tmp_path)
    run_transfer(tmp_path, method="global")
    assert "global" in list_models(run_transfer(tmp_path, method="direct"))
    write_synthetic_corpus(tmp_path, frames=True)
    assert list_models(run_transfer(tmp_path, method="direct")) == set()
