"""Tables, workbooks and translation memories, and files that only look like plain text."""

import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from toy import write_lines

import rolecast
from rolecast.corpus.parallel_text import ParallelText
from rolecast.errors import InputError, RolecastError
from rolecast.formats import read_corpus, read_parallel
from rolecast.model.limits import MAX_TEXT_LENGTH, MAX_WORD_COUNT

PAIRS = [
    ("My aunt grows tomatoes.", "Meine Tante zieht Tomaten."),
    ("We missed the ferry.", "Wir haben die Fähre verpasst."),
    ("Nobody fed the cat!", "Niemand hat die Katze gefüttert!"),
    ("Is the museum open?", "Ist das Museum geöffnet?"),
]


def build_rows(template, header=None):
    """Return a row per pair. ``template`` has ``{n}``, ``{en}`` and ``{de}``, and bars between its cells."""
    rows = [template.format(n=number, en=en, de=de).split("|") for number, (en, de) in enumerate(PAIRS, 1)]
    return [header.split("|"), *rows] if header else rows


def write_table(path, rows):
    if path.suffix == ".xlsx":
        return write_workbook(path, Pairs=rows)
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
    return path


def write_workbook(path, **rows_by_sheet):
    workbook = Workbook()
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def read_pairs(path, **options):
    return list(read_parallel(path, "en", "de", **options))


@pytest.mark.parametrize("extension", [".tsv", ".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("src_id|src|tgt_id|tgt", "{n}|{en}|9{n}|{de}"),
        ("sourceLanguage|targetLanguage|sourceText|targetText", "en-GB|de|{en}|{de}"),
        ("Source language|Target language", "{en}|{de}"),
        ("source|sentence|translation", "Daily News|{en}|{de}"),
        ("source_url|target_url|source|target", "https://example.org/{n}|https://example.org/de/{n}|{en}|{de}"),
        ("Translator's notes|Target|Source", "Checked twice, see page {n}.|{de}|{en}"),
        ("German (Austria)|English (United Kingdom)", "{de}|{en}"),
        ("Source (German)|Target (English)", "{de}|{en}"),
        ("key|fr_FR|de_DE|en_GB", "menu.item_{n}|Bonjour numéro {n}.|{de}|{en}"),
        ("deu_Latn|eng_Latn", "{de}|{en}"),
        ("source|en|de", "Issue {n} of the gazette|{en}|{de}"),
        ("British English|Deutsch", "{en}|{de}"),
        ("sentence1|sentence2", "{en}|{de}"),
        ("Nummer|Ausgangstext|Zieltext", "{n}|{en}|{de}"),
        (None, "{en}|{de}|CC0 1.0, contributed by user {n}"),
        (None, "{en}|{de}|Contributed by volunteer number {n}."),
        (None, "en|de|{en}|{de}"),
        (None, "2024-05-0{n} 10:00|fiction|{en}|0.9{n}|{de}"),
    ],
)
def test_the_text_columns_are_selected(tmp_path, extension, header, template):
    assert read_pairs(write_table(tmp_path / f"a{extension}", build_rows(template, header))) == PAIRS


@pytest.mark.parametrize("extension", [".tsv", ".csv", ".xlsx"])
@pytest.mark.parametrize(
    "titles",
    [[["Travel phrases"]], [["Travel phrases, part 2.", "", ""], []] * 4, [["Exported", "Monday"], []]],
    ids=["title", "padded", "metadata"],
)
def test_titles_above_the_header_are_not_pairs(tmp_path, extension, titles):
    rows = titles + build_rows("{n}|{en}|{de}", "No.|English (United States)|German (Germany)")
    path = write_table(tmp_path / f"a{extension}", rows)
    assert read_pairs(path) == list(read_parallel(path)) == PAIRS


def test_a_title_and_a_total_are_not_pairs_in_a_table_with_no_header(tmp_path):
    rows = [["Travel phrases", "", ""], [], *build_rows("{n}|{en}|{de}"), ["10", "", ""]]
    assert read_pairs(write_table(tmp_path / "a.csv", rows)) == PAIRS
    untranslated = [("Not translated yet.", ""), ("", ""), *PAIRS]
    assert read_pairs(write_table(tmp_path / "a.csv", untranslated)) == untranslated


def test_a_tsv_file_with_no_tab_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"only one column.*\.csv"):
        read_pairs(write_lines(tmp_path / "a.tsv", map(";".join, PAIRS)))


