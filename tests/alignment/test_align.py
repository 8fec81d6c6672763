"""``rolecast.align`` with each aligner."""

import logging
import unicodedata

import pytest
from toy import compute_link_f1, generate_cipher_corpus, read_link_sets, write_lines, write_parallel_files

import rolecast
from rolecast.alignment import encoder_scores
from rolecast.alignment.aligner import Aligner
from rolecast.alignment.statistical.model import StatisticalModel
from rolecast.encoders import SMALL_ENCODER
from rolecast.errors import RolecastError
from rolecast.utils.model_files import ModelFormat

CORPUS = generate_cipher_corpus(4500)
STATISTICAL_OPTIONS = {"tokenized": True, "aligner": "statistical"}
ENCODER_OPTIONS = {"tokenized": True, "aligner": "encoder", "encoder": SMALL_ENCODER}
PAIRS = [
    ("the black cat chased the small dog .", "le chat noir a poursuivi le petit chien ."),
    ("my sister sells old books", "ma sœur vend des livres anciens"),
    ("we walked to the station yesterday", "hier nous avons marché jusqu' à la gare"),
    ("he drinks coffee", "он пьёт кофе"),
]


def align_corpus(directory, corpus, **options):
    rolecast.align(*write_parallel_files(directory, corpus), output=directory / "links", **options)
    return read_link_sets(directory / "links")


def test_statistical_aligner_is_accurate_and_independent_of_worker_count(tmp_path):
    results = set()
    for workers in (1, 2, 5):
        predicted = align_corpus(
            tmp_path, CORPUS, workers=workers, save_model=tmp_path / "model", **STATISTICAL_OPTIONS
        )
        results.add(((tmp_path / "links").read_bytes(), (tmp_path / "model").read_bytes()))
    assert len(results) == 1
    assert compute_link_f1(predicted, [links for *_, links in CORPUS]) > 0.99


def test_saved_model_reproduces_links_and_aligns_unseen_text(tmp_path):
    model = tmp_path / "model.gz"
    expected = align_corpus(tmp_path, CORPUS[:800], save_model=model, **STATISTICAL_OPTIONS)
    assert align_corpus(tmp_path, CORPUS[:800], model=model, **STATISTICAL_OPTIONS) == expected
    unseen = [
        (f"{source} Oslo", f"{target} Oslo", {*links, (len(source.split()), len(target.split()))})
        for source, target, links in generate_cipher_corpus(3, 1)
    ]
    assert (
        compute_link_f1(align_corpus(tmp_path, unseen, model=model, **STATISTICAL_OPTIONS), [row[2] for row in unseen])
        > 0.95
    )


def test_invalid_model_file_is_rejected(tmp_path):
    with pytest.raises(RolecastError, match="not a saved aligner"):
        align_corpus(tmp_path, PAIRS, model=write_lines(tmp_path / "model", ["hello"]), **STATISTICAL_OPTIONS)


def test_model_with_later_format_version_is_rejected(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("rolecast.alignment.statistical.model._FORMAT", ModelFormat("saved aligner", 99, ""))
        align_corpus(tmp_path, PAIRS, save_model=tmp_path / "model", **STATISTICAL_OPTIONS)
    with pytest.raises(RolecastError, match=r"format 99.*Upgrade Rolecast"):
        align_corpus(tmp_path, PAIRS, model=tmp_path / "model", **STATISTICAL_OPTIONS)


def test_extra_bitext_is_used_for_training_but_not_written(tmp_path, cli):
    (tmp_path / "extra").mkdir()
    extra = ["--bitext", *write_parallel_files(tmp_path / "extra", CORPUS[5:400])]
    options = "--tokenized", "--aligner", "statistical", "--probabilities", "-o", "-"
    lines = cli("align", *write_parallel_files(tmp_path, CORPUS[:5]), *options, *extra, *extra).stdout.splitlines()
    predicted = [dict(field.split(":") for field in line.split()) for line in lines]
    assert compute_link_f1(list(map(set, predicted)), [{f"{i}-{j}" for i, j in row[2]} for row in CORPUS[:5]]) > 0.97
    assert all(0.5 <= float(probability) <= 1 for links in predicted for probability in links.values())


@pytest.mark.parametrize("options", [STATISTICAL_OPTIONS, ENCODER_OPTIONS, ENCODER_OPTIONS | {"aligner": "hybrid"}])
def test_skipped_pairs_get_empty_lines_and_are_counted(tmp_path, options):
    corpus = [("", "Oslo"), ("Oslo", ""), ("a " * 1001, "a"), ("Oslo 1999", "Oslo 1999"), ("", "")]
    result = rolecast.align(*write_parallel_files(tmp_path, corpus), output=tmp_path / "links", **options)
    assert read_link_sets(tmp_path / "links") == [set(), set(), set(), {(0, 0), (1, 1)}, set()]
    assert result.skipped == {"no source": 1, "no translation": 2, "too long": 1}


@pytest.mark.parametrize("corpus", [[], [("", "")]])
def test_empty_corpus_has_no_links(tmp_path, corpus):
    assert align_corpus(tmp_path, corpus, tokenized=True) == [set()] * len(corpus)


def test_only_spaces_and_tabs_delimit_tokens_and_only_newlines_delimit_lines(tmp_path):
    line = "10\u00a0000  Oslo\u2028Bergen\t1999\x85x"
    assert align_corpus(tmp_path, [(line, line), ("Oslo", "Oslo"), ("1", "1")], **STATISTICAL_OPTIONS)[0] == {
        (0, 0),
        (1, 1),
        (2, 2),
    }


def test_unequal_line_counts_are_rejected_without_output(tmp_path, cli):
    files = write_lines(tmp_path / "a.txt", ["a", "b", "c"]), write_lines(tmp_path / "b.txt", ["a", "b"])
    result = cli("align", *files, "-o", tmp_path / "links")
    assert result.returncode == 1
    assert "has 3 sentences, but" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "b.txt"]


