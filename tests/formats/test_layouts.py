"""The column layouts of published corpora and tools."""

import re

import pytest
from corpus_samples import describe_labels, read_labels, write_table

from rolecast import convert, evaluate
from rolecast.errors import InputError
from rolecast.formats import read_corpus, write_corpus
from rolecast.model import Argument, CorpusInfo, Coverage, Multiword, Proposition, Sentence, Span
from rolecast.model.limits import MAX_WORD_COUNT

CONLL_2008 = """
1 Ilse       ilse       NNP NNP Ilse  ilse NNP  2 SBJ  _       A0 _
2 bakes      bake       VBZ VBZ bakes bake VBZ  0 ROOT bake.01 _  _
3 oven-dried oven-dried JJ  JJ  oven  oven NN   5 HMOD _       _  AM-LOC
4 _          _          _   _   -     -    HYPH 3 HYPH _       _  _
5 _          _          _   _   dried dry  VBN  6 NMOD dry.02  _  _
6 figs       fig        NNS NNS figs  fig  NNS  2 OBJ  _       A1 A1
"""
OPEN_SESAME = """
1 Ilse  _ Ilse  np  NNP 7 _ _ _ _ _ _         _             S-Agent
2 gave  _ give  VVD VBD 7 _ _ _ _ _ give_up.v Activity_stop O
3 up    _ up    rp  RP  7 _ _ _ _ _ give_up.v Activity_stop O
4 night _ night nn  NN  7 _ _ _ _ _ _         _             B-Activity
5 work  _ work  nn  NN  7 _ _ _ _ _ _         _             I-Activity

1 Ilse  _ Ilse  np  NNP 7 _ _ _ _ _ _         _             S-Agent
2 gave  _ give  VVD VBD 7 _ _ _ _ _ _         _             O
3 up    _ up    rp  RP  7 _ _ _ _ _ _         _             O
4 night _ night nn  NN  7 _ _ _ _ _ _         _             S-Time
5 work  _ work  nn  NN  7 _ _ _ _ _ work.n    Work          O

1 Rain  _ rain  nn  NN  8 _ _ _ _ _ rain.n    Precipitation O
"""
DKPRO = """
#begin document (field notes.txt); part 000
field notes.txt 0 0 Ilse  NNP - Ilse -        - - (PER) (A0)   (A0)   -
field notes.txt 0 1 went  VBD - go   go.02    - - *     (V*)   *      -
field notes.txt 0 2 to    TO  - to   -        - - *     (A4*   *      -
field notes.txt 0 3 vote  VB  - vote Choosing - - *     *)     (V*)   -

#end document
"""
FINNISH = """
1 Kissa   kissa NOUN N   _ 2 nsubj  2:PBArg_0|3:PBArg_0|3:nsubj _
2 alkoi   alkaa VERB V   _ 0 root   _                           PBSENSE=alkaa.1
3 syödä   syödä VERB V   _ 2 xcomp  2:PBArg_1                   PBSENSE=syödä.1|SpaceAfter=No
4 heti    heti  ADV  Adv _ 2 advmod 2:PBArgM_tmp                _

1 Hyvä    hyvä  ADJ  A   _ 0 root   _                           _
"""
BAKES = ["bakes bakes [A0 Ilse] [A1 rye bread]"]
SAMPLES = {
    "conll-2008": (CONLL_2008, ["bake.01 bakes [A0 Ilse] [A1 figs]", "dry.02 dried [AM-LOC oven] [A1 figs]"]),
    "conll-2008 from DKPro Core": (
        "1 Ilse ilse NNP _ _ _ _ 2 SBJ _ A0\n2 bakes bake VBZ _ _ _ _ 0 ROOT bake.01 _",
        ["bake.01 bakes [A0 Ilse]"],
    ),
    "open-sesame": (
        OPEN_SESAME,
        [
            "Activity_stop gave up [Agent Ilse] [Activity night work]",
            "Work work [Agent Ilse] [Time night]",
            "Precipitation Rain",
        ],
    ),
    "propbank-br 1.0": (
        """1 A    o     ART   F|S (S* (FCL* (FCL(NP* -     (A0*
           2 gata gata  N     F|S *   *     *)       -     *)
           3 miou miar  V-FIN PS  *)  *)    (VP*))   miar  (V*)""",
        ["miar miou [A0 A gata]"],
    ),
    "propbank-br 1.1": (
        """1 A    o     ART   F|S - - (FCL(NP* -  -     (A0*
           2 gata gata  N     F|S - - *)       -  -     *)
           3 miou miar  V-FIN PS  - - (VP*))   01 miar  (V*)""",
        ["miar.01 miou [A0 A gata]"],
    ),
    "propbank-br dependencies": (
        """1 A    o     art   F|S 2 >N   - -    -
           2 gata gata  n     F|S 3 SUBJ - -    A0
           3 miou miar  v-fin PS  0 STA  Y miar -""",
        ["miar miou [A0 gata]"],
    ),
    "senna": (
        "Ilse - S-A0 S-A0\nhopes hopes S-V O\nto - B-A1 O\nwin win E-A1 S-V\n\nYes -\n! -",
        ["hopes hopes [A0 Ilse] [A1 to win]", "win win [A0 Ilse]"],
    ),
    "senna with every column": (
        """Ilse  NNP S-NP S-PER -     S-A0 (S1(S(NP*)
           bakes VBZ S-VP O     bakes S-V  (VP*
           rye   NN  B-NP O     -     B-A1 (NP*
           bread NN  E-NP O     -     E-A1 *))))""",
        BAKES,
    ),
    "senna with brackets": (
        "Ilse - (A0*) (S1(S(NP*)\nbakes bakes (V*) (VP*\nrye - (A1* (NP*\nbread - *) *))))",
        BAKES,
    ),
    "conll-2005": (
        "Ilse NNP (NP*) - - (A0*)\nbakes VBZ (VP*) 01 bake (V*)\nrye NN (NP*) - - (A1*)",
        ["bake.01 bakes [A0 Ilse] [A1 rye]"],
    ),
    "numbered conll-2005": ("1 Ilse - (A0*)\n2 bakes bakes (V*)\n3 rye - (A1*\n4 bread - *)", BAKES),
    "conll-2012 from DKPro Core": (DKPRO, ["go.02 went [A0 Ilse] [A4 to vote]", "Choosing vote [A0 Ilse]"]),
    "conll-2012 from WebAnno": (
        """a 0 0 Udo    - - - -       - - * (ARG0*) (null*) -
           a 0 1 singt  - - - null    - - * (V*)    (V*)    -
           a 0 2 tanzt  - - - tanz.01 - - * (V*)    (V*)    -""",
        ["None singt [ARG0 Udo]", "tanz.01 tanzt [? Udo]"],
    ),
    "finnish propbank": (
        FINNISH,
        ["alkaa.1 alkoi [ARG0 Kissa] [ARG1 syödä] [ARGM-TMP heti]", "syödä.1 syödä [ARG0 Kissa]"],
    ),
    "up 2.0 with a parser's namespace": (
        """# global.columns = SPACY:ID SPACY:FORM SPACY:HEAD SPACY:DEPREL GOLD:PRED GOLD:ARGHEADS
           1 Kot 2 nsubj _        _
           2 śpi 0 root  sleep.01 A0:1""",
        ["sleep.01 śpi [A0 Kot]"],
    ),
}


