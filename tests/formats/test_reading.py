"""The readers on small files: whitespace and encoding variants, malformed input and size limits."""

from unicodedata import normalize

import pytest

from rolecast.errors import InputError
from rolecast.formats import check_links, is_parallel, read_corpus, read_links, read_parallel, write_corpus, write_links
from rolecast.formats.links import append_probabilities, format_link, format_link_line
from rolecast.model import Argument, Coverage, Link, Span

CONLLU = """# sent_id = s1
# text = Ana renunță la joc.
1\tAna\tAna\tPROPN\t_\t_\t2\tnsubj\t_\t_\t_\tARG0
2\trenunță\trenunța\tVERB\t_\t_\t0\troot\t_\t_\tgive_up.01\tV
3\tla\tla\tADP\t_\t_\t4\tcase\t_\t_\t_\tC-V
4\tjoc\tjoc\tNOUN\t_\t_\t2\tobl\t_\tSpaceAfter=No\t_\tARG1
5\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_\t_\t_

# sent_id = s1
# text = Da
1\tDa\tda\tINTJ\t_\t_\t0\troot\t_\t_\t_

"""
FORMATTING_VARIANTS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "extra empty lines": lambda text: "\n" + text.replace("\n\n", "\n\n \n\n"),
    "spaces for tabs": lambda text: text.replace("\t", "   "),
}


@pytest.fixture
def file_factory(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write_file


@pytest.mark.parametrize("variant", FORMATTING_VARIANTS)
@pytest.mark.parametrize(
    "format", ["conllu", "conllup", "conll09", "conll12", "bio", "jsonl", "framenet", "salsa", "xmi"]
)
def test_formatting_variants_are_detected_and_read_identically(file_factory, tmp_path, format, variant):
    write_corpus(read_corpus(file_factory("a.conllu", CONLLU)), tmp_path / "canonical", format)
    corpus = read_corpus(
        file_factory("variant", FORMATTING_VARIANTS[variant]((tmp_path / "canonical").read_text(encoding="utf-8")))
    )
    assert corpus.format == format
    assert list(corpus) == list(read_corpus(tmp_path / "canonical"))


def test_conllu_fields_are_parsed(file_factory):
    first, second = read_corpus(file_factory("a.conllu", CONLLU))
    (proposition,) = first.propositions
    assert (first.id, second.id, second.coverage) == ("s1", "s1~2", Coverage.FULL)
    assert (proposition.predicate, first.heads, first.starts) == ((Span(1, 3),), (1, -1, 3, 1, 1), (0, 4, 12, 15, 18))
    assert proposition.arguments == (Argument("ARG0", 0), Argument("ARG1", 3))


def test_a_dependency_cycle_yields_no_tree_but_is_written_back(file_factory, tmp_path):
    cyclic_conllu = CONLLU.replace("\t0\troot\t_\t_\tgive", "\t1\troot\t_\t_\tgive")
    corpus = read_corpus(file_factory("a.conllu", cyclic_conllu))
    assert next(iter(corpus)).heads == ()
    write_corpus(corpus, tmp_path / "b.conllu", info=corpus.info)
    assert (tmp_path / "b.conllu").read_text(encoding="utf-8") == cyclic_conllu.replace(
        "s1\n# text = Da", "s1~2\n# text = Da"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t4\tcase", "\t9\tcase", ":5: the head is '9', but the sentence has 5 words"),
        ("3\tla\tla", "3\tla", ":5: the line has 11 columns, and others have 12"),
        ("4\tjoc", "7\tjoc", ":6: word 4 is numbered '7'"),
        ("\t_\tARG0", "\tx.01\tARG0", ":3: the sentence has 2 predicates, but 1 columns"),
    ],
)
def test_errors_report_the_line_number(file_factory, old, new, message):
    path = file_factory("a.conllu", CONLLU.replace(old, new))
    with pytest.raises(InputError, match=message):
        list(read_corpus(path))
    assert [sentence.words for sentence in read_corpus(path, skip_damaged=True)] == [(), ("Da",)]


def test_text_keeps_empty_lines_and_splits_only_at_spaces_and_tabs(file_factory):
    path = file_factory("a.txt", "a\xa0b  c\td\u2028e\n\nहिन्दी, da\n")
    assert [sentence.words for sentence in read_corpus(path, tokenized=True)] == [
        ("a\xa0b", "c", "d\u2028e"),
        (),
        ("हिन्दी,", "da"),
    ]
    assert list(read_corpus(path))[2].words == ("हिन्दी", ",", "da")


