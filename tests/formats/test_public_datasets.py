"""The public data sets are read with the expected counts, and third-party readers accept Rolecast's output."""

import re
import shutil
import tarfile
from itertools import groupby, islice

import conllu
import pytest
from cassis import load_cas_from_xmi, load_dkpro_core_typesystem
from lxml import etree
from nltk.corpus.reader import FramenetCorpusReader

from rolecast import convert
from rolecast.errors import InputError
from rolecast.formats import check_links, get_file_extension, read_corpus, read_links, read_parallel, write_corpus
from rolecast.formats.text import build_raw_sentence
from rolecast.model import Argument, CorpusInfo, Coverage, Proposition, Provenance, Sentence, Span
from rolecast.utils.files import read_lines

CORPORA = [
    ("french-gold/dev.conll09", "conll09", 500, 1025, 2803),
    ("ewt/dev.conllu.gz", "conllu", 2002, 4977, 9662),
    ("ewt/dev.gold_conll.gz", "conll12", 1974, 4977, 9496),
    ("ewt/train.conllu.gz", "conllu", 12542, 40482, 82298),
    ("ewt/train.gold_conll.gz", "conll12", 12542, 40482, 80699),
    ("pud/en.conllu.gz", "conllu", 1000, 0, 0),
    ("pud/fr.conllu.gz", "conllu", 1000, 0, 0),
    ("pud/de.conllu.gz", "conllu", 1000, 0, 0),
    ("spans/europarl-ner.de.bio", "bio", 799, 0, 693),
    ("spans/europarl-ner.en.bio", "bio", 799, 0, 702),
    ("spans/opinions.en.bio", "bio", 676, 0, 612),
    ("spans/opinions.fr.bio", "bio", 676, 0, 605),
    ("ted/en.xml", "framenet", 251, 1130, 2092),
    ("ted/pt.xml", "framenet", 266, 1676, 4111),
    ("formats/dkpro-sempred.xmi", "xmi", 4, 6, 16),
    ("formats/salsa-complex-frame.xml", "salsa", 1, 7, 11),
    ("formats/salsa-discontinuous.xml", "salsa", 1, 6, 6),
    ("formats/salsa-semeval2010.xml", "salsa", 1, 10, 19),
    ("formats/up1-french.conllu.gz", "conllu", 1596, 3043, 4138),
    ("formats/up2-french-words.conllu.gz", "conllu", 412, 0, 0),
    ("formats/up2-french.conllup", "conllup", 412, 646, 1438),
    ("formats/up2-vietnamese-gold.conllup", "conllup", 378, 767, 1773),
    ("ted/pt.txt", "text", 251, 0, 0),
    ("french-gold/dev.en.txt", "text", 500, 0, 0),
    ("romanian/news.en.txt", "text", 1997, 0, 0),
    ("romanian/news.ro.txt", "text", 1997, 0, 0),
    ("romanian/sts.en.txt.gz", "text", 17256, 0, 0),
    ("romanian/sts.ro.txt.gz", "text", 17256, 0, 0),
    ("hansards/naacl-trial/trial.e", "text", 37, 0, 0),
    ("hansards/naacl-trial/trial.f", "text", 37, 0, 0),
]


def count_labels(sentences):
    propositions = [proposition for sentence in sentences for proposition in sentence.propositions]
    predicate_count = sum(bool(proposition.predicate) for proposition in propositions)
    return len(sentences), predicate_count, sum(len(proposition.arguments) for proposition in propositions)


def write_and_read_corpus(sentences, path, format=None, **options):
    losses = write_corpus(sentences, path, format, **options)
    return list(read_corpus(path, format)), losses


@pytest.fixture(scope="module")
def framenet(data, tmp_path_factory):
    directory = tmp_path_factory.mktemp("framenet")
    with tarfile.open(data / "framenet/framenet-1.7.tar.gz") as archive:
        unused_frames = re.compile(r"/frame/(?!Arriving\.|Motion\.)")
        archive.extractall(
            directory, (member for member in archive if not unused_frames.search(member.name)), filter="data"
        )
    return next(directory.rglob("fulltextIndex.xml")).parent


@pytest.mark.parametrize(("name", "format", "sentence_count", "predicate_count", "argument_count"), CORPORA)
def test_corpus_reads_and_round_trips(data, tmp_path, name, format, sentence_count, predicate_count, argument_count):
    corpus = read_corpus(data / name, skip_damaged="vietnamese" in name)
    sentences = list(corpus)
    assert (corpus.format, *count_labels(sentences)) == (format, sentence_count, predicate_count, argument_count)
    assert write_and_read_corpus(sentences, tmp_path / "a.jsonl", info=corpus.info) == (sentences, {})
    assert read_corpus(tmp_path / "a.jsonl").info == corpus.info
    # The TED files gain the ids and layers that the schema requires.
    if sentence_count < 10_000 and not name.startswith("ted/"):
        assert (
            write_and_read_corpus(sentences, tmp_path / f"b{get_file_extension(format)}", info=corpus.info)[0]
            == sentences
        )


