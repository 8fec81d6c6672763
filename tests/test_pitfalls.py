"""Failure modes known from similar tools, each tested on every command that it could affect."""

import logging
import os

import pytest
from msgspec.structs import replace
from toy import build_proposition, build_sentence, get_label_texts, write_lines

import rolecast
from rolecast.encoders import SMALL_ENCODER
from rolecast.errors import RolecastError
from rolecast.formats import get_file_extension, read_corpus, read_parallel, write_corpus
from rolecast.model import Argument, CorpusInfo, Span

LANGUAGES = {"source_lang": "en", "target_lang": "fr"}
FAST_OPTIONS = {"aligner": "statistical", "workers": 1}
TRANSFER_OPTIONS = {"source_pipeline": "none", "target_pipeline": "none", "output": "run", **LANGUAGES, **FAST_OPTIONS}
IRREGULAR_LINES = ["Anna sold Oslo", "", "word " * 1001, "Anna\xa0B  sold\t10\u2028000\x85x", "Bo sold Rome"]
ANNOTATED_SENTENCE = build_sentence("Anna sold Oslo", build_proposition(1, "sell.01", ARG0=0, ARG1=2))
MULTIWORD_CONLLU = """# sent_id = one
# text = Anna gonna sell 10 000
1\tAnna\t_\t_\t_\t_\t_\t_\t_\t_
1.1\tis\t_\t_\t_\t_\t_\t_\t_\t_
2-3\tgonna\t_\t_\t_\t_\t_\t_\t_\t_
2\tgoing\t_\t_\t_\t_\t_\t_\t_\t_
3\tto\t_\t_\t_\t_\t_\t_\t_\t_
4\tsell\t_\t_\t_\t_\t_\t_\t_\t_
5\t10 000\t_\t_\t_\t_\t_\t_\t_\t_
"""


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_token_counts(path):
    return [len(record.words) for record in read_corpus(path)]


@pytest.mark.parametrize("format", ["conllu", "conll09", "conll12", "framenet"])
def test_irregular_lines_keep_their_indices_and_tokens(tmp_path, format):
    text, labelled = write_lines(tmp_path / "a.txt", IRREGULAR_LINES), f"a{get_file_extension(format)}"
    rolecast.label(text, model="en", output=labelled, tokenized=True, workers=1)
    rolecast.convert(labelled, "a.jsonl")
    assert read_token_counts(labelled) == read_token_counts("a.jsonl") == [3, 0, 1001, 3, 3]
    assert rolecast.evaluate(labelled, "a.jsonl").scores["predicates_labelled"].f1 == 100
    assert rolecast.align(labelled, text, output="links", tokenized=True, **FAST_OPTIONS).skipped.total() == 2
    result = rolecast.check(labelled, text, links="links", tokenized=True)
    assert ("(1 empty, 1 too long to align)" in result.counts[1], result.problems) == (True, [])
    run = rolecast.transfer(labelled, text, links="links", tokenized=True, **TRANSFER_OPTIONS)
    assert [pair.skipped for pair in run.pairs()] == [None, "no translation", "too long", None, None]
    assert get_label_texts(list(read_corpus(run.export_path))[-1]) == {"sell.01": "sold", "ARG0": "Bo", "ARG1": "Rome"}


def test_multiword_tokens_empty_nodes_ids_and_offsets_are_preserved(tmp_path):
    (tmp_path / "a.conllu").write_text(MULTIWORD_CONLLU)
    [expected] = read_corpus("a.conllu")
    rolecast.label("a.conllu", model="en", output="b.conllu", workers=1)
    rolecast.convert("b.conllu", "c.conllup")
    links = write_lines(tmp_path / "links", ["0-0 1-1 2-2 3-3 4-4"])
    run = rolecast.transfer("b.conllu", "a.conllu", links=links, **TRANSFER_OPTIONS)
    for path in ("b.conllu", "c.conllup", run.export_path):
        [actual] = read_corpus(path)
        for field in ("id", "text", "words", "starts", "multiwords", "empty_nodes"):
            assert getattr(actual, field) == getattr(expected, field)
        assert get_label_texts(actual, -1) == {"sell.01": "sell", "ARG0": "Anna", "ARG1": "10 000"}


