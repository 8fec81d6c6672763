"""The size limits of a sentence, just below and just above."""

import pytest
from toy import build_proposition, write_lines

import rolecast
from rolecast.errors import RolecastError
from rolecast.formats import read_corpus, write_corpus
from rolecast.model import Coverage, Sentence
from rolecast.model.limits import MAX_TEXT_LENGTH, MAX_WORD_COUNT
from rolecast.syntax import load_analyzer
from rolecast.syntax.batching import batch_sentences

LINES_AT_LIMIT = {
    "words": "go " * (MAX_WORD_COUNT - 1) + "go",
    "marks": "!" * MAX_WORD_COUNT,
    "letters": "a" * MAX_TEXT_LENGTH,
    "emoji": "😀" * MAX_TEXT_LENGTH,
    "accents": "a" + "\u0301\u0323" * (MAX_TEXT_LENGTH // 2 - 1) + "a",
}


@pytest.mark.parametrize("name", LINES_AT_LIMIT)
def test_line_at_limit_is_tokenized_and_longer_one_is_rejected(name, tmp_path):
    line = LINES_AT_LIMIT[name]
    [sentence] = load_analyzer("en", "none").tokenize([Sentence.from_line("1", line, tokenized=False)])
    assert "".join(sentence.words) == line.replace(" ", "")
    with pytest.raises(RolecastError, match=r"in\.txt:2: .*more than 5,000 words"):
        rolecast.check(write_lines(tmp_path / "in.txt", [line, f"{line} a"]))
    with pytest.raises(RolecastError, match="more than 5,000 words"):
        rolecast.label_text(f"{line} a")


def test_stored_corpus_with_longer_sentence_opens_whole(tmp_path):
    labels = {"propositions": (build_proposition(1, "go.01", ARG0=0),), "coverage": Coverage.FULL}
    sentence = Sentence.from_words("1", ["go"] * (MAX_WORD_COUNT + 1), **labels)
    write_corpus([sentence], path := tmp_path / "stored.jsonl")
    assert list(read_corpus(path)) == [sentence]
    assert rolecast.evaluate(path, path).scores["predicates_labelled"].f1 == 100
    rolecast.convert(path, tmp_path / "copy.jsonl", lang="en", arguments="both")
    assert [len(copy.words) for copy in read_corpus(tmp_path / "copy.jsonl")] == [MAX_WORD_COUNT + 1]


def test_batch_has_no_more_words_than_one_sentence_may():
    lengths = [10, 10, 10, 10, MAX_WORD_COUNT - 10, 1, MAX_WORD_COUNT, 0]
    batches = batch_sentences((Sentence.from_words("1", ["a"] * length) for length in lengths), 3)
    assert [len(batch) for batch in batches] == [3, 2, 1, 2]
