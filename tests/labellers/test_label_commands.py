import numpy as np
import pytest
from msgspec.structs import replace

import rolecast
from rolecast.errors import RolecastError
from rolecast.formats import read_corpus, write_corpus
from rolecast.model import CorpusInfo


@pytest.fixture
def work_directory(tmp_path, swahili, swahili_labeller, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(swahili, "swahili.jsonl", info=CorpusInfo("sw", "framenet"))
    write_corpus([replace(sentence, propositions=()) for sentence in swahili], "unannotated.jsonl")
    write_corpus(swahili, "rolesets.jsonl", info=CorpusInfo("sw", "propbank"))
    swahili_labeller.save(tmp_path / "model")
    (tmp_path / "text.txt").write_text("Zuri anakula wali huu.\n\n" * 300)
    (tmp_path / "truncated").write_bytes((tmp_path / "model").read_bytes()[:2000])
    np.savez(tmp_path / "later.npz", format_version=99)
    return tmp_path


def test_label_output_is_line_aligned_and_independent_of_worker_count(work_directory, cli):
    assert cli("train", "swahili.jsonl", "--lang", "sw", "-o", "sw.labeller").returncode == 0
    result = cli("label", "text.txt", "--model", "sw.labeller", "-o", "parallel.jsonl", "--workers", 2)
    assert "Sentences: 600; predicates: 300; arguments: 600" in result.stderr
    rolecast.label("text.txt", model="sw.labeller", output="serial.jsonl", workers=1)
    assert (work_directory / "serial.jsonl").read_bytes() == (work_directory / "parallel.jsonl").read_bytes()
    corpus = read_corpus("serial.jsonl")
    assert (corpus.info.language, corpus.info.inventory) == ("sw", "framenet")
    assert [len(sentence.propositions) for sentence in corpus] == [1, 0] * 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "fr"}, "no such labeller"),
        ({"model": "."}, "contains no labeller"),
        ({"model": "text.txt"}, "not a labeller"),
        ({"model": "truncated"}, "malformed"),
        ({"model": "later.npz"}, "format 99"),
        ({"output": "text.txt"}, "overwrite"),
        ({"output": "model", "to": "jsonl"}, "this is a labeller"),
        ({"given": "positions"}, "no predicates"),
        ({"input": "swahili.jsonl", "model": "en"}, "is in 'sw'"),
    ],
)
def test_label_rejects_invalid_options(work_directory, options, message):
    with pytest.raises(RolecastError, match=message):
        rolecast.label(**{"input": "text.txt", "model": "model", "output": "out.jsonl"} | options)
    assert not (work_directory / "out.jsonl").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corpora": "unannotated.jsonl"}, "nothing to learn"),
        ({"corpora": ["swahili.jsonl", "rolesets.jsonl"]}, "mix PropBank with FrameNet"),
        ({"lang": ["sw", "en"]}, "2 times for 1"),
        ({"lang": "zu"}, "is in 'sw'"),
        ({"output": "swahili.jsonl"}, "overwrite"),
        ({"output": "."}, "directory"),
    ],
)
def test_train_rejects_invalid_options(work_directory, options, message):
    with pytest.raises(RolecastError, match=message):
        rolecast.train(**{"corpora": "swahili.jsonl", "lang": "sw", "output": "new"} | options)
    assert not (work_directory / "new").exists()