def test_overlapping_nested_and_repeated_elements_are_supported(tmp_path):
    role_spans = [("Seller", 0, 2), ("Seller", 0, 2), ("Goods", 3, 5), ("Unit", 4, 5), ("Act", 1, 4)]
    elements = tuple(Argument(role, spans=(Span(start, end),)) for role, start, end in role_spans)
    frame = replace(build_proposition(2, "Commerce_sell"), arguments=elements)
    write_corpus(
        [build_sentence("The farmer sold a horse", frame, frame)], "a.jsonl", info=CorpusInfo("en", "framenet")
    )
    links = write_lines(tmp_path / "links", ["0-0 1-1 2-2 3-3 4-4"])
    run = rolecast.transfer("a.jsonl", "a.jsonl", links=links, method="direct", **TRANSFER_OPTIONS)
    assert rolecast.evaluate("a.jsonl", run.path).scores["spans_labelled"].f1 == 100
    rolecast.train("a.jsonl", lang="en", pipeline="none", output="model", workers=1)
    assert rolecast.label("a.jsonl", model="model", given="predicates", output="b.xml", workers=1).predicates == 2


@pytest.mark.parametrize(
    "command",
    [
        lambda code: rolecast.transfer("a.txt", "a.txt", **TRANSFER_OPTIONS | {"target_lang": code}),
        lambda code: rolecast.align("a.txt", "a.txt", output="b", source_lang=code),
        lambda code: rolecast.check("a.txt", "a.txt", target_lang=code),
        lambda code: rolecast.train("a.txt", lang=code, output="b"),
        lambda code: rolecast.convert("a.txt", "b.conllu", lang=code),
        lambda code: rolecast.translate("a.txt", source_lang="en", target_lang=code, output="b"),
    ],
)
def test_an_unknown_language_is_rejected_with_suggestions(tmp_path, command):
    write_lines(tmp_path / "a.txt", ["Anna sold Oslo"])
    with pytest.raises(RolecastError, match=r"The nearest are: fr \(French\)"):
        command("french")


def test_links_of_raw_text_are_checked_against_the_tokenization_of_transfer(tmp_path):
    files = (
        write_lines(tmp_path / "a.txt", ["I don't sing."] * 3),
        write_lines(tmp_path / "b.txt", ["J'aime l'eau froide."] * 3),
    )
    token_links = write_lines(tmp_path / "token-links", ["0-0 3-1 4-5"] * 3)
    whitespace_links = write_lines(tmp_path / "whitespace-links", ["0-0 2-2"] * 3)
    with pytest.raises(RolecastError, match="Pass --source-lang and --target-lang, or --tokenized"):
        rolecast.check(*files, links=token_links)
    assert rolecast.check(*files, links=token_links, **LANGUAGES).problems == []
    assert "Pass --tokenized" in rolecast.check(*files, links=whitespace_links, **LANGUAGES).problems[0]
    assert rolecast.check(*files, links=whitespace_links, tokenized=True).problems == []
    with pytest.raises(RolecastError, match="Pass --tokenized"):
        rolecast.transfer(*files, links=whitespace_links, **TRANSFER_OPTIONS)


