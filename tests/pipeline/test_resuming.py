"""The output is byte-identical for any worker count, and after any interruption."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from toy import build_proposition, build_sentence, generate_cipher_corpus, write_lines

import rolecast
from rolecast.formats import write_corpus
from rolecast.model import CorpusInfo
from rolecast.runs.locking import lock_run_directory

PAIR_COUNT = 6500
OUTPUT_FILES = "corpus.jsonl", "corpus.conllu", "lexicon.csv", "models/aligner", "models/usage", "models/labeller"


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    directory = tmp_path_factory.mktemp("input")
    corpus = [(source.split()[:6], target.split()[:7]) for source, target, _ in generate_cipher_corpus(PAIR_COUNT)]
    sentences = (
        build_sentence(" ".join(words), build_proposition(1, f"{words[1]}.01", ARG0=0, ARG1=2)) for words, _ in corpus
    )
    write_corpus(sentences, directory / "source.conllu", info=CorpusInfo(inventory="propbank"))
    target = write_lines(directory / "target.txt", [" ".join(words) for _, words in corpus])
    languages = "--source-lang", "et", "--target-lang", "bg", "--aligner", "statistical"
    return "transfer", directory / "source.conllu", target, *languages, "--tokenized"


@pytest.fixture(scope="module")
def reference(arguments, cli, tmp_path_factory):
    run = tmp_path_factory.mktemp("reference")
    result = cli(*arguments, "-o", run, "--workers", 1)
    assert result.returncode == 0, result.stderr
    return run


def read_outputs(run):
    return [(run / name).read_bytes() for name in OUTPUT_FILES]


@contextmanager
def start_process(*command):
    """Yield a process in a new process group, and kill the group when the block ends."""
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, command)], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stderr.close()


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def get_shard_mtimes(run):
    return {path: path.stat().st_mtime_ns for path in run.glob("*/[!.]*.jsonl.gz")}


def test_repeatedly_killed_workers_produce_the_reference_output(arguments, reference, cli, tmp_path):
    previous_mtimes = {}
    shard_counts = sorted(random.Random(0).sample(range(1, len(get_shard_mtimes(reference)) - 2), 3))
    for count, stop_signal in zip(shard_counts, (signal.SIGKILL, signal.SIGINT, signal.SIGKILL), strict=True):
        with start_process("rolecast", *arguments, "-o", tmp_path, "--workers", 2) as process:
            wait_until(lambda count=count: len(get_shard_mtimes(tmp_path)) >= count or process.poll() is not None)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, stop_signal)
            process.wait()
        assert previous_mtimes.items() <= get_shard_mtimes(tmp_path).items()
        previous_mtimes = get_shard_mtimes(tmp_path)
    assert cli(*arguments, "-o", tmp_path, "--workers", 2).returncode == 0
    assert previous_mtimes.items() <= get_shard_mtimes(tmp_path).items()
    assert read_outputs(tmp_path) == read_outputs(reference)
    assert not list(tmp_path.glob("*/.*"))


def test_a_dask_cluster_that_loses_a_worker_produces_the_reference_output(arguments, reference, tmp_path):
    distributed = pytest.importorskip("distributed")
    run = tmp_path / "run"
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        with start_process("rolecast", *arguments, "-o", run, "--scheduler", cluster.scheduler_address) as process:
            wait_until(lambda: list(run.glob("steps/align-*/0.npy")) or process.poll() is not None)
            wait_until(lambda: any(client.processing().values()) or process.poll() is not None)
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
            messages = process.communicate()[1]
        assert process.returncode == 0, messages
        text = write_lines(tmp_path / "new.txt", arguments[2].read_text().splitlines()[:2100])
        for name, execution in (("local", {"workers": 1}), ("cluster", {"scheduler": cluster.scheduler_address})):
            rolecast.label(text, model=run, tokenized=True, output=tmp_path / f"{name}.jsonl", **execution)
    assert (tmp_path / "local.jsonl").read_bytes() == (tmp_path / "cluster.jsonl").read_bytes()
    assert read_outputs(run) == read_outputs(reference)


def test_a_rerun_changes_nothing_and_another_method_does_not_align_again(arguments, reference, cli, tmp_path):
    run = shutil.copytree(reference, tmp_path / "run")
    before = get_shard_mtimes(run), (run / "corpus.jsonl").stat().st_mtime_ns
    assert "Predicates" in cli(*arguments, "-o", run).stdout
    assert (get_shard_mtimes(run), (run / "corpus.jsonl").stat().st_mtime_ns) == before
    assert "Aligning" not in cli(*arguments, "-o", run, "--method", "direct").stderr
    assert '"method":"direct"' in (run / "corpus.jsonl").read_text()
    assert (run / "models/labeller").read_bytes() == (reference / "models/labeller").read_bytes()


def test_the_global_model_is_identical_when_trained_on_demand_by_two_workers(arguments, reference, cli, tmp_path):
    eager, deferred = (shutil.copytree(reference, tmp_path / name) for name in ("eager", "deferred"))
    assert cli(*arguments, "-o", eager, "--method", "global", "--workers", 1).returncode == 0
    shutil.rmtree(deferred / "steps")
    text = write_lines(tmp_path / "new.txt", arguments[2].read_text().splitlines()[:3])
    rolecast.label(text, model=deferred, method="global", tokenized=True, output=tmp_path / "new.jsonl", workers=2)
    assert (deferred / "models/global").read_bytes() == (eager / "models/global").read_bytes()


def test_a_full_disk_is_reported_and_the_run_resumes(arguments, reference, cli, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    result = cli(*arguments, "-o", tmp_path, preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert "Traceback" not in result.stderr
    assert cli(*arguments, "-o", tmp_path).returncode == 0
    assert read_outputs(tmp_path) == read_outputs(reference)


def test_a_concurrent_run_in_the_same_directory_is_rejected(arguments, cli, tmp_path):
    with lock_run_directory(tmp_path, []):
        result = cli(*arguments, "-o", tmp_path)
    assert result.returncode == 1
    assert "locked by another process" in result.stderr