@pytest.mark.parametrize("first_pair", [("He is", "Er ist"), ("No", "Nein"), ("French fries", "Pommes frites")])
def test_a_short_first_pair_is_not_a_header(tmp_path, first_pair):
    path = write_table(tmp_path / "a.tsv", [first_pair, *PAIRS])
    assert read_pairs(path) == list(read_parallel(path)) == [first_pair, *PAIRS]


def test_repeated_sources_and_unspaced_scripts_are_text(tmp_path):
    pairs = [("Run.", text) for text in ("走れ", "走って", "逃げろ", "急いで")]
    assert list(read_parallel(write_table(tmp_path / "a.tsv", [(*pair, "CC-BY 4.0") for pair in pairs]))) == pairs


def test_a_repeated_header_is_not_a_pair(tmp_path):
    assert read_pairs(write_table(tmp_path / "a.csv", build_rows("{en}|{de}", "en|de") * 2)) == PAIRS * 2


@pytest.mark.parametrize(
    ("header", "template", "columns"),
    [
        ("original|translation (draft)|translation (final)", "{en}|{de} Oder so.|{de}", "original,Translation (final)"),
        ("English|German (Austria)|German (Germany)", "{en}|{de} Gell?|{de}", "1,3"),
        ("source|German|translation", "{en}|{de}|{de} Oder so.", "1,German"),
        ("source|text|translation", "Letter {n} to a friend|{en}|{de}", "text,translation"),
        (None, "{de}|{en} Really.|{en}", "3,1"),
    ],
)
def test_several_fitting_columns_require_the_columns_option(tmp_path, header, template, columns):
    path = write_table(tmp_path / "a.csv", build_rows(template, header))
    with pytest.raises(InputError, match=r"a\.csv:1: .*--columns SOURCE,TARGET .* 3 '"):
        read_pairs(path)
    assert read_pairs(path, columns=columns) == PAIRS


@pytest.mark.parametrize("columns", ["1", "1,1", "0,1", "1,3", "en,fr", "1,2,1"])
def test_invalid_columns_are_rejected(tmp_path, columns):
    with pytest.raises(InputError, match=r"--columns .*1 'en', 2 'de'"):
        read_pairs(write_table(tmp_path / "a.csv", build_rows("{en}|{de}", "en|de")), columns=columns)


@pytest.mark.parametrize(("header", "template"), [("source|target", "web|{de}"), (None, "{n}|{en}")])
def test_one_column_of_text_is_rejected(tmp_path, header, template):
    with pytest.raises(InputError, match="one column of text"):
        read_pairs(write_table(tmp_path / "a.csv", build_rows(template, header)))


def test_the_options_reach_the_reader(tmp_path):
    rows = build_rows("{en}|{de} Oder so.|{de}")
    path = write_workbook(tmp_path / "a.xlsx", Draft=PAIRS[:1], Final=rows, Notes=[["Read me"]])
    with pytest.raises(InputError, match="Choose --sheet from 'Draft', 'Final'"):
        read_pairs(path)
    result = rolecast.align(path, output=tmp_path / "links", aligner="statistical", columns="1,3", sheet="Final")
    assert result.tokens[1].read_text(encoding="utf-8").splitlines()[0] == "Meine Tante zieht Tomaten ."
    with pytest.raises(RolecastError, match="apply to one table"):
        ParallelText(path, path, columns="1,2")


def test_workbook_cells_are_read_as_displayed_text(tmp_path):
    rows = [("en", "de"), ("Two_x000D_\nlines.", "#N/A"), (), (1984, 1984), ("Untranslated.",), *PAIRS]
    expected = [("Two lines.", ""), ("", ""), ("1984", "1984"), ("Untranslated.", ""), *PAIRS]
    assert read_pairs(write_workbook(tmp_path / "a.xlsx", Pairs=rows)) == expected


def test_a_truncated_or_oversized_workbook_is_rejected(tmp_path, monkeypatch):
    path = write_workbook(tmp_path / "a.xlsx", Pairs=PAIRS)
    (tmp_path / "b.xlsx").write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"b\.xlsx: the workbook cannot be read"):
        read_pairs(tmp_path / "b.xlsx")
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    monkeypatch.setattr("rolecast.formats.workbooks.MAX_WORKBOOK_BYTES", size)
    assert read_pairs(path) == PAIRS
    monkeypatch.setattr("rolecast.formats.workbooks.MAX_WORKBOOK_BYTES", size - 1)
    with pytest.raises(InputError, match="decompresses to more than"):
        read_pairs(path)


