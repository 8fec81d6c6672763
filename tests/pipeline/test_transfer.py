import json

import pytest
from msgspec.structs import replace
from toy import build_proposition, build_sentence, get_label_texts, write_lines

import rolecast
from rolecast.encoders import SMALL_ENCODER
from rolecast.errors import RolecastError
from rolecast.formats import read_corpus, write_corpus
from rolecast.model import CorpusInfo, Coverage, DropReason, SkipReason

TOKENS_ONLY = {"source_lang": "en", "target_lang": "fr", "source_pipeline": "none", "target_pipeline": "none"}
SENTENCES = [
    build_sentence("Anna sells books", build_proposition(1, "sell.01", ARG0=0, ARG1=2)),
    build_sentence("dogs bark", build_proposition(1, "bark.01", ARG0=0)),
    build_sentence("good morning"),
]
LINES = ["Anna vend des livres", "les chiens aboient", "bonjour"]
LINKS = ["0-0 1-1 2-3", "0-1 1-2", "0-0 1-0"]


@pytest.fixture
def run_transfer(tmp_path):
    def transfer_files(lines=LINES, links=LINKS, sentences=SENTENCES, **options):
        sources = [replace(source, id=f"s{index}", document="story") for index, source in enumerate(sentences)]
        write_corpus(sources, tmp_path / "en.conllu", info=CorpusInfo(inventory="propbank"))
        link_options = {"links": write_lines(tmp_path / "links", links)} if links else {}
        settings = {"output": tmp_path / "run", "tokenized": True, **TOKENS_ONLY, **link_options, **options}
        return rolecast.transfer(tmp_path / "en.conllu", write_lines(tmp_path / "fr.txt", lines), **settings)

    return transfer_files


def test_the_translation_is_annotated_in_both_formats(run_transfer):
    run = run_transfer()
    assert run.export_path.name == "corpus.conllu"
    for path in (run.corpus_path, run.export_path):
        first, second, third = read_corpus(path)
        assert get_label_texts(first) == {"sell.01": "vend", "ARG0": "Anna", "ARG1": "livres"}
        assert get_label_texts(second) == {"bark.01": "aboient", "ARG0": "chiens"}
        assert (first.id, first.document, first.coverage, third.coverage) == ("s0", "story", "full", "none")
    assert "livres" in run.report_path.read_text()


def test_the_manifest_records_provenance(run_transfer, tmp_path):
    manifest = json.loads((run_transfer(method="direct").path / "run.json").read_text())
    assert manifest["command"].startswith(f"rolecast transfer {tmp_path}/en.conllu ")
    assert "--method direct" in manifest["command"]
    assert [(file["role"], len(file["sha256"])) for file in manifest["inputs"]] == [
        ("source", 64),
        ("target", 64),
        ("links", 64),
    ]
    assert manifest["versions"]["rolecast"] == rolecast.__version__
    assert {"read", "project"} <= set(manifest["seconds"])


def test_an_empty_line_is_counted_and_omitted(run_transfer):
    run = run_transfer(["", *LINES[1:]], ["", *LINKS[1:]])
    first = next(run.pairs())
    assert first.skipped == SkipReason.NO_TRANSLATION
    assert [drop.reason for drop in first.drops] == [DropReason.PAIR_SKIPPED] * 3
    assert [target.id for target in read_corpus(run.corpus_path)] == ["s1", "s2"]
    assert "1 (no translation)" in run.manifest.summary


def test_a_sentence_with_no_source_or_too_many_words_stays_unannotated(run_transfer):
    run = run_transfer(
        [LINES[0], "oui", "x " * 1001], [LINKS[0], "", ""], [SENTENCES[0], build_sentence(""), SENTENCES[1]]
    )
    assert [pair.skipped for pair in run.pairs()] == [None, SkipReason.NO_SOURCE, SkipReason.TOO_LONG]
    assert [target.coverage for target in read_corpus(run.corpus_path)] == [Coverage.FULL, Coverage.NONE, Coverage.NONE]