def test_each_side_can_have_its_own_encoding(tmp_path):
    (tmp_path / "a.txt").write_text("café\n", encoding="utf-8")
    (tmp_path / "b.txt").write_text("thé\n", encoding="cp1252")
    with pytest.raises(RolecastError, match="--encoding utf-8,cp1252"):
        rolecast.check("a.txt", "b.txt")
    result = rolecast.align("a.txt", "b.txt", output="links", encoding="utf-8,cp1252", **FAST_OPTIONS)
    assert [path.read_text(encoding="utf-8") for path in result.tokens] == ["café\n", "thé\n"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "en,pt-PT,pt-BR\n{0},{1},{2}\n"),
        (
            "a.tmx",
            '<tmx><tu><tuv lang="en"><seg>{0}</seg></tuv><tuv lang="pt-PT"><seg>{1}</seg></tuv>'
            '<tuv lang="pt-BR"><seg>{2}</seg></tuv></tu></tmx>',
        ),
    ],
)
def test_a_region_subtag_selects_among_translations_even_in_a_rerun(tmp_path, name, content):
    (tmp_path / name).write_text(content.format("train", "comboio", "trem"))
    for code, expected in (("pt-PT", "comboio"), ("pt-BR", "trem")):
        run = rolecast.transfer(name, **TRANSFER_OPTIONS | {"target_lang": code})
        assert [pair.target.text for pair in run.pairs()] == [expected]
        result = rolecast.align(name, output="links", source_lang="en", target_lang=code, **FAST_OPTIONS)
        assert result.tokens[1].read_text() == f"{expected}\n"


def test_numbered_sentences_are_not_detected_as_parallel_text(tmp_path):
    with pytest.raises(RolecastError, match="one column of text"):
        list(read_parallel(write_lines(tmp_path / "a.tsv", ["1\tAnna sold Oslo.", "2\tBo sings."])))


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.tsv", "1\tBo sings."), ("a.txt", "Bo sings.\tBo chante."), ("a", "Bo ||| Bo"), ("a.csv", '"Bo, sing."')],
)
def test_a_table_is_not_read_as_one_sentence_per_line(tmp_path, name, line):
    table, text = write_lines(tmp_path / name, [line] * 3), write_lines(tmp_path / "b.txt", ["Bo sings."] * 3)
    for command in (
        lambda: rolecast.convert(table, "out.conllu"),
        lambda: rolecast.label(table, model="en", output="out.conllu"),
        lambda: rolecast.align(text, table, output="links", **FAST_OPTIONS),
        lambda: rolecast.transfer(text, table, **TRANSFER_OPTIONS),
    ):
        with pytest.raises(RolecastError, match="this is a table or parallel text"):
            command()
    assert [record.text for record in read_corpus(table, "text")] == [line] * 3


def test_tabs_between_tokens_are_not_detected_as_a_table(tmp_path):
    assert read_token_counts(write_lines(tmp_path / "a.txt", ["a\tb", "a\tb\tc", "a\tb\tc\td", "a\tb"])) == [2, 3, 4, 2]


def test_no_command_overwrites_the_files_of_a_run(tmp_path):
    write_corpus([ANNOTATED_SENTENCE], "a.conllu")
    text = write_lines(tmp_path / "b.txt", ["Anna vend Oslo"])
    run = rolecast.transfer("a.conllu", text, **TRANSFER_OPTIONS)
    for path in (run.corpus_path, run.export_path, run.report_path, run.path / "run.json", *run.shard_paths):
        for command in (
            lambda output: rolecast.convert("run", output, to="conllu"),
            lambda output: rolecast.write([ANNOTATED_SENTENCE], output, "conllu"),
            lambda output: rolecast.label(text, model="en", output=output, to="conllu"),
            lambda output: rolecast.align(text, text, output=output, **FAST_OPTIONS),
            lambda output: rolecast.train("a.conllu", lang="en", output=output),
        ):
            with pytest.raises(RolecastError, match=r"a run's own files|its own input"):
                command(path)
    assert [rolecast.convert("run", "run/corpus.xmi").sentences for _ in range(2)] == [1, 1]


def test_labels_on_heads_are_written_as_whole_spans(tmp_path):
    annotated = build_sentence("The farmer sold a horse", build_proposition(2, "sell.01", ARG0=1, ARG1=4))
    write_corpus([annotated] * 20, "a.conllu")
    text = write_lines(tmp_path / "b.txt", ["Le fermier vend un cheval"] * 20)
    links = write_lines(tmp_path / "links", ["0-0 1-1 2-2 3-3 4-4"] * 20)
    rolecast.transfer("a.conllu", text, links=links, tokenized=True, output="run", workers=1, **LANGUAGES)
    rolecast.label(text, model="run", method="global", output="b.conll12", workers=1)
    assert get_label_texts(next(iter(read_corpus("b.conll12")))) == {
        "sell.01": "vend",
        "ARG0": "Le fermier",
        "ARG1": "un cheval",
    }