def test_word_lists_equal_the_sentences_words(file_factory):
    corpus = read_corpus(file_factory("a.txt", "a b\n\n a\xa0b  c\td \n<s snum=7> e </s>\n"), tokenized=True)
    assert [*map(tuple, corpus.read_word_lists())] == [sentence.words for sentence in corpus]
    assert list(corpus.read_word_lists())[2:] == [["a\xa0b", "c", "d"], ["e"]]


def test_links_may_have_probabilities(file_factory):
    assert list(read_links(file_factory("a", "3-4:0.98 0p1:1\n"))) == [(Link(0, 1, 1, False), Link(3, 4, 0.98))]


@pytest.mark.parametrize("format", ["framenet", "xmi"])
def test_accents_decomposed_after_annotation_are_detected(file_factory, tmp_path, format):
    write_corpus(read_corpus(file_factory("a.conllu", CONLLU)), tmp_path / "canonical", format)
    with pytest.raises(InputError, match="decomposed"):
        list(
            read_corpus(file_factory("shifted", normalize("NFD", (tmp_path / "canonical").read_text(encoding="utf-8"))))
        )
    write_corpus(read_corpus(file_factory("b.conllu", normalize("NFD", CONLLU))), tmp_path / "consistent", format)
    assert next(iter(read_corpus(tmp_path / "consistent"))).words[3] == "joc"


def test_conll_2005_props_join_segments_and_standoff_words(file_factory):
    props = file_factory("a.props", "-  (A1*)\n-  (A0*)\nsay  (V*)\n-  (C-A1*\n-  *)\n")
    (sentence,) = read_corpus(props, words=file_factory("a.txt", "Prices he said will rise\n"))
    assert [sentence.label_text(argument) for argument in sentence.arguments] == ["Prices … will rise", "he"]


def test_bio_accepts_headers_extra_columns_and_bioes(file_factory):
    content = "word pos chunk tag\n-DOCSTART- -X- O O\n\n"
    content += "Ana NNP B-NP I-PER\nPop NNP I-NP E-PER\n# SYM O O\nIași NNP B-NP S-LOC\n"
    (sentence,) = read_corpus(file_factory("a.bio", content))
    assert [(argument.role, argument.spans) for argument in sentence.arguments] == [
        ("PER", ((0, 2),)),
        ("LOC", ((3, 4),)),
    ]


def test_a_directory_is_one_corpus(file_factory, tmp_path):
    (
        file_factory("b.txt", "two\n"),
        file_factory("a.txt", "one\n"),
        file_factory("README.md", "About\n"),
        file_factory(".hidden", "x\n"),
    )
    fields = [(sentence.id, sentence.document, sentence.text) for sentence in read_corpus(tmp_path)]
    assert fields == [("1", "a", "one"), ("1~2", "b", "two")]
    file_factory("c.conllu", CONLLU)
    with pytest.raises(InputError, match="mixes formats"):
        read_corpus(tmp_path)
    assert len(list(read_corpus(tmp_path, "conllu"))) == 2


def build_framenet_xml(text, doctype=""):
    return f"{doctype}<fullTextAnnotation><sentence><text>{text}</text></sentence></fullTextAnnotation>"