def test_trailing_empty_lines_are_ignored(run_transfer):
    assert len(list(run_transfer([*LINES, "", ""]).pairs())) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lines": LINES[:2]}, "has 3 sentences, but .* has 2"),
        ({"links": LINKS[:2]}, "links for 2 pairs"),
        ({"links": ["1-1 2-2 3-4", "1-2 2-3", "1-1"]}, "count from 1"),
        ({"links": ["0-0 1-1 3-2", "1-0 2-1", "0-0"]}, "reversed"),
        ({"target_lang": "frr2"}, "fr"),
        ({"method": "fancy"}, "--method cannot be 'fancy'"),
        ({"target_pipeline": "fr_no_such_pipeline"}, "spacy download fr_no_such_pipeline"),
    ],
)
def test_invalid_input_is_rejected_and_leaves_no_corpus(run_transfer, tmp_path, change, message):
    with pytest.raises(RolecastError, match=message):
        run_transfer(**change)
    assert not list(tmp_path.glob("run/corpus*"))


def test_a_failed_rerun_preserves_the_previous_result(run_transfer):
    run = run_transfer()
    with pytest.raises(RolecastError):
        run_transfer(LINES[:2])
    assert len(list(type(run).open(run.path).pairs())) == 3


def test_a_directory_that_is_not_a_run_is_not_modified(run_transfer, tmp_path):
    (tmp_path / "thesis").mkdir()
    write_lines(tmp_path / "thesis" / "report.html", ["mine"])
    with pytest.raises(RolecastError, match="not a run"):
        run_transfer(output=tmp_path / "thesis")
    assert [(path.name, path.read_text()) for path in (tmp_path / "thesis").iterdir()] == [("report.html", "mine\n")]


def test_a_run_does_not_overwrite_its_input(run_transfer, tmp_path):
    run = run_transfer()
    with pytest.raises(RolecastError, match="overwrite this input"):
        rolecast.transfer(run.corpus_path, tmp_path / "fr.txt", output=run.path, **TOKENS_ONLY)


def test_unrelated_sentences_get_low_confidence_and_their_range_is_reported(run_transfer):
    unrelated = ["il pleut beaucoup en novembre", "le train partira demain matin", "quelle heure est-il maintenant"]
    run = run_transfer([LINES[0], *unrelated * 2], None, SENTENCES[:1] * 7, aligner="encoder", encoder=SMALL_ENCODER)
    parallel, *nonparallel = (
        [projected.provenance.confidence for projected in pair.target.propositions] for pair in run.pairs()
    )
    assert parallel[0] > 0.8
    assert all(confidence < 0.3 for confidences in nonparallel for confidence in confidences)
    assert "Pairs 2 to 7 align badly" in run.manifest.summary


def test_raw_english_is_labelled_first(tmp_path, cli):
    source = write_lines(tmp_path / "en.txt", ["The farmer sold a horse."])
    target = write_lines(tmp_path / "fr.txt", ["Le fermier a vendu un cheval."])
    options = "--source-lang", "en", "--target-lang", "fr", "--encoder", SMALL_ENCODER
    result = cli("transfer", source, target, *options, "-o", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    [predicted] = read_corpus(tmp_path / "run" / "corpus.jsonl")
    assert get_label_texts(predicted) == {"sell.01": "vendu", "ARG0": "Le fermier", "ARG1": "un cheval"}


def test_identity_projection_preserves_ewt_labels(data, tmp_path):
    def get_labels(annotated):
        return [
            (label.predicate, label.anchor, label.sense, [(arg.role, arg.head, arg.spans) for arg in label.arguments])
            for label in annotated.propositions
        ]

    for name in ("train.conllu.gz", "dev.gold_conll.gz"):
        path = data / "ewt" / name
        gold = list(read_corpus(path))
        identity = [" ".join(f"{index}-{index}" for index in range(len(source.words))) for source in gold]
        links = write_lines(tmp_path / "links", identity)
        options = TOKENS_ONLY | {"target_lang": "en", "method": "direct", "links": links}
        run = rolecast.transfer(path, path, output=tmp_path / name, **options)
        for result in (run.corpus_path, run.export_path):
            assert list(map(get_labels, read_corpus(result))) == list(map(get_labels, gold))


def test_a_labelled_text_is_exported_in_a_format_that_supports_labels(tmp_path):
    write_corpus(SENTENCES, tmp_path / "en.jsonl", info=CorpusInfo("en", "propbank", format="text"))
    files = tmp_path / "en.jsonl", write_lines(tmp_path / "fr.txt", LINES)
    links = write_lines(tmp_path / "links", LINKS)
    run = rolecast.transfer(*files, links=links, tokenized=True, output=tmp_path / "run", **TOKENS_ONLY)
    assert get_label_texts(next(iter(read_corpus(run.export_path))))["sell.01"] == "vend"