@pytest.mark.parametrize("separator", ["\t", "   "])
@pytest.mark.parametrize("name", SAMPLES)
def test_layout_is_detected_read_and_exported(tmp_path, name, separator):
    content, expected = SAMPLES[name]
    path = write_table(tmp_path / "a.txt", content.replace("field notes", "field\0notes"))
    path.write_text(path.read_text("utf-8").replace("\t", separator).replace("\0", " "), "utf-8")
    corpus = read_corpus(path)
    assert describe_labels(corpus) == expected
    write_corpus(corpus, tmp_path / "export", corpus.info.format, info=corpus.info)  # As a run does.
    assert read_labels(tmp_path / "export") == expected


@pytest.mark.parametrize("name", ["conll-2008", "open-sesame"])
def test_a_relative_of_conll09_is_read_under_that_name(tmp_path, name):
    content, expected = SAMPLES[name]
    assert read_labels(write_table(tmp_path / "a.conll", content), "conll09") == expected


def test_open_sesame_blocks_of_one_sentence_are_merged(tmp_path):
    corpus = read_corpus(write_table(tmp_path / "a.conll", OPEN_SESAME))
    assert [len(sentence.propositions) for sentence in corpus] == [2, 1]
    assert (corpus.info.inventory, next(iter(corpus)).propositions[0].lexical_unit) == ("framenet", "give_up.v")