def test_xml_never_loads_an_external_entity(file_factory):
    secret, dtd = file_factory("secret", "hidden"), file_factory("a.dtd", '<!ENTITY e "hidden">')
    for doctype in (f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>', f'<!DOCTYPE x SYSTEM "{dtd.as_uri()}">'):
        with pytest.raises(InputError, match="Entity 'e' not defined"):
            list(read_corpus(file_factory("a.xml", build_framenet_xml("&e;", doctype))))


def test_size_limits_are_enforced(file_factory):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    for name, content, message in [
        ("a.xml", build_framenet_xml("&e9;", f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]>'), "amplification"),
        ("a.xml", build_framenet_xml("<a>" * 300 + "</a>" * 300), "depth"),
        ("a.bio", "a\tO\n" * 100_001, "5,000 words"),
        ("a.txt", "a " * 100_001, "5,000 words"),
    ]:
        with pytest.raises(InputError, match=message):
            list(read_corpus(file_factory(name, content)))


def test_jsonl_checks_its_version_and_indices(file_factory):
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        read_corpus(file_factory("a.jsonl", '{"rolecast": 2}\n'))
    with pytest.raises(InputError, match=r":2: the predicate x lies outside"):
        sentence = '{"id": "1", "text": "", "propositions": [{"predicate": [[0, 1]], "sense": "x"}]}'
        list(read_corpus(file_factory("a.jsonl", f'{{"rolecast": 1}}\n{sentence}\n')))


A3 = "# Sentence pair (3) source length 1\nja\nNULL ({ }) yes ({ 1 })\n"
A3 += "# Sentence pair (1)\nb a x\nNULL ({ 3 }) a ({ 2 }) b ({ 1 })\n"


@pytest.mark.parametrize("content", ["1-0 0-1\n\n0-0 0-0\n\n", A3, "3 1 1\n1 2 1 S\n1 1 2\n1 0 3\n"])
def test_link_formats_agree(file_factory, tmp_path, content):
    links = list(read_links(file_factory("a", content), pairs=4))
    assert links == [(Link(0, 1), Link(1, 0)), (), (Link(0, 0),), ()]
    write_links(links, tmp_path / "b")
    assert (tmp_path / "b").read_text() == "0-1 1-0\n\n0-0\n\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1-1 2-4\n", ":1: link 2-4 needs source token 2, but the sentence has 2 tokens.*count from 1"),
        ("0-0 3-1\n", "reversed"),
        ("0-0 1-9\n", "target token 9.*retokenized"),
        ("", "links for 0 pairs, but the text has 1"),
    ],
)
def test_out_of_range_links_report_the_likely_cause(file_factory, content, message):
    path = file_factory("a", content)
    with pytest.raises(InputError, match=message):
        check_links(path, read_links(path), [(2, 4)])


TMX = """<tmx><header srclang="en-GB"/><body>
<tu><tuv xml:lang="fr"><seg>Oui, <ph>&lt;b&gt;</ph><hi>merci</hi></seg></tuv>
<tuv xml:lang="en-GB"><seg>"Yes", thanks</seg></tuv></tu>
<tu><tuv lang="EN-GB"><seg>No</seg></tuv></tu></body></tmx>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '"Yes", thanks ||| Oui, merci\nNo |||\n\n'),
        ("a.tsv", '"Yes", thanks\tOui, merci\nNo\t\n'),
        ("a.tsv", '1\t"""Yes"", thanks"\tOui, merci\n2\tNo\t\n'),
        ("a.tsv", 'id\tFrench\tEnglish\n1\tOui, merci\t"Yes", thanks\n2\t\tNo\n'),
        ("a.csv", '\ufeffsource,target\r\n"""Yes"", thanks","Oui,\nmerci"\r\nNo,\r\n,\r\n'),
        ("a.csv", 'My pairs\n\nen_text;fr_text\n"""Yes"", thanks";Oui, merci\nNo;\n'),
        ("a.tsv", '"en"\t"fr"\n"""Yes"", thanks"\t"Oui, merci"\n"No"\t""\n'),
        ("a.tmx", TMX),
    ],
)
def test_parallel_formats_agree(file_factory, name, content):
    path = file_factory(name, content)
    assert is_parallel(path)
    assert list(read_parallel(path, "en", "fr")) == [('"Yes", thanks', "Oui, merci"), ("No", "")]


def test_ambiguous_parallel_text_is_rejected(file_factory):
    assert not is_parallel(file_factory("a.tsv", "Ana\tB-PER\nsleeps\tO\n"))
    assert not is_parallel(file_factory("a.txt", "Yes, thanks\n"))
    with pytest.raises(InputError, match="3 columns of text"):
        list(read_parallel(file_factory("a.tsv", "yes\toui\tda\n")))
    with pytest.raises(InputError, match=":3: the row has 3 cells"):
        list(read_parallel(file_factory("a.txt", "a ||| b\nc ||| d\ne ||| f ||| g\n")))
    with pytest.raises(InputError, match=r"no text in de\. Choose .* from fr, en-gb"):
        list(read_parallel(file_factory("a.tmx", TMX), "en", "de"))


@pytest.mark.parametrize("header", ["text,translation", "English,Français", "en,fr"])
def test_a_header_row_is_not_a_pair(file_factory, header):
    assert list(read_parallel(file_factory("a.csv", f"{header}\nGo on,Va\n"), "en", "fr")) == [("Go on", "Va")]


