"""The formats of annotation tools: brat, WebAnno TSV 3, and UIMA CAS XMI for INCEpTION."""

from itertools import pairwise

import pytest
from corpus_samples import describe_labels, read_labels, write_table
from lxml import etree
from msgspec import structs

from rolecast import convert
from rolecast.errors import InputError, RolecastError
from rolecast.formats import is_parallel, read_corpus, write_corpus
from rolecast.formats.text import build_raw_sentence
from rolecast.formats.xmi_segmentation import REBUILT_TEXT_LOSS
from rolecast.model import Argument, Coverage, Proposition, Sentence, Span

BRAT_TEXT = "Wow 🐝\n\nUdo picked plums and figs up to sell.\n"


def write_brat(directory, text, lines, get_offset=len):
    """Write a brat document. In ``lines``, ``<plums>`` stands for that text's offsets, measured by ``get_offset``."""

    def expand_line(line):
        prefix, *parts = line.replace(">", "").split("<")
        starts = [get_offset(text[: text.index(part)]) for part in parts]
        offsets = ";".join(f"{start} {start + len(part)}" for start, part in zip(starts, parts, strict=True))
        return f"{prefix}{offsets}\t{' '.join(parts)}" if parts else line

    (directory / "a.txt").write_bytes(text.encode())
    (directory / "a.ann").write_text("".join(expand_line(line) + "\n" for line in lines), "utf-8")
    return directory / "a.ann"


BRAT_EVENTS = [
    *("T1\tPerson <Udo>", "T2\tGathering <picked><up>", "T3\tFood <plums>", "T4\tFood <figs>", "T5\tSelling <sell>"),
    *("E1\tGathering:T2 Agent:T1 Theme:T3 Theme2:T4 Purpose:E2", "E2\tSelling:T5 ", "A1\tSpeculation E2"),
]
BRAT_LABELS = ["Gathering picked … up [Agent Udo] [Theme plums] [Theme figs] [Purpose sell]", "Selling sell"]


