from pathlib import Path

import pytest

import rolecast
from rolecast.formats import read_corpus
from rolecast.runs.directory import RunDirectory

SAMPLE = Path(rolecast.__file__).with_name("sample")


@pytest.mark.parametrize(("source", "target"), [("propbank/en.conllu", "fr.txt"), ("framenet/en.xml", "ro.txt")])
def test_every_sample_sentence_is_annotated_and_translated(source, target):
    corpus = read_corpus(SAMPLE / source)
    assert corpus.info.inventory == Path(source).parent.name
    assert [bool(sentence.propositions) for sentence in corpus] == [True] * 12
    assert len(list(read_corpus((SAMPLE / source).with_name(target)))) == 12


def test_the_sample_has_a_nested_element_and_a_null_instantiation():
    arrival, blow = (sentence.propositions[0] for sentence in list(read_corpus(SAMPLE / "framenet/en.xml"))[1:3])
    assert [argument.role for argument in arrival.arguments if argument.null_kind == "DNI"] == ["Goal"]
    tokens = {argument.role: set(argument.tokens) for argument in blow.arguments}
    assert tokens["Victim"] < tokens["Body_part"]


def test_the_demo_writes_two_runs_and_shows_their_pairs(cli, tmp_path):
    result = cli("demo", "-o", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    assert "Aligning words" not in result.stderr
    assert "<give.01 donné>" in result.stdout
    assert "[Goal ∅ DNI]" in result.stdout
    for directory, language in ((tmp_path / "run", "fr"), (tmp_path / "run/framenet", "ro")):
        run = RunDirectory.open(directory)
        assert run.manifest.target.language == language
        assert sum(bool(pair.target.propositions) for pair in run.pairs()) >= 10
        assert run.report_path.is_file()