def test_token_files_are_written_for_raw_text(tmp_path):
    corpus = [("I don't know Oslo.", "Je n'aime pas Oslo.")]
    predicted = align_corpus(tmp_path, corpus, aligner="statistical", source_lang="en", target_lang="fr")
    assert (tmp_path / "links.source.txt").read_text() == "I do n't know Oslo .\n"
    assert (tmp_path / "links.target.txt").read_text() == "Je n' aime pas Oslo .\n"
    assert {(4, 4), (5, 5)} <= predicted[0]


def test_single_file_with_both_sides_is_aligned(tmp_path):
    parallel_file = write_lines(tmp_path / "parallel_file.txt", ["Oslo 1999 ||| Oslo 1999", "Oslo ||| "])
    rolecast.align(parallel_file, output=tmp_path / "links", **STATISTICAL_OPTIONS)
    assert read_link_sets(tmp_path / "links") == [{(0, 0), (1, 1)}, set()]


def test_encoder_links_translation_equivalents(tmp_path):
    predicted = align_corpus(tmp_path, PAIRS, **ENCODER_OPTIONS)
    assert predicted[0] >= {(0, 0), (1, 2), (2, 1), (3, 4), (4, 5), (5, 6), (6, 7), (7, 8)}
    assert predicted[3] == {(0, 0), (1, 1), (2, 2)}


def test_encoder_is_independent_of_batch_worker_count_and_unicode_normalization(tmp_path):
    def get_output_lines(corpus, workers):
        files = write_parallel_files(tmp_path, corpus)
        rolecast.align(*files, output=tmp_path / "links", probabilities=True, workers=workers, **ENCODER_OPTIONS)
        return (tmp_path / "links").read_text().splitlines()

    decomposed = [(source, unicodedata.normalize("NFD", target)) for source, target in PAIRS]
    assert get_output_lines(decomposed * 30, 2) == [get_output_lines([pair], 1)[0] for pair in PAIRS] * 30


def test_sentence_above_encoder_max_length_is_fully_aligned(tmp_path):
    words = " ".join(source for source, *_ in CORPUS[:32])
    [predicted] = align_corpus(tmp_path, [(words, words)], **ENCODER_OPTIONS)
    assert len(words.split()) > 350  # Each word has about three subwords.
    assert predicted == {(index, index) for index in range(len(words.split()))}


def test_hybrid_falls_back_to_statistical_for_unsupported_language(tmp_path, caplog):
    predicted = align_corpus(tmp_path, CORPUS[:600], **ENCODER_OPTIONS | {"aligner": "hybrid"})
    assert compute_link_f1(predicted, [links for *_, links in CORPUS[:600]]) > 0.98
    assert "may not support one of the languages" in caplog.text


@pytest.mark.parametrize(("minutes", "expected"), [(5, "hybrid"), (0, "statistical")])
def test_auto_selects_aligner_by_time_limit_and_logs_it(tmp_path, caplog, minutes, expected):
    caplog.set_level(logging.INFO, "rolecast")
    options = ENCODER_OPTIONS | {"aligner": "auto", "minutes": minutes}
    assert (
        rolecast.align(*write_parallel_files(tmp_path, PAIRS), output=tmp_path / "links", **options).aligner == expected
    )
    assert f"Aligner: {expected}, since" in caplog.text


def test_directory_without_encoder_is_rejected(tmp_path):
    with pytest.raises(RolecastError, match=r"has no config\.json"):
        align_corpus(tmp_path, PAIRS, **ENCODER_OPTIONS | {"encoder": tmp_path})


def test_interrupted_call_resumes_unless_text_changed(tmp_path, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    options = ENCODER_OPTIONS | {"aligner": "hybrid"}
    expected = align_corpus(tmp_path, PAIRS, **options)
    for corpus, cached_steps in (
        (
            PAIRS,
            [
                (StatisticalModel, StatisticalModel.train_on_bitext),
                (encoder_scores, encoder_scores.compute_encoder_scores),
            ],
        ),
        (PAIRS[::-1], []),
    ):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Aligner, Aligner.align_shards.__name__, raise_interrupt)
            align_corpus(tmp_path, corpus, **options)
        with monkeypatch.context() as patch:
            for namespace, function in cached_steps:
                patch.setattr(namespace, function.__name__, None)
            assert align_corpus(tmp_path, PAIRS, **options) == expected
        assert not list(tmp_path.glob(".*"))
