"""Scoring of a run directory."""

import pytest
from corpus_samples import write_table

from rolecast import evaluate, transfer
from rolecast.errors import InputError

SENTENCE = "1 Bees bee NOUN _ _ 2 nsubj _ _ _ ARG0\n2 hum hum VERB _ _ 0 root _ _ hum.01 V\n\n"


def test_a_truncated_run_is_not_scored(tmp_path):
    source, run = write_table(tmp_path / "en.conllu", SENTENCE * 2), tmp_path / "run"
    target = write_table(tmp_path / "eo.txt", "Abeloj zumas\nAbeloj zumas")
    links = write_table(tmp_path / "links", "0-0 1-1\n0-0 1-1")
    options = {"source_pipeline": "none", "target_pipeline": "none", "method": "direct", "tokenized": True}
    transfer(source, target, source_lang="en", target_lang="eo", links=links, output=run, workers=1, **options)
    lines = (run / "corpus.jsonl").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "gold.jsonl").write_text("".join(lines), "utf-8")
    assert evaluate(tmp_path / "gold.jsonl", run).scores["heads_labelled"].f1 == 100
    (run / "corpus.jsonl").write_text("".join(lines[:-1]), "utf-8")
    with pytest.raises(InputError, match="truncated"):
        evaluate(tmp_path / "gold.jsonl", run)
