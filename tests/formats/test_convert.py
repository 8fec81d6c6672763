"""``rolecast.convert``: conversion between formats, filtering, splitting and output checks."""

import gzip

import msgspec
import pytest

from rolecast import convert
from rolecast.errors import InputError, RolecastError
from rolecast.formats import FORMATS, get_file_extension, read_corpus, write_corpus
from rolecast.model import Argument, CorpusInfo, Coverage, Proposition, Provenance, Sentence, Span
from rolecast.runs.manifest import InputFile, Manifest

INFO = CorpusInfo("en", "propbank", "3.1")
SYNTAX = {
    "tags": ("DET", "NOUN", "VERB", "DET", "NOUN"),
    "heads": (1, 2, -1, 4, 2),
    "relations": ("det", "nsubj", "root", "det", "obj"),
}


def build_sentence(sentence_id=1, syntax=SYNTAX, **fields):
    arguments = (
        Argument("ARG0", 1, provenance=Provenance("review", 1.0)),
        Argument("ARG1", 4, provenance=Provenance("direct", 0.3)),
    )
    proposition = Proposition((Span(2, 3),), "eat.01", arguments, provenance=Provenance("direct", 0.8))
    words = ["The", "goat", "ate", "a", "hat"]
    return Sentence.from_words(
        str(sentence_id), words, propositions=(proposition,), coverage=Coverage.FULL, **syntax, **fields
    )


def read_argument_texts(path):
    (sentence,) = read_corpus(path)
    return [sentence.label_text(argument) for argument in sentence.propositions[0].arguments]


@pytest.fixture
def corpus_path(tmp_path):
    write_corpus([build_sentence()], tmp_path / "in.jsonl", info=INFO)
    return tmp_path / "in.jsonl"


@pytest.mark.parametrize("first_format", FORMATS)
def test_any_format_converts_to_any_other(corpus_path, tmp_path, first_format):
    (intermediate_path,) = convert(corpus_path, tmp_path / f"a{get_file_extension(first_format)}").files
    for second_format in FORMATS:
        (final_path,) = convert(intermediate_path, tmp_path / f"b{get_file_extension(second_format)}").files
        assert [sentence.text for sentence in read_corpus(final_path)] == ["The goat ate a hat"]


def test_heads_become_spans_and_back(corpus_path, tmp_path):
    assert convert(corpus_path, tmp_path / "a.xmi").losses["argument heads"] == 2
    assert read_argument_texts(tmp_path / "a.xmi") == ["The goat", "a hat"]
    convert(tmp_path / "a.xmi", tmp_path / "a.conll09")
    assert read_argument_texts(tmp_path / "a.conll09") == ["goat", "hat"]


def test_a_sentence_with_no_tree_is_parsed_or_reported_as_a_loss(tmp_path):
    write_corpus([build_sentence(syntax={})], tmp_path / "a.conll09")
    assert any("--lang" in loss for loss in convert(tmp_path / "a.conll09", tmp_path / "a.conll12").losses)
    pytest.importorskip("en_core_web_sm")
    convert(tmp_path / "a.conll09", tmp_path / "a.conll12", lang="en")
    assert read_argument_texts(tmp_path / "a.conll12") == ["The goat", "a hat"]


@pytest.mark.parametrize(("threshold", "expected_roles"), [(0.5, [["ARG0"]]), (0.9, [])])
def test_filtered_labels_leave_a_partial_sentence(corpus_path, tmp_path, threshold, expected_roles):
    convert(corpus_path, tmp_path / "a.xml", min_confidence=threshold)
    (sentence,) = read_corpus(tmp_path / "a.xml")
    roles = [[argument.role for argument in proposition.arguments] for proposition in sentence.propositions]
    assert roles == expected_roles
    assert sentence.coverage == Coverage.PARTIAL
    assert not any(proposition.arguments_annotated for proposition in sentence.propositions)


def test_a_run_is_split_by_document_with_a_data_statement(tmp_path):
    run = tmp_path / "run"
    write_corpus(
        (build_sentence(index, document=f"d{index // 3}") for index in range(60)), run / "corpus.jsonl", info=INFO
    )
    inputs = (InputFile("source", str(tmp_path / "news.conllu"), "abc"),)
    manifest = Manifest(command="", inputs=inputs, source=INFO, target=INFO, finished=True)
    (run / "run.json").write_bytes(msgspec.json.encode(manifest))
    *split_paths, statement = convert(run, tmp_path / "en.conllu.gz", split="80/10/10").files
    assert [path.name for path in split_paths] == ["en.train.conllu.gz", "en.dev.conllu.gz", "en.test.conllu.gz"]
    documents = [{sentence.document for sentence in read_corpus(path)} for path in split_paths]
    assert (list(map(len, documents)), len(set.union(*documents))) == ([16, 2, 2], 20)
    text = statement.read_text(encoding="utf-8")
    for expected_text in ("PropBank, version 3.1", "`news.conllu`", "Method: `best`", "60 of 180 labels (33.3%)"):
        assert expected_text in text
    assert str(tmp_path) not in text