def test_finnish_labels_leave_the_other_entries_of_their_columns(tmp_path):
    first, second = read_corpus(write_table(tmp_path / "a.conllu", FINNISH))
    assert first.columns == {"DEPS": ("3:nsubj", "_", "_", "_"), "MISC": ("_", "_", "SpaceAfter=No", "_")}
    assert second.coverage == Coverage.FULL


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", SAMPLES["senna with every column"][0], "column 2; column 3; column 4."),
        ("a.bio", "Ilse B-NP B-PER\nbakes B-VP O", "a.bio: column 2."),
        ("a.conllu", "1 Ilse _ _ _ _ 2 nsubj 2:Arg0 _\n2 bakes _ _ _ _ 0 root _ _", "the labels in column DEPS"),
        ("a.conllup", "# global.columns = ID FORM SEM:ROLE\n1 Ilse Agent", "No predicate was found.*column SEM:ROLE"),
    ],
)
def test_unread_columns_are_named_once(tmp_path, caplog, name, content, message):
    corpus = read_corpus(write_table(tmp_path / name, content))
    assert list(corpus) == list(corpus)
    assert [bool(re.search(message, logged)) for logged in caplog.messages] == [True]


def test_role_columns_in_an_unknown_layout_are_rejected(tmp_path):
    content = "doc 0 0 Ilse 2 nsubj - (A0*)\ndoc 0 1 bakes 0 root bake (V*)\ndoc 0 2 rye 2 obj - (A1*)"
    for name in ("a.txt", "a.conll", "a.conll05"):
        with pytest.raises(InputError, match=r"no supported (layout|format)|no layout"):
            list(read_corpus(write_table(tmp_path / name, content)))


@pytest.mark.parametrize("name", ["conll-2008", "propbank-br 1.0", "senna", "conll-2005"])
@pytest.mark.parametrize("separator", [",", ";"])
def test_columns_saved_by_a_spreadsheet_are_not_read_as_sentences(tmp_path, name, separator):
    path = write_table(tmp_path / "a.txt", SAMPLES[name][0])
    path.write_text(path.read_text("utf-8").replace("\t", separator), "utf-8")
    with pytest.raises(InputError, match="a word per row, but in no supported layout"):
        read_corpus(path)


def test_comma_separated_tags_are_not_read_as_words(tmp_path):
    with pytest.raises(InputError, match="a comma or a semicolon separates"):
        read_labels(write_table(tmp_path / "a.bio", "Ilse,B-PER\nbakes,O"))


@pytest.mark.parametrize(
    "content", ["See annex (V) here.\nIt is on page 2.", "* one item\n* two items", "- Hi - he said.\n- No - I said."]
)
def test_sentences_with_brackets_and_dashes_are_text(tmp_path, content):
    (tmp_path / "a.txt").write_text(content)
    assert read_corpus(tmp_path / "a.txt").format == "text"


@pytest.mark.parametrize("format", ["conllu", "conll09", "conll12", "bio", "salsa", "xmi"])
def test_the_word_limit_is_exact(tmp_path, format):
    write_corpus([Sentence.from_words("1", ["a"] * MAX_WORD_COUNT)], tmp_path / "a", format)
    assert [len(sentence.words) for sentence in read_corpus(tmp_path / "a", format)] == [MAX_WORD_COUNT]
    write_corpus([Sentence.from_words("1", ["a"] * (MAX_WORD_COUNT + 1))], tmp_path / "a", format)
    with pytest.raises(InputError, match=f"more than {MAX_WORD_COUNT:,} words"):
        list(read_corpus(tmp_path / "a", format))