@given(st.lists(st.tuples(*[st.sampled_from([" ", "\n", "\r\n", ' "so" '])] * 2), min_size=1, max_size=4))
def test_quoted_tsv_round_trips(tmp_path_factory, separators):
    pairs = [(f"Go{first}on.", f"Mach{second}weiter.") for first, second in separators]
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t").writerows([("id", "en", "de"), *((7, *pair) for pair in pairs)])
    path = tmp_path_factory.getbasetemp() / "quoted.tsv"
    path.write_bytes(stream.getvalue().encode())
    assert read_pairs(path) == [tuple(" ".join(text.split()) for text in pair) for pair in pairs]


def test_a_quoted_line_break_is_found_late_and_among_bare_marks(tmp_path):
    lines = ['A 5" nail.\tEin Nagel.', *["Yes.\tJa."] * 11_000, 'Go on.\t"Mach', 'weiter."']
    pairs = read_pairs(write_lines(tmp_path / "a.tsv", lines))
    assert (len(pairs), pairs[0][0], pairs[-1]) == (11_002, 'A 5" nail.', ("Go on.", "Mach weiter."))


def test_a_quotation_that_spans_pairs_is_literal(tmp_path):
    pairs = [('"Come in.', "„Herein."), ('Sit down."', "Setz dich.“"), *PAIRS]
    assert read_pairs(write_lines(tmp_path / "a.tsv", map("\t".join, pairs))) == pairs


def test_a_malformed_row_is_skipped_on_request(tmp_path):
    path, errors = write_table(tmp_path / "a.tsv", [PAIRS[0], ("One", "two", "three"), *PAIRS[1:]]), []
    with pytest.raises(InputError, match=r"a\.tsv:2: .*--skip-damaged"):
        read_pairs(path)
    assert read_pairs(path, skipped_errors=errors) == [PAIRS[0], ("", ""), *PAIRS[1:]]
    assert [error.line for error in errors] == [2]


def build_unit(en, de="Ja."):
    return f'<tu><tuv xml:lang="de"><seg>{de}</seg></tuv><tuv xml:lang="en"><seg>{en}</seg></tuv></tu>'


def build_tmx(units, encoding="UTF-8"):
    lines = f'<?xml version="1.0" encoding="{encoding}"?>', '<tmx><header srclang="en"/><body>', *units, "</body></tmx>"
    return "\n".join(lines).encode(encoding)


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        ('cold<ph type="lb"/>tea', "cold tea"),
        ('cold<ph x="1"/>tea', "cold tea"),
        ("cold<ph>&lt;w:tab/&gt;</ph>tea", "cold tea"),
        (r"cold<ut>{\line }</ut>tea", "cold tea"),
        ('cold<ept i="1">&lt;/li&gt;</ept><bpt i="2">&lt;li&gt;</bpt>tea', "cold tea"),
        ("<hi>cold<ph>\n</ph></hi>tea", "cold tea"),
        ("<ph/>cold <ph>&lt;br&gt;</ph>tea<ph/>.", "cold tea."),
        ('<bpt i="1">&lt;b&gt;</bpt>un<ept i="1">&lt;/b&gt;</ept>tidy', "untidy"),
        ("un<ph>&lt;i&gt;</ph>ti<ph>&amp;shy;</ph>dy", "untidy"),
    ],
)
def test_a_tmx_placeholder_separates_words_unless_it_is_formatting(tmp_path, segment, expected):
    (tmp_path / "a.tmx").write_bytes(build_tmx([build_unit(segment)]))
    assert read_pairs(tmp_path / "a.tmx") == [(expected, "Ja.")]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
@pytest.mark.parametrize(
    "unit",
    [build_unit("a&#x1F;b"), build_unit("a\x02b"), build_unit("R&D"), build_unit("<b>bold"), build_unit("a")[:-5]],
    ids=["reference", "control", "ampersand", "tag", "unclosed"],
)
def test_a_malformed_tmx_unit_is_skipped_on_request(tmp_path, monkeypatch, encoding, unit):
    monkeypatch.setattr("rolecast.utils.files._CHUNK_BYTES", 300)
    units, path, errors = [build_unit(*pair) for pair in PAIRS], tmp_path / "a.tmx", []
    path.write_bytes(build_tmx([*units[:2], unit, *units[2:]], encoding))
    with pytest.raises(InputError, match=r"a\.tmx:\d: .*--skip-damaged"):
        read_pairs(path)
    assert list(read_parallel(path, skipped_errors=errors)) == [*PAIRS[:2], ("", ""), *PAIRS[2:]]
    assert len(errors) == 1
    assert errors[0].line in (5, 6)


def test_skipped_units_are_counted_once(tmp_path, caplog):
    (tmp_path / "a.tmx").write_bytes(build_tmx([build_unit("R&D"), build_unit(*PAIRS[0])]))
    assert rolecast.check(tmp_path / "a.tmx", skip_damaged=True).counts[0].startswith("Source: 2 sentences (1 empty)")
    assert caplog.text.count("Malformed pairs read as empty: 1. ") == 1


