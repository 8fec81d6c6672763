"""``info``, the data statement and the bracket view."""

import json

import pytest
from reviewed_runs import PROPBANK, build_run
from toy import build_proposition, build_sentence
from typer.testing import CliRunner

import rolecast
from rolecast.cli import app
from rolecast.errors import InputError
from rolecast.labellers.card import ModelCard, TrainingData
from rolecast.labellers.training_card import build_card
from rolecast.model import CorpusInfo


def get_transfer_options(directory):
    """Return the options for another transfer of the inputs that ``build_run`` wrote in ``directory``."""
    options = {"source_lang": "en", "target_lang": "fr", "source_pipeline": "none", "target_pipeline": "none"}
    options |= {"links": directory / "links.txt", "tokenized": True, "method": "direct", "workers": 1}
    return options | {"output": directory / "second"}


def export_statement(run, directory):
    return rolecast.convert(run, directory / "out.jsonl").files[-1].read_text(encoding="utf-8")


def test_the_statement_has_the_version_of_an_inventory_directory_and_no_console_text(tmp_path):
    (frames := tmp_path / "propbank-frames-3.1").mkdir()
    (frames / "fly.xml").write_text('<frameset><predicate lemma="fly"><roleset id="fly.01"/></predicate></frameset>')
    build_run(tmp_path)
    run = rolecast.transfer(
        tmp_path / "source.jsonl", tmp_path / "target.txt", inventory=frames, **get_transfer_options(tmp_path)
    )
    statement = export_statement(run, tmp_path)
    assert "Inventory: PropBank, version 3.1" in statement
    assert not any(text in statement for text in ("rolecast label", "Labeller", str(tmp_path)))


def test_the_statement_says_that_the_text_was_machine_translated(tmp_path):
    assert "machine-translated" not in export_statement(build_run(tmp_path / "human"), tmp_path / "human")
    (tmp_path / ".target.txt.memory").touch()
    assert "Target text: `machine-translated, by rolecast translate`" in export_statement(build_run(tmp_path), tmp_path)


def test_the_statement_names_the_model_that_a_transfer_translated_with(tmp_path, monkeypatch):
    def write_translation(corpus, path, *_, **__):
        path.write_text("".join(f"{row[1]}\n" for row in PROPBANK), encoding="utf-8")

    monkeypatch.setattr("rolecast.pipeline.translation.write_translation", write_translation)
    build_run(tmp_path)
    run = rolecast.transfer(tmp_path / "source.jsonl", translation_model="ana/en-fr", **get_transfer_options(tmp_path))
    assert "Target text: `machine-translated, by ana/en-fr`" in export_statement(run, tmp_path)


def test_info_describes_a_run_and_a_corpus(tmp_path):
    run = build_run(tmp_path)
    for path, kind in ((run.path, "run"), (run.corpus_path, "corpus")):
        description = json.loads(CliRunner().invoke(app, ["info", str(path), "--json"]).stdout)
        assert (description["kind"], description["language"], description["inventory"]) == (kind, "fr", "propbank")
        assert [description["size"][name] for name in ("sentences", "words", "predicates", "senses")] == [5, 20, 5, 3]
    assert ["Method", "direct"] in map(str.split, str(rolecast.info(run)).splitlines())
    with pytest.raises(InputError, match="no such file"):
        rolecast.info(tmp_path / "missing.conllu")


def test_a_trained_labeller_has_a_card_and_prints_brackets(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path))
    sentences = [
        build_sentence(f"{name} anakula {food}", build_proposition(1, "eat.01", ARG0=0, ARG1=2))
        for name in ("Ana", "Bo", "Cy", "Dee", "Eli")
        for food in ("wali", "ndizi", "mkate", "samaki")
    ]
    rolecast.write(
        sentences, corpus_path := tmp_path / "data" / "ewt" / "train.jsonl", info=CorpusInfo("sw", "propbank")
    )
    rolecast.train(corpus_path, lang="sw", output=(model_path := tmp_path / "model"), workers=1)
    [data] = rolecast.info(model_path).card.training_data
    assert (data.name, data.sentence_count, "CC BY-SA 4.0" in data.licence) == ("train.jsonl", 20, True)
    result = cli("label", "--model", model_path, "--workers", 1, input="Bo anakula wali\n")
    assert result.stdout == "Bo anakula wali\n  [ARG0 Bo] <eat.01 anakula> [ARG1 wali]\n"


def test_a_card_has_the_held_out_score_and_the_base_labellers_data(monkeypatch, tmp_path):
    base_card = ModelCard(licence="CC BY 4.0", training_data=(TrainingData("base corpus"),))
    monkeypatch.setattr("rolecast.labellers.training_card.read_model_card", lambda _: base_card)
    held_out = [build_sentence("a b", build_proposition(1, "b.01", ARG0=0))] * 60
    outcomes = [(1.0, True)] * 45 + [(1.0, False)] * 15, [(1.0, True)] * 20
    card = build_card([TrainingData("corpus")], "sw", held_out, outcomes, tmp_path / "base.labeller")
    assert [score.value for score in card.accuracy] == [75.0, 50.0]
    assert [data.name for data in card.training_data] == ["corpus", "base corpus"]
    assert card.base_model == "base.labeller; CC BY 4.0"