@pytest.mark.parametrize(
    ("heads", "relation", "expected"),
    [("012", "_", ()), ("000", "_", ()), ("230", "_", ()), ("012", "dep", (-1, 0, 1)), ("202", "_", (1, -1, 1))],
)
def test_placeholder_heads_are_not_a_tree(tmp_path, heads, relation, expected):
    for name, row in (("a.conllu", "{} w _ _ _ _ {} {} _ _"), ("a.conll09", "{} w _ _ _ _ _ _ {} _ {} _ _ _")):
        content = "\n".join(row.format(word_id, head, relation) for word_id, head in enumerate(heads, 1))
        (sentence,) = read_corpus(write_table(tmp_path / name, content))
        assert (sentence.heads, "HEAD" in sentence.columns) == (expected, False)


def build_sentence(sense, role="ARG0"):
    proposition = Proposition((Span(1, 2),), sense, (Argument(role, 0, (Span(0, 1),)),))
    return Sentence.from_words("s1", ["Ilse", "left", "."], propositions=(proposition,), coverage=Coverage.FULL)


@pytest.mark.parametrize(
    ("extension", "blank"), [("conllu", "_"), ("conllup", "_"), ("conll09", "_"), ("gold_conll", "-"), ("conll05", "-")]
)
def test_a_label_that_is_a_blank_cell_is_written_as_unknown(tmp_path, extension, blank):
    losses = write_corpus([build_sentence(blank, "_")], tmp_path / f"a.{extension}")
    assert read_labels(tmp_path / f"a.{extension}") == ["None left [? Ilse]"]
    assert losses["characters that the format forbids (replaced)"] == 2


@pytest.mark.parametrize(("sense", "target"), [("leave.11", "leave"), ("leave_off.03", "leave"), ("Exit", "Exit")])
def test_a_props_target_is_a_bare_lemma(tmp_path, sense, target):
    write_corpus([build_sentence(sense)], tmp_path / "a.props")
    assert (tmp_path / "a.props").read_text() == f"-\t(ARG0*)\n{target}\t(V*)\n-\t*\n\n"


def test_props_files_are_scored_by_position_and_not_with_a_sibling_file(tmp_path):
    write_corpus([build_sentence("leave.11"), Sentence("2", ""), build_sentence("leave.11")], tmp_path / "g.props")
    system = [build_sentence("leave.11"), Sentence("2", ""), build_sentence("leave.11", "ARG1")]
    write_corpus(system, tmp_path / "s.props")
    write_corpus(system, tmp_path / "system.jsonl")
    write_corpus([Sentence.from_words("1", ["Unrelated"])], tmp_path / "g.conllu")
    for name in ("s.props", "system.jsonl"):
        assert evaluate(tmp_path / "g.props", tmp_path / name).scores["spans_labelled"].f1 == 50
    with pytest.raises(InputError, match="sentence 1 has 3 words, but 1 in"):
        evaluate(tmp_path / "g.conllu", tmp_path / "s.props")
    convert(tmp_path / "g.props", tmp_path / "joined.jsonl", words=tmp_path / "system.jsonl")
    assert read_labels(tmp_path / "joined.jsonl") == ["leave left [ARG0 Ilse]"] * 2


def test_written_conllu_follows_the_rules_of_the_ud_validator(tmp_path):
    words, multiwords = ("de", "el", "."), (Multiword(Span(0, 2), "del", "SpaceAfter=No"),)
    sentences = [Sentence("a b", " del. ", words, (1, 1, 4), (4, 4, 5), multiwords=multiwords), Sentence("2", "")]
    write_corpus(sentences, tmp_path / "a.conllu", info=CorpusInfo())
    expected = """
        # sent_id = a_b
        # text = del.
        1-2 del     _ _ _ _ _ _    _ SpaceAfter=No
        1   de      _ _ _ _ _ _    _ _
        2   el      _ _ _ _ _ _    _ _
        3   .       _ _ _ _ _ _    _ _

        # sent_id = 2
        # text = -EMPTY-
        1   -EMPTY- _ X _ _ 0 root _ _
    """
    assert (tmp_path / "a.conllu").read_text() == write_table(tmp_path / "expected", expected).read_text()
    assert [sentence.text for sentence in read_corpus(tmp_path / "a.conllu")] == ["del.", ""]
