"""Rejection of text that is not in its declared language."""

import tarfile

import pytest
from toy import build_proposition, write_lines

import rolecast
from rolecast.errors import InputError
from rolecast.formats import write_corpus
from rolecast.model import Coverage, Sentence
from rolecast.syntax.identification import identify_wrong_language

ENGLISH = [
    "My neighbour repaired the old bicycle.",
    "The children watched the boats from the bridge.",
    "We cancelled the trip because of the weather.",
]
DUTCH = [
    "Mijn buurman heeft de oude fiets gerepareerd.",
    "De kinderen keken vanaf de brug naar de boten.",
    "We hebben de reis afgezegd vanwege het weer.",
]
ROMANIZED_HINDI = [
    "mere padosi ne purani cycle theek kar di",
    "bachchon ne pul se naavein dekhin",
    "mausam ki wajah se humne yatra radd kar di",
]


@pytest.mark.parametrize(
    ("texts", "language", "expected"),
    [
        (DUTCH, "en", "nl"),
        ([text.upper() for text in DUTCH], "pt-BR", "nl"),
        (ENGLISH, "arb", "en"),
        (
            ["我的邻居修好了那辆旧自行车。", "孩子们在桥上看着来来往往的船。", "因为天气不好，我们取消了旅行。"],
            "th",
            "zh",
        ),
        (DUTCH, "nl-BE", None),
        (DUTCH, "af", None),
        (DUTCH, "nds", None),
        (DUTCH, "qaa", None),
        (DUTCH[:1] * 50, "en", None),
        (["kind " * 80], "en", None),
        (DUTCH + ENGLISH, "en", None),
        (ROMANIZED_HINDI, "hi", None),
        (["12 + 30 = 42, 7 - 5 = 2; " * 9, ""], "en", None),
    ],
)
def test_only_clearly_different_language_is_identified(texts, language, expected):
    assert identify_wrong_language(texts, language) == expected


@pytest.fixture
def paths(tmp_path):
    labels = {"propositions": (build_proposition(2, "see.01", ARG0=1),), "coverage": Coverage.FULL}
    sentences = [Sentence.from_line(str(index), text, **labels) for index, text in enumerate(ENGLISH)]
    write_corpus(sentences, tmp_path / "en.conllu")
    return tmp_path / "en.conllu", write_lines(tmp_path / "nl.txt", DUTCH)


def test_check_reports_wrong_language(paths):
    assert rolecast.check(*paths, source_lang="en", target_lang="nl").problems == []
    [problem] = rolecast.check(*paths, source_lang="en", target_lang="fi").problems
    assert "nl.txt: the text appears to be in Dutch (nl), but --target-lang is Finnish (fi)" in problem
    assert rolecast.check(*paths, source_lang="en", target_lang="fi", skip_language_check=True).problems == []
    [problem] = rolecast.check(paths[1], source_lang="en").problems
    assert "but --source-lang is English (en)" in problem


def test_transfer_rejects_wrong_language(paths, tmp_path):
    options = {"source_lang": "en", "target_lang": "et", "source_pipeline": "none", "method": "direct", "workers": 1}
    options |= {"links": write_lines(tmp_path / "links", ["1-1 2-2"] * 3), "tokenized": True}
    with pytest.raises(InputError, match=r"nl\.txt: .* Dutch .* --skip-language-check"):
        rolecast.transfer(*paths, output=tmp_path / "run", **options)
    run = rolecast.transfer(*paths, output=tmp_path / "run", skip_language_check=True, **options)
    assert run.export_path.is_file()


def test_wrong_language_is_rejected_before_any_model_runs(paths, tmp_path):
    english, dutch = paths
    with pytest.raises(InputError, match=r"Dutch \(nl\), but the labeller's language is English"):
        rolecast.label(dutch, model="en", output=tmp_path / "out.jsonl", workers=1)
    with pytest.raises(InputError, match=r"English \(en\), but --lang is Estonian"):
        rolecast.train(english, lang="et", output=tmp_path / "out.model", workers=1)
    languages = {"source_lang": "en", "target_lang": "fr"}
    with pytest.raises(InputError, match=r"Dutch \(nl\), but --source-lang is English"):
        rolecast.translate(dutch, model=tmp_path, output=tmp_path / "out.txt", **languages)
    with pytest.raises(InputError, match=r"Dutch \(nl\), but --source-lang is English"):
        rolecast.transfer(dutch, translation_model=str(tmp_path), output=tmp_path / "run", workers=1, **languages)
    assert not list(tmp_path.glob("out*"))


def test_ntrex_translations_pass_only_under_their_own_code(data):
    accepted_as_unrelated = []
    with tarfile.open(data / "parallel" / "ntrex-128.tar.gz") as archive:
        for member in filter(lambda member: member.name.endswith(".txt"), archive):
            code = member.name.split(".")[-2]
            texts = archive.extractfile(member).read(8000).decode(errors="ignore").splitlines()[:8]
            assert identify_wrong_language(texts, code) is None, code
            if identify_wrong_language(texts, "hu" if code == "eus" else "eu") is None:
                accepted_as_unrelated.append(code)
    assert set(accepted_as_unrelated) <= {
        "bem",
        "div",
        "ewe",
        "fij",
        "hmn",
        "mri",
        "nya",
        "smo",
        "tah",
        "ton",
        "ven",
        "wol",
    }