def test_malformed_lines_are_reported_and_skipped_on_request(data):
    path = data / "formats/up2-vietnamese-gold.conllup"
    with pytest.raises(InputError, match=r"conllup:814: .*--skip-damaged"):
        list(read_corpus(path))
    corpus = read_corpus(path, skip_damaged=True)
    assert sum(not sentence.words for sentence in corpus) == 2
    assert [error.line for error in corpus.skipped_errors] == [814, 1892]


def test_stand_off_labels_join_their_words(data, tmp_path):
    standoff_path = shutil.copy(data / "formats/up2-french.conllup", tmp_path)
    words = data / "formats/up2-french-words.conllu.gz"
    assert read_corpus(standoff_path).info.attributes["words"] == "missing"
    assert [sentence.words for sentence in read_corpus(standoff_path, words=words)] == [
        sentence.words for sentence in read_corpus(words)
    ]
    with pytest.raises(InputError, match="is not in"):
        list(read_corpus(standoff_path, words=data / "pud/fr.conllu.gz"))


def test_all_of_framenet_full_text_round_trips(framenet, tmp_path):
    sentences = list(read_corpus(framenet))
    assert count_labels(sentences) == (10147, 28941, 57185)
    assert sum(sentence.coverage == Coverage.NONE for sentence in sentences) == 5040
    propositions = [proposition for sentence in sentences for proposition in sentence.propositions]
    assert sum(not proposition.arguments_annotated for proposition in propositions) == 770
    assert write_and_read_corpus(sentences, tmp_path / "all.jsonl") == (sentences, {})
    documents = groupby(sentences, lambda sentence: sentence.document)
    sample = [sentence for _, document in documents for sentence in islice(document, 5)]
    assert write_and_read_corpus(sample, tmp_path / "sample.xml") == (sample, {})
    etree.XMLSchema(file=str(framenet / "schema/fullText.xsd")).assertValid(etree.parse(tmp_path / "sample.xml"))


def test_lexical_unit_sentences_are_partly_annotated(framenet, tmp_path):
    sentences = list(read_corpus(framenet / "lu"))
    assert count_labels(sentences) == (2124, 2133, 4653)
    assert {sentence.coverage for sentence in sentences if sentence.propositions} == {Coverage.PARTIAL}
    assert write_and_read_corpus(sentences, tmp_path / "units.jsonl") == (sentences, {})
    restored_sentences, _ = write_and_read_corpus(sentences[::10], tmp_path / "units.xml")
    expected = [(sentence.coverage, sentence.propositions) for sentence in sentences[::10]]
    assert [(sentence.coverage, sentence.propositions) for sentence in restored_sentences] == expected


def build_projected_sentences():
    provenance = Provenance("direct", 0.9)
    arguments = (
        Argument("Theme", spans=(Span(0, 1),), provenance=provenance),
        Argument("Goal", head=3, provenance=provenance),
        Argument("Place", spans=(Span(2, 4),), provenance=provenance),
        Argument("Source", provenance=provenance),
    )
    arriving = Proposition((Span(1, 2),), "Arriving", arguments, provenance=provenance, attributes={"frameID": "48"})
    motion = Proposition((Span(1, 2),), "Motion", provenance=provenance)
    return [
        build_raw_sentence("a b", "Ana ajunge în 𝒪radea.", propositions=(arriving, motion), coverage=Coverage.PARTIAL),
        Sentence("2", "", document="x/../y"),
        Sentence.from_line("3", "Plouă <tare> & des", coverage=Coverage.FULL),
    ]


def open_nltk_reader(directory, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(directory)])
    return FramenetCorpusReader(str(directory), [])


@pytest.mark.parametrize("use_release_frames", [False, True])
def test_framenet_validates_and_nltk_opens_it(data, framenet, tmp_path, monkeypatch, use_release_frames):
    directory = tmp_path / "out"
    write_corpus(build_projected_sentences(), tmp_path / "a.jsonl")
    convert(tmp_path / "a.jsonl", f"{directory}/", to="framenet", frame_index=framenet if use_release_frames else None)
    write_corpus(read_corpus(data / "ted/pt.xml"), tmp_path / "ted.xml")
    for file in (*directory.glob("fulltext/*"), tmp_path / "ted.xml"):
        etree.XMLSchema(file=str(framenet / "schema/fullText.xsd")).assertValid(etree.parse(file))
    etree.XMLSchema(file=str(framenet / "schema/fulltextIndex.xsd")).assertValid(
        etree.parse(directory / "fulltextIndex.xml")
    )
    if use_release_frames:
        for name in ("frame/Arriving.xml", "frame/Motion.xml", "frameIndex.xml", "semTypes.xml", "luIndex.xml"):
            shutil.copy(framenet / name, directory / name)
    sentences = [
        sentence for document in open_nltk_reader(directory, monkeypatch).docs() for sentence in document.sentence
    ]
    assert len(sentences) == 3
    arriving = sentences[0].annotationSet[1]
    assert (arriving.frame.name, arriving.Target) == ("Arriving", [(4, 10)])
    assert arriving.FE == ([(0, 3, "Theme"), (14, 20, "Goal")], {"Source": "CNI"})
    assert arriving.FE2[0] == [(11, 20, "Place")]