def test_a_first_pair_that_mentions_a_language_is_not_a_header(file_factory):
    pairs = read_parallel(file_factory("a.csv", "English tea,Thé anglais\n"), "en", "fr")
    assert list(pairs) == [("English tea", "Thé anglais")]


def test_a_column_in_another_language_is_rejected(file_factory):
    with pytest.raises(InputError, match=r"a\.csv:1: the target column's header indicates 'de'"):
        list(read_parallel(file_factory("a.csv", "English,German\nGo on,Weiter\n"), "en", "fr"))


def test_doubled_carriage_returns_are_stripped(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a b\r\r\nc\r\r\n")
    assert [sentence.words for sentence in read_corpus(tmp_path / "a.txt", tokenized=True)] == [("a", "b"), ("c",)]


def test_backup_files_in_a_directory_are_ignored(tmp_path):
    for name in ("a.txt", "a.txt~", "#a.txt#", "a.txt.bak"):
        (tmp_path / name).write_text("Bo sings.\n")
    assert [sentence.text for sentence in read_corpus(tmp_path)] == ["Bo sings."]


@pytest.mark.parametrize(("name", "remedy"), [("a.xlsx", "as CSV"), ("a.docx", "as UTF-8 text"), ("a.zip", "Extract")])
def test_office_files_and_archives_are_not_reported_as_encoding_errors(tmp_path, name, remedy):
    (tmp_path / name).write_bytes(b"PK\3\4\0\0")
    with pytest.raises(InputError, match=remedy):
        read_corpus(tmp_path / name)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "windows-1252"])
def test_xml_is_detected_and_read_in_its_declared_encoding(tmp_path, encoding):
    prolog = f'<?xml version="1.0" encoding="{encoding}"?><!-- {"é" * 2000} -->'
    (tmp_path / "a").write_bytes((prolog + build_framenet_xml("thé")).encode(encoding))
    assert [sentence.text for sentence in read_corpus(tmp_path / "a")] == ["thé"]
    (tmp_path / "b.xml").write_bytes(f"{prolog}<unknown/>".encode(encoding))
    with pytest.raises(InputError, match="this XML is not FrameNet"):
        read_corpus(tmp_path / "b.xml")


def test_xml_with_no_declaration_needs_the_encoding_option(tmp_path):
    (tmp_path / "a").write_bytes(("<!-- é -->" + build_framenet_xml("thé")).encode("cp1252"))
    assert [sentence.text for sentence in read_corpus(tmp_path / "a", encoding="cp1252")] == ["thé"]
    with pytest.raises(InputError, match="--encoding"):
        list(read_corpus(tmp_path / "a"))


@pytest.mark.parametrize("line", ["<b>Yes</b>, thanks", "See <corpus> below", "<3 you"])
def test_text_that_contains_markup_is_not_xml(file_factory, line):
    assert read_corpus(file_factory("a", f"{line}\n")).format == "text"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_files_in_a_directory_are_selected_using_the_given_encoding(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("thé\n", encoding=encoding)
    assert [sentence.text for sentence in read_corpus(tmp_path, "text", encoding=encoding)] == ["thé"]
    with pytest.raises(InputError, match=r"a\.txt:1: .*--encoding"):
        read_corpus(tmp_path, "text")


def test_links_beside_sentences_are_decoded_with_the_given_encoding(tmp_path):
    (tmp_path / "a.tsv").write_text("source\ttarget\tlinks\nthe summer\tété\t1-0\n", encoding="cp1252")
    assert list(read_links(tmp_path / "a.tsv", encoding="cp1252")) == [(Link(1, 0),)]
    with pytest.raises(InputError, match=r"a\.tsv:2: .*utf-8"):
        list(read_links(tmp_path / "a.tsv"))


def test_leading_empty_lines_are_pairs_with_no_links(file_factory):
    assert list(read_links(file_factory("a", "\n\n0-1\n"))) == [(), (), (Link(0, 1),)]


def test_pharaoh_notation():
    link_texts = [format_link(0, 1), format_link(2, 3, sure=False)]
    assert format_link_line(append_probabilities(link_texts, [0.981, 0.2])) == "0-1:0.98 2p3:0.20\n"


def test_xml_with_a_wrong_encoding_declaration_is_detected_and_rejected(file_factory):
    path = file_factory("a", f'<?xml version="1.0" encoding="UTF-16"?>\n{TMX}')
    assert is_parallel(path)
    with pytest.raises(InputError, match="the XML cannot be parsed"):
        list(read_parallel(path))