def test_a_directory_gets_a_file_per_document_and_is_never_overwritten(tmp_path):
    write_corpus([build_sentence(1, document="../b"), build_sentence(2, document="a")], tmp_path / "in.jsonl")
    convert(tmp_path / "in.jsonl", f"{tmp_path}/out/", to="xmi")
    assert [sentence.id for sentence in read_corpus(tmp_path / "out")] == ["1", "2"]
    assert len(list((tmp_path / "out").iterdir())) == 2
    with pytest.raises(InputError, match="not an empty directory"):
        convert(tmp_path / "in.jsonl", tmp_path / "out", to="xmi")


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("out.conllu", {"statement": "."}, "this is a directory"),
        ("in.jsonl/out.conllu", {}, "in.jsonl is a file, not a directory"),
    ],
)
def test_a_rejected_conversion_writes_nothing(corpus_path, tmp_path, output, options, message):
    with pytest.raises(InputError, match=message):
        convert(corpus_path, tmp_path / output, **options)
    assert list(tmp_path.iterdir()) == [corpus_path]


def test_overriding_the_corpus_language_logs_a_warning(corpus_path, tmp_path, caplog):
    convert(corpus_path, tmp_path / "a.jsonl", lang="qaa")
    assert read_corpus(tmp_path / "a.jsonl").info.language == "qaa"
    assert "says that it is in 'en', and is taken to be in 'qaa'" in caplog.text


def test_a_mismatched_xml_format_is_rejected(corpus_path, tmp_path):
    convert(corpus_path, tmp_path / "a.xml")
    with pytest.raises(InputError, match="this is framenet, not salsa"):
        convert(tmp_path / "a.xml", tmp_path / "b.jsonl", from_="salsa")


def test_an_uppercase_compression_extension_is_recognized(corpus_path, tmp_path):
    convert(corpus_path, tmp_path / "A.TXT.GZ")
    assert gzip.decompress((tmp_path / "A.TXT.GZ").read_bytes()) == b"The goat ate a hat\n"


def test_a_framenet_directory_reports_reordered_documents(tmp_path):
    for names, expected_loss_count in (("ab", 0), ("ba", 1)):
        write_corpus([build_sentence(name, document=name) for name in names], tmp_path / "in.jsonl")
        losses = convert(tmp_path / "in.jsonl", f"{tmp_path}/{names}/", to="framenet").losses
        assert [sentence.id for sentence in read_corpus(tmp_path / names)] == ["a", "b"]
        assert sum(count for loss, count in losses.items() if "order" in loss) == expected_loss_count


def test_command_line_supports_pipes_and_reports_errors(cli, corpus_path, tmp_path):
    pipe_result = cli("convert", "-", "-", "--to", "bio", input=corpus_path.read_text(encoding="utf-8"))
    assert pipe_result.stdout == "The\tB-ARG0\ngoat\tI-ARG0\nate\tO\na\tB-ARG1\nhat\tI-ARG1\n\n"
    assert "1  predicates and their senses" in pipe_result.stderr
    assert "its own input" in cli("convert", corpus_path, corpus_path).stderr
    with corpus_path.open("a") as stream:
        stream.write("{\n")
    error_result = cli("convert", corpus_path, tmp_path / "out.conllu")
    assert (error_result.returncode, "in.jsonl:3: " in error_result.stderr, "Traceback" in error_result.stderr) == (
        1,
        True,
        False,
    )
    assert list(tmp_path.iterdir()) == [corpus_path]


def test_a_missing_parser_is_an_error_only_with_an_explicit_language(tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.syntax.pipelines.find_spec", lambda name: None)
    write_corpus([build_sentence(syntax={})], tmp_path / "a.jsonl", info=INFO)
    assert any("guessed" in loss for loss in convert(tmp_path / "a.jsonl", tmp_path / "a.xmi").losses)
    with pytest.raises(RolecastError, match="spacy download en_core_web_sm"):
        convert(tmp_path / "a.jsonl", tmp_path / "a.xmi", lang="en")


def test_a_frame_id_is_preserved_after_an_occurrence_without_an_id(tmp_path):
    propositions = [
        Proposition((Span(0, 1),), "Arriving", provenance=Provenance("best", 1.0), attributes=attributes)
        for attributes in ({}, {"frameID": "48"})
    ]
    sentences = [
        Sentence.from_words(str(index), ["vine"], propositions=(proposition,))
        for index, proposition in enumerate(propositions)
    ]
    write_corpus(sentences, tmp_path / "a.xml", "framenet")
    assert list(read_corpus(tmp_path / "a.xml"))[1].propositions[0].attributes["frameID"] == "48"