@pytest.mark.parametrize("text", [BRAT_TEXT, "\ufeff" + BRAT_TEXT.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    "get_offset",
    [len, lambda prefix: len(prefix.encode("utf-16-le")) // 2, lambda prefix: len(prefix.replace("\r", ""))],
)
def test_brat_events_are_read_under_any_offset_convention(tmp_path, text, get_offset):
    corpus = read_corpus(write_brat(tmp_path, text, BRAT_EVENTS, get_offset))
    assert describe_labels(corpus) == BRAT_LABELS
    assert (len(list(corpus)), corpus.unread_annotation) == (3, ["attributes"])


def test_brat_role_relations_are_propositions_and_lone_entities_are_spans(tmp_path):
    lines = ["T1\tArg <Udo>", "T2\tpick.01 <picked>", "T3\tArg <plums>"]
    relations = ["R1\tARG0 Arg1:T2 Arg2:T1\t", "R2\tA1 Arg1:T2 Arg2:T3", "R3\tOwner Arg1:T1 Arg2:T3"]
    corpus = read_corpus(write_brat(tmp_path, BRAT_TEXT, lines + relations))
    assert describe_labels(corpus) == ["pick.01 picked [ARG0 Udo] [A1 plums]"]
    assert corpus.unread_annotation == ["relation Owner"]
    assert read_labels(write_brat(tmp_path, BRAT_TEXT, lines[::2])) == ["None [Arg Udo] [Arg plums]"]


def test_a_brat_directory_is_one_corpus_whose_texts_are_inputs(tmp_path):
    write_brat(tmp_path, BRAT_TEXT, BRAT_EVENTS)
    (tmp_path / "annotation.conf").write_text("[entities]\nPerson\n")
    assert read_labels(tmp_path) == BRAT_LABELS
    with pytest.raises(InputError, match="its own input"):
        convert(tmp_path / "a.ann", tmp_path / "a.txt")
    with pytest.raises(RolecastError, match="brat is read, but not written"):
        convert(tmp_path / "a.ann", tmp_path / "b.ann")


def test_brat_errors_name_the_line_and_the_cause(tmp_path):
    for line, message in [("E3\tSelling:T9", ":9: T9 is not defined"), ("T6 Food", ":9: the line is not a brat")]:
        with pytest.raises(InputError, match=message):
            read_labels(write_brat(tmp_path, BRAT_TEXT, [*BRAT_EVENTS, line]))
    path = write_brat(tmp_path, BRAT_TEXT, BRAT_EVENTS)
    (tmp_path / "a.txt").write_text(BRAT_TEXT.replace("plums", "pears"), "utf-8")
    with pytest.raises(InputError, match=r":3: a\.txt does not have 'plums'"):
        read_labels(path)
    (tmp_path / "a.txt").unlink()
    with pytest.raises(InputError, match=r"its text, a\.txt, is missing"):
        read_labels(path)


WEBANNO = r"""
#FORMAT=WebAnno TSV 3.3
#T_SP=dkpro.POS|PosValue|coarseValue
#T_SP=dkpro.SemArg|
#T_SP=dkpro.SemPred|ROLE_dkpro.SemPred:arguments_dkpro.SemArgLink|dkpro.SemArg|category
#T_SP=webanno.custom.Mood|value
#T_RL=dkpro.Dependency|DependencyType|flavor|BT_dkpro.POS


#Sentence.id=s7
#Text=🐝 keepers gave up
#Text=beeswax.
1-1   0-2   🐝      NN  NOUN  *[1] _                       _                  _                           _   compound     basic          1-2
1-2   3-10  keepers NNS NOUN  *[1] _                       _                  _                           _   nsubj|nsubj  enhanced|basic 1-5|1-3
1-3   11-15 gave    VBD VERB  _    ARG0;ARG1[2]|Donor[3]   1-1[1];1-5.1|1-1[1] give\_up.08[2]|Giving[3]   sad root         basic          1-3
1-4   16-18 up      RP  ADP   _    ARG0;ARG1[2]            1-1[1];1-5.1       give\_up.08[2]              _   compound:prt basic          1-3
1-5   19-26 beeswax NN  NOUN  _    _                       _                  _                           _   obj          basic          1-3
1-5.1 23-26 wax     _   _     *    _                       _                  _                           _   _            _              _
1-6   26-27 .       .   PUNCT _    _                       _                  _                           _   punct        basic          1-3

#Text=Pity
2-1   28-32 Pity    _   _     _    *                       1-5.1              *                           _   _            _              _
"""  # noqa: E501


def test_webanno_tsv_is_read_with_stacked_annotations_and_subtokens(tmp_path):
    path = write_table(tmp_path / "a.tsv", WEBANNO)
    corpus = read_corpus(path)
    first, second = corpus
    assert describe_labels([first, second]) == [
        "give_up.08 gave up [ARG0 🐝 keepers] [ARG1 wax]",
        "Giving gave [Donor 🐝 keepers]",
        "None Pity [? ]",
    ]
    assert (first.id, first.text, first.heads) == ("s7", "🐝 keepers gave up\nbeeswax.", (1, 2, -1, 2, 2, 2))
    assert (first.tags[2], first.fine_tags[2], first.relations[1], second.heads) == ("VERB", "VBD", "nsubj", ())
    assert corpus.unread_annotation == ["layer Mood", "the parts of labels that lie outside their predicate's sentence"]
    assert (corpus.info.format, is_parallel(path)) == ("xmi", False)


def test_a_malformed_webanno_slot_is_located(tmp_path):
    with pytest.raises(InputError, match=":14: there are 2 roles, but 1 targets"):
        read_labels(write_table(tmp_path / "a.tsv", WEBANNO.replace("1-1[1];1-5.1|", "1-5.1|")))


def test_an_empty_line_inside_a_webanno_sentence_is_rejected(tmp_path):
    with pytest.raises(InputError, match=":15: word 1 is numbered '3'"):
        read_labels(write_table(tmp_path / "a.tsv", WEBANNO.replace("\n1-3 ", "\n\n1-3 ")))


def write_xmi(path, replacements=()):
    proposition = Proposition((Span(1, 2),), "hum.01", (Argument("ARG0", spans=(Span(0, 1),)),))
    write_corpus([Sentence.from_words("1", ["Bees", "hum"], propositions=(proposition,))], path)
    content = path.read_text("utf-8")
    for old, new in replacements:
        content = content.replace(old, new)
    path.write_text(content, "utf-8")
    return path


@pytest.mark.parametrize("reference", ["&#12;", "&#x1F;", "&#0001;"])
@pytest.mark.parametrize("chunk_bytes", [29, 1 << 18])
def test_xmi_in_xml_1_1_may_have_control_characters(tmp_path, monkeypatch, reference, chunk_bytes):
    monkeypatch.setattr("rolecast.utils.files._CHUNK_BYTES", chunk_bytes)
    replacements = [("Bees hum", f"Bees{reference}hum{reference * 30}"), ('version="1.0"', 'version="1.1"')]
    assert read_labels(write_xmi(tmp_path / "a.xmi", replacements), "xmi") == ["hum.01 hum [ARG0 Bees]"]
    with pytest.raises(InputError, match=r"a\.xmi:\d+: the XML cannot be parsed"):
        read_labels(write_xmi(tmp_path / "a.xmi", replacements[:1]), "xmi")


@pytest.mark.parametrize(("encoding", "option"), [("utf-16", "utf-8"), ("cp1252", "utf-8"), ("cp1252", "cp1252")])
def test_xmi_is_read_in_its_declared_or_given_encoding(tmp_path, encoding, option):
    declared = "UTF-8" if option == encoding else encoding
    content = write_xmi(tmp_path / "a.xmi", [("Bees", "Bées"), ("UTF-8", declared)]).read_text("utf-8")
    (tmp_path / "a.xmi").write_text(content, encoding)
    assert read_labels(tmp_path / "a.xmi", encoding=option) == ["hum.01 hum [ARG0 Bées]"]


def test_xmi_arguments_may_be_a_separate_array(tmp_path):
    array = '<cas:FSArray xmi:id="99" elements="6"/><cas:Sofa '
    path = write_xmi(tmp_path / "a.xmi", [('arguments="6"', 'arguments="99"'), ("<cas:Sofa ", array)])
    assert 'arguments="99"' in path.read_text("utf-8")
    assert read_labels(path) == ["hum.01 hum [ARG0 Bees]"]


def test_unread_xmi_layers_are_named(tmp_path, caplog):
    path = write_xmi(tmp_path / "a.xmi", [("SemPred", "Event"), ("SemArg", "Participant")])
    assert [sentence.coverage for sentence in read_corpus(path)] == [Coverage.NONE]
    assert caplog.messages == [f"No predicate was found. Not read from {path}: layer Participant; layer Event."]


def test_xmi_errors_have_a_line_number_and_no_entity_is_loaded(tmp_path):
    with pytest.raises(InputError, match=r":6: the Token does not lie within the text"):
        read_labels(write_xmi(tmp_path / "a.xmi", [('end="8" order', 'end="80" order')]))
    (tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]><xmi:XMI '
    with pytest.raises(InputError, match="external entity"):
        read_labels(write_xmi(tmp_path / "a.xmi", [("<xmi:XMI ", doctype), ("Bees", "&e;")]))


def test_written_xmi_passes_the_checks_of_inception(tmp_path):
    speaks = Proposition((Span(0, 1),), "speak.01", (Argument("ARG1", spans=(Span(2, 4),)),))
    fields = {"propositions": (speaks,), "coverage": Coverage.FULL}
    contraction = Sentence("1", "Parle du miel", ("Parle", "de", "le", "miel"), (0, 6, 6, 9), (5, 8, 8, 13), **fields)
    one_letter = Sentence("2", "Fala à mãe", ("Fala", "a", "a", "mãe"), (0, 5, 5, 7), (4, 6, 6, 10), **fields)
    padded_label = Argument("Time", spans=(Span(1, 2),), characters=(Span(5, 10),))
    padded = build_raw_sentence(
        "4", " Rain now \n", propositions=(Proposition((Span(0, 1),), "Rain", (padded_label,)),)
    )
    blank_word = Sentence.from_words("5", ["a", "\u200e", "b"])
    losses = write_corpus([contraction, one_letter, Sentence("3", ""), padded, blank_word], tmp_path / "a.xmi")

    root = etree.parse(tmp_path / "a.xmi").getroot()
    text = root.find("{*}Sofa").get("sofaString")
    for type_name in ("Sentence", "Token", "SemPred", "SemArg"):
        spans = [(int(element.get("begin")), int(element.get("end"))) for element in root.iter(f"{{*}}{type_name}")]
        assert all(start < end and text[start:end] == text[start:end].strip(" \n\u200e") for start, end in spans)
        assert all(left[1] <= right[0] for left, right in pairwise(spans))
    restored = list(read_corpus(tmp_path / "a.xmi"))
    assert restored[0] == contraction
    assert (restored[1].text, restored[1].propositions) == ("Fala a a mãe", one_letter.propositions)
    assert structs.astuple(restored[2])[:3] == ("3", "", ())
    assert describe_labels(restored[3:]) == ["Rain Rain [Time now]"]
    assert (restored[4].words, losses[REBUILT_TEXT_LOSS]) == (blank_word.words, 2)