@pytest.mark.parametrize("name", ["a.tsv", "a.tmx"])
@pytest.mark.parametrize("text", ["a!" * (MAX_WORD_COUNT // 2), "x" * MAX_TEXT_LENGTH], ids=["words", "characters"])
def test_the_sentence_limits_apply_to_each_side(tmp_path, name, text):
    pairs, path = [*PAIRS[:2], ("Yes.", text), ("No.", f"{text}a"), PAIRS[2]], tmp_path / name
    content = "\n".join(map("\t".join, [("en", "de"), *pairs]))
    path.write_bytes(content.encode() if name == "a.tsv" else build_tmx([build_unit(*pair) for pair in pairs]))
    with pytest.raises(InputError, match=f":{5 + (name == 'a.tmx')}: the sentence has more than"):
        read_pairs(path)
    assert read_pairs(path, skipped_errors=[]) == [*pairs[:3], ("", ""), PAIRS[2]]


WRAPPED = """The ferry left before dawn, and most of the passengers
slept on deck. When the island came into view, a child
began to shout and woke them all. Nobody complained,
because the cliffs were already turning pink in the
light of the morning.
"""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{\\rtf1\\ansi\n\\pard Wir warten.\\par}", "this is RTF"),
        ("<!DOCTYPE html>\n<title>Ferry</title>\nWir warten.", "this is HTML.*--documents"),
        ('<h1>Ferry</h1>\n<p class="a">Wir warten.\nImmer noch.</p>', "this is HTML.*--documents"),
        ('{"text": "Wir warten."}\n{"text": "Immer noch."}', "this is JSON"),
        ('[\n\t{\n\t\t"de":\t"Wir warten."\n\t}\n]', "this is JSON"),
        ('["Wir warten.", "Immer noch."]', "this is JSON"),
        ('<seg id="1">Wir warten.</seg>', "this is XML"),
        ("1\n00:00:01,000 --> 00:00:02,000\nWir warten.", "subtitle file.*--documents"),
        (WRAPPED, r"a\.txt: the text is wrapped.*--documents"),
    ],
)
def test_markup_and_wrapped_prose_are_not_plain_text(tmp_path, content, message):
    path = write_lines(tmp_path / "a.txt", [content])
    for paths in ([path], [write_lines(tmp_path / "b.txt", ["We wait."]), path]):
        with pytest.raises(InputError, match=message):
            rolecast.check(*paths)
    assert next(iter(read_corpus(path, "text"))).text == content.splitlines()[0]


@pytest.mark.parametrize(
    "lines",
    [
        ['[ " Wait " , he said ]', "{laughs} No."],
        ['["Wait"] he said.'],
        ["<i>Wait here.</i>", "<s snum=2> Yes . </s>"],
        ["Close the </p> tag.", "Then save.", "Then quit."],
        WRAPPED.lower().replace(".", " .").splitlines(),
        [f"Ferry number {number} leaves. Nobody minds the delay." for number in range(9)],
    ],
)
def test_sentences_that_resemble_markup_are_plain_text(tmp_path, lines):
    assert len(list(read_corpus(write_lines(tmp_path / "a.txt", lines)))) == len(lines)


def test_a_directory_is_read_in_natural_order(tmp_path):
    names = ["book2/ch.txt", "book2/ch1.txt", "book2/Ch2.txt", "book2/ch10.txt", "book10/9.txt", "book10/10.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_lines(tmp_path / name, [name])
    assert [sentence.text for sentence in read_corpus(tmp_path)] == names


@pytest.mark.parametrize("encodings", ["utf-8,cp1252", "cp1252,utf-8"])
@pytest.mark.parametrize("line_count", [0, 400])
def test_a_decoding_error_suggests_the_option_for_its_side_only(tmp_path, monkeypatch, encodings, line_count):
    monkeypatch.setattr("rolecast.utils.files._CHUNK_BYTES", 16)
    paths = tmp_path / "a.txt", tmp_path / "b.txt"
    for path, encoding in zip(paths, encodings.split(","), strict=True):
        path.write_text("Hello.\n" * line_count + "Jörg\n", encoding=encoding)
    with pytest.raises(InputError, match=rf"such as --encoding {encodings}\.$"):
        list(ParallelText(*paths).iter_word_pairs())
    assert list(ParallelText(*paths, encoding=encodings).iter_word_pairs())[-1] == (("Jörg",), ("Jörg",))
