import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from reviewed_runs import apply_edits, build_run
from toy import build_proposition, build_sentence

import rolecast
from rolecast.annotations.edits import Rename
from rolecast.errors import InputError
from rolecast.model import Argument, Proposition, Provenance, Sentence, build_spans
from rolecast.review_server.session import ReviewSession
from rolecast.utils.spreadsheets import unescape_formula

WORDS = st.sampled_from(["=1+1", "-", "'", "@a", '"', "a,b", "\t", "a\r\nb", "NA", "çalış", "北京", "𠮷"])
PROVENANCES = st.none() | st.builds(Provenance, st.sampled_from(["best", "review"]), st.sampled_from([0.125, 1.0]))


@st.composite
def generate_sentences(draw):
    words = draw(st.lists(WORDS, min_size=1, max_size=6))
    tokens = st.integers(0, len(words) - 1)
    spans = st.lists(tokens, max_size=3).map(build_spans)
    roles = st.sampled_from(["ARG0", "=Donor"])
    arguments = st.builds(Argument, roles, st.none() | tokens, spans, provenance=PROVENANCES)
    senses = st.sampled_from([None, "give.01"])
    propositions = st.builds(
        Proposition, spans, senses, st.lists(arguments, max_size=3).map(tuple), provenance=PROVENANCES
    )
    return Sentence.from_words("s", words, propositions=tuple(draw(st.lists(propositions, max_size=3))))


def read_table(path):
    """Return the rows of ``path`` with strings for cells, and with escapes undone."""
    if path.suffix == ".parquet":
        rows = parquet.read_table(path).to_pylist()
        return [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="," if path.suffix == ".csv" else "\t"))
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@\t\r")) for row in rows for cell in row.values())
    return [{name: unescape_formula(cell) for name, cell in row.items()} for row in rows]


def describe_label(sentence, label, name):
    confidence = label.provenance.confidence if label.provenance else 1.0
    spans = [list(span) for span in sentence.get_label_character_spans(label)]
    return name or "", sentence.label_text(label), spans, confidence


@pytest.mark.parametrize("extension", ["csv", "tsv", "parquet"])
@given(sentences=st.lists(generate_sentences(), max_size=3))
def test_a_table_has_exactly_the_corpus_labels(extension, tmp_path_factory, sentences):
    path = tmp_path_factory.mktemp("table") / f"labels.{extension}"
    rolecast.write(sentences, path)
    expected = [
        (
            sentence.text,
            describe_label(sentence, label, label.sense),
            argument and describe_label(sentence, argument, argument.role),
        )
        for sentence in sentences
        for label in sentence.propositions
        for argument in label.arguments or [None]
    ]
    rows = read_table(path)
    assert expected == [
        (
            row["sentence"],
            (
                row["sense"],
                row["predicate"],
                json.loads(row["predicate_spans"] or "[]"),
                float(row["predicate_confidence"]),
            ),
            (row["role"], row["argument"], json.loads(row["spans"] or "[]"), float(row["confidence"]))
            if row["role"]
            else None,
        )
        for row in rows
    ]
    assert len({(row["predicate_id"], row["argument_id"]) for row in rows}) == len(rows)


def test_a_run_becomes_a_table_with_its_review_status(tmp_path):
    run = build_run(tmp_path)
    apply_edits(ReviewSession(run), 1, Rename((0,), "steal.01"))
    for _ in range(2):  # An export replaces the previous one.
        rolecast.convert(run, tmp_path / "fr.csv")
        rolecast.convert(run, tmp_path / "fr.parquet")
    rows = read_table(tmp_path / "fr.csv")
    assert rows == read_table(tmp_path / "fr.parquet")
    columns = "sentence_id", "lemma", "sense", "predicate_status", "role", "head", "start", "end", "method", "status"
    expected = ["2", "vole", "steal.01", "validated", "ARG0", "Paul", "0", "4", "direct", "unreviewed"]
    assert [rows[2][column] for column in columns] == expected


def test_a_table_is_not_written_to_a_directory(tmp_path):
    with pytest.raises(InputError, match="one file"):
        rolecast.write([build_sentence("a", build_proposition(0, "a.01"))], f"{tmp_path}/out/", "csv")