def test_a_command_that_suggests_skip_damaged_supports_it(tmp_path):
    write_corpus([ANNOTATED_SENTENCE, ANNOTATED_SENTENCE], "a.jsonl")
    with (tmp_path / "a.jsonl").open("a") as stream:
        stream.write("{\n")
    text = write_lines(tmp_path / "b.txt", ["Anna vend Oslo"] * 3)
    with pytest.raises(RolecastError, match="--skip-damaged"):
        rolecast.check("a.jsonl", text)
    assert rolecast.evaluate("a.jsonl", "a.jsonl", skip_damaged=True).sentences["scored"] == 2
    assert "(1 empty)" in rolecast.check("a.jsonl", text, skip_damaged=True).counts[0]
    assert rolecast.align("a.jsonl", text, output="links", skip_damaged=True, **FAST_OPTIONS).skipped == {
        "no source": 1
    }


@pytest.mark.parametrize(
    "command",
    [
        lambda output: rolecast.convert("a.conllup", output),
        lambda output: rolecast.write(rolecast.read("a.conllup"), output),
        lambda output: rolecast.align("a.conllup", "a.conllup", output=output),
        lambda output: rolecast.label("a.conllup", model="en", output=output),
        lambda output: rolecast.train("a.conllup", lang="en", output=output),
        lambda output: rolecast.translate("a.conllup", output=output, **LANGUAGES),
    ],
)
def test_the_words_of_a_stand_off_file_are_not_overwritten(tmp_path, command):
    write_corpus([build_sentence("Bo sings")], "a.conllu")
    write_lines(tmp_path / "a.conllup", ["# global.columns = ID UP:PRED", "# sent_id = s", "1\t_", "2\tsing.01"])
    with pytest.raises(RolecastError, match="its own input"):
        command("a.conllu")


def test_a_saved_aligner_does_not_overwrite_the_links(tmp_path):
    text = write_lines(tmp_path / "a.txt", ["Oslo"])
    with pytest.raises(RolecastError, match="would overwrite the links"):
        rolecast.align(text, text, output="b", save_model="b", **FAST_OPTIONS)


def test_the_encoder_aligns_a_sentence_with_a_very_long_token(tmp_path):
    text = write_lines(tmp_path / "a.txt", ["Oslo " + "qZ7x" * 24_990 + " 1999"])
    rolecast.align(text, text, output="links", tokenized=True, aligner="encoder", encoder=SMALL_ENCODER, workers=1)
    assert (tmp_path / "links").read_text() == "0-0 1-1 2-2\n"


def test_a_run_logs_only_unexpected_losses_and_is_not_read_as_a_directory_of_corpora(tmp_path, caplog):
    caplog.set_level(logging.INFO, "rolecast")
    write_corpus([ANNOTATED_SENTENCE], "a.conllu")
    run = rolecast.transfer("a.conllu", write_lines(tmp_path / "b.txt", ["Anna vend Oslo"]), **TRANSFER_OPTIONS)
    assert "can represent" not in caplog.text
    rolecast.convert(run.path, "b.conllu")
    assert "conllu does not store: labels' provenance and confidence." in caplog.messages
    with pytest.raises(RolecastError, match="this is a run"):
        rolecast.check(run.path)


def test_results_are_printed_as_utf8_regardless_of_the_system_encoding(cli):
    write_corpus([build_sentence("Ana vinde", build_proposition(1, "sell.01", Cumpărător=0))], "a.jsonl")
    result = cli("evaluate", "a.jsonl", "a.jsonl", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="utf-8")
    assert "Cumpărător" in result.stdout