def test_nltk_reads_a_translations_tags_under_a_distinct_corpus_name(tmp_path, monkeypatch):
    words, tags = ("dar", "lhe", "o", "!"), ("VERB", "PRON", "PRON", "PUNCT")
    translation = Sentence("1", "dar-lho!", words, (0, 0, 0, 7), (7, 7, 7, 8), tags=tags, document="ANC__letters")
    write_corpus([translation], f"{tmp_path}/out/", "framenet", info=CorpusInfo("pt"))
    [document] = open_nltk_reader(tmp_path / "out", monkeypatch).docs()
    assert document.filename == "ANC-pt__letters.xml"
    assert document.sentence[0].POS == [(0, 7, "VERB+PRON+PRON"), (7, 8, "PUNCT")]
    assert [sentence.tags for sentence in read_corpus(tmp_path / "out")] == [tags]


def test_cassis_opens_xmi(tmp_path):
    write_corpus(build_projected_sentences(), tmp_path / "a.xmi")
    cas = load_cas_from_xmi(tmp_path / "a.xmi", load_dkpro_core_typesystem())
    predicates = cas.select("de.tudarmstadt.ukp.dkpro.core.api.semantics.type.SemPred")
    arriving = next(predicate for predicate in predicates if predicate.category == "Arriving")
    text_by_role = {link.role: link.target and link.target.get_covered_text() for link in arriving.arguments.elements}
    assert text_by_role == {"Theme": "Ana", "Goal": "𝒪radea", "Place": "în 𝒪radea", "Source": None}
    assert cas.select("de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Token")[-1].get_covered_text() == "des"


@pytest.mark.parametrize("name", ["formats/up1-french.conllu.gz", "pud/de.conllu.gz", "formats/dkpro-sempred.xmi"])
def test_conllu_library_opens_conllu(data, tmp_path, name):
    corpus = read_corpus(data / name)
    sentences = [*list(corpus)[:300], build_projected_sentences()[0]]
    write_corpus(sentences, tmp_path / "a.conllu", info=corpus.info)
    token_lists = conllu.parse((tmp_path / "a.conllu").read_text(encoding="utf-8"))
    words = [tuple(token["form"] for token in tokens if isinstance(token["id"], int)) for tokens in token_lists]
    assert words == [sentence.words for sentence in sentences]


@pytest.mark.parametrize(
    ("name", "pair_count", "link_count"),
    [
        ("formats/en-sv.A3.final", 10, 107),
        ("hansards/naacl-trial/trial.wa", 37, 1784),
        ("hansards/first-447.gold", 447, 17438),
        ("romanian/wpt03.gold", 248, 6198),
    ],
)
def test_link_files_have_the_expected_counts(data, name, pair_count, link_count):
    links = list(read_links(data / name, one_based=True))
    assert (len(links), sum(map(len, links))) == (pair_count, link_count)


def test_gold_links_are_in_range_only_when_read_as_one_based(data):
    lengths = [
        (len(source.split()), len(target.split()))
        for source, target in read_parallel(data / "romanian/wpt03.ro-en.txt")
    ]
    path = data / "romanian/wpt03.gold"
    check_links(path, read_links(path, one_based=True), lengths)
    with pytest.raises(InputError, match="count from 1"):
        check_links(path, read_links(path), lengths)
    with pytest.raises(InputError, match="reversed"):
        check_links(path, read_links(path, one_based=True), [pair_lengths[::-1] for pair_lengths in lengths])


def test_parallel_files_have_the_expected_counts(data):
    assert len(list(read_parallel(data / "formats/memory-1.tmx", "en", "zh"))) == 51
    assert len(list(read_parallel(data / "formats/memory-2.tmx"))) == 113
    for path in data.glob("xl-wa/*.tsv"):
        lengths = [(len(source.split()), len(target.split())) for source, target in read_parallel(path)]
        assert len(lengths) == len(path.read_bytes().splitlines())
        check_links(path, read_links(path), lengths)
    for name, line_count in (("hansards", 200_120), ("europarl", 276_000)):
        assert [sum(1 for _ in read_lines(data / name / f"{side}.txt.gz")) for side in ("en", "fr")] == [line_count] * 2
