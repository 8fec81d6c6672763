"""Resumption and the preservation of manual corrections, with a stub translator that uppercases its input."""

from types import SimpleNamespace

import pytest
from toy import write_lines

from rolecast import transfer, translate
from rolecast.errors import InputError, RolecastError
from rolecast.formats import read_corpus

LINES = ["one cat", "", "two dogs", "one cat", "three hens"]
LANGUAGES = {"source_lang": "en", "target_lang": "ro"}


@pytest.fixture
def translator_state(monkeypatch):
    state = SimpleNamespace(requested_texts=[], interrupt_text=None)

    def translate_texts(texts):
        for text in texts:
            if text == state.interrupt_text:
                raise KeyboardInterrupt
            state.requested_texts.append(text)
            yield {text: "" if text == "untranslatable" else text.upper()}

    stub = SimpleNamespace(translate_texts=translate_texts)
    monkeypatch.setattr("rolecast.translation.translator.Translator", lambda *_: stub)
    return state


@pytest.fixture
def translate_lines(tmp_path, translator_state):
    def call_translate(lines=LINES, **options):
        return translate(write_lines(tmp_path / "en.txt", lines), output=tmp_path / "ro.txt", **LANGUAGES, **options)

    return call_translate


def test_interrupted_translation_resumes(tmp_path, translator_state, translate_lines):
    translator_state.interrupt_text = "three hens"
    with pytest.raises(KeyboardInterrupt):
        translate_lines()
    assert not (tmp_path / "ro.txt").exists()
    translator_state.interrupt_text = None
    translate_lines()
    assert (tmp_path / "ro.txt").read_text().splitlines() == [line.upper() for line in LINES]
    assert translator_state.requested_texts == ["one cat", "two dogs", "three hens"]


def test_only_changed_inputs_are_retranslated(tmp_path, translator_state, translate_lines):
    translate_lines()
    assert translate_lines(["untranslatable", *LINES]) == (6, [1], [])
    assert translator_state.requested_texts[3:] == ["untranslatable"]
    assert (tmp_path / "ro.txt").read_text().splitlines()[:2] == ["", "ONE CAT"]
    translate_lines(beam=1)
    assert translator_state.requested_texts[4:] == translator_state.requested_texts[:3]


def test_manual_corrections_are_preserved(tmp_path, translator_state, translate_lines):
    translate_lines()
    corrected = write_lines(tmp_path / "ro.txt", ["o pisică", "", "b", "c", "d"]).read_bytes()
    translate_lines()
    for overrides in ({"lines": LINES[1:]}, {"model": "other"}):
        with pytest.raises(InputError, match="edited manually"):
            translate_lines(**overrides)
    assert (tmp_path / "ro.txt").read_bytes() == corrected
    assert len(translator_state.requested_texts) == 3


@pytest.mark.parametrize("edited_lines", [["a", "", "c", "d"], ["a", "", "b", "c", "d", "e"]])
def test_correction_that_changes_line_count_is_rejected(tmp_path, translate_lines, edited_lines):
    translate_lines()
    write_lines(tmp_path / "ro.txt", edited_lines)
    with pytest.raises(InputError, match=f"it has {len(edited_lines)} lines, but the source has 5 sentences"):
        translate_lines()
    write_lines(tmp_path / "ro.txt", ["a", "", "b", "c", "d", ""])
    assert translate_lines().sentence_count == 5


def test_read_only_output_is_not_replaced(tmp_path, translate_lines):
    translate_lines()
    (tmp_path / "ro.txt").chmod(0o444)
    assert translate_lines().sentence_count == 5
    with pytest.raises(InputError, match="read-only"):
        translate_lines(LINES[1:])
    assert (tmp_path / "ro.txt").read_text().startswith("ONE CAT")


def test_user_files_are_not_overwritten(tmp_path, translate_lines):
    write_lines(tmp_path / "ro.txt", ["manual translation"])
    with pytest.raises(InputError, match="no record of writing it"):
        translate_lines()
    with pytest.raises(InputError, match="its own input"):
        translate(tmp_path / "en.txt", output=tmp_path / "en.txt", **LANGUAGES)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()}.keys() == {"en.txt", "ro.txt"}
    assert (tmp_path / "ro.txt").read_text() == "manual translation\n"


def test_error_names_missing_extra(tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.translation.conversion.find_spec", lambda name: None)
    with pytest.raises(RolecastError, match="extra `neural`"):
        translate(write_lines(tmp_path / "en.txt", LINES), output=tmp_path / "ro.txt", model=tmp_path, **LANGUAGES)


def test_transfer_translates_once_and_uses_corrections(tmp_path, translator_state):
    source = tmp_path / "en.bio"
    source.write_text("Zoé B-PER\nsings O\n\nAnn B-PER\nhums O\n", encoding="cp1252")
    options = {"source_pipeline": "none", "target_pipeline": "none", "encoding": "cp1252", "tokenized": True}
    links = write_lines(tmp_path / "links", ["0-0 1-1"] * 2)

    def transfer_words():
        run = transfer(source, output=tmp_path / "run", links=links, workers=1, **LANGUAGES, **options)
        return [sentence.words for sentence in read_corpus(run.corpus_path)]

    translator_state.interrupt_text = "Ann hums"
    with pytest.raises(KeyboardInterrupt):
        transfer_words()
    translator_state.interrupt_text = None
    assert transfer_words() == [("ZOÉ", "SINGS"), ("ANN", "HUMS")]
    write_lines(tmp_path / "run" / "translation.txt", ["Zoé cântă.", "Ann fredonează"])
    assert transfer_words() == [("Zoé", "cântă", "."), ("Ann", "fredonează")]
    assert translator_state.requested_texts == ["Zoé sings", "Ann hums"]


def test_transfer_passes_script_subtag_to_translator(tmp_path, monkeypatch):
    def create_stub(settings, *_):
        return SimpleNamespace(translate_texts=lambda texts: [dict.fromkeys(texts, settings.target_lang)])

    monkeypatch.setattr("rolecast.translation.translator.Translator", create_stub)
    source = write_lines(tmp_path / "en.bio", ["Ann B-PER", "hums O"])
    options = {"source_pipeline": "none", "target_pipeline": "none", "aligner": "statistical", "workers": 1}
    for code in ("sr-Latn", "sr-Cyrl"):
        run = transfer(source, source_lang="en", target_lang=code, output=tmp_path / "run", **options)
        assert [(run.manifest.target.language, pair.target.text) for pair in run.pairs()] == [("sr", code)]
