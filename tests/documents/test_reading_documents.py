import textwrap
from zipfile import ZipFile

import pytest
from hypothesis import given, strategies

from rolecast.corpus.documents import DocumentCollection, ParallelDocuments
from rolecast.errors import RolecastError
from rolecast.formats.line_wrapping import is_hard_wrapped
from rolecast.syntax.segmentation import MAX_SENTENCE_CHARACTERS, find_sentence_spans

PROSE = [
    "The ferry left the harbour shortly after dawn, with forty passengers and a load of timber on board.",
    "Nobody on the quay waved.",
    "By noon the wind had turned, and the captain decided to shelter behind the northern island.",
    "Mr. Holm, who had never been at sea, asked twice whether they would arrive before dark.",
    "They did not.",
]


def read_texts(path, language="en", **options):
    return [sentence.text for sentence in DocumentCollection(path, language, **options)]


@pytest.mark.parametrize(
    ("language", "separator", "sentences"),
    [
        ("en", " ", ["Dr. Lee met J. R. Smith at 5 p.m. on Monday.", '"Why?" she asked.', "He left 🙂.", "We stayed."]),
        ("de", " ", ["Am 3. Mai kam sie, z. B. mit dem Zug.", "„Gut.“", "Dann ging er."]),
        ("fr", " ", ["« Il pleut.", "Restons ici. »", "M. Durand hésita."]),
        ("zh", "", ["他走了。", "“你去哪儿？”", "没有人回答。"]),
        ("hi", " ", ["वह घर गया।", "बारिश हो रही थी।"]),
        ("qaa", " ", ["1. Toa mele ka.", "Nio tale su!"]),
    ],
)
def test_sentences_are_split(language, separator, sentences):
    text = separator.join(sentences)
    assert [text[start:end] for start, end in find_sentence_spans(text, language)] == sentences


@given(strategies.text("aB .?!»“。\n\u2028😀ก1", max_size=60))
def test_sentences_cover_every_character_but_whitespace_once(text):
    sentences = [text[start:end] for start, end in find_sentence_spans(text, "en")]
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)


def test_unpunctuated_text_is_split_at_spaces():
    text = "word " * 2000
    sentences = [text[start:end] for start, end in find_sentence_spans(text, "en")]
    assert " ".join(sentences) == text.strip()
    assert MAX_SENTENCE_CHARACTERS - 5 <= max(map(len, sentences)) <= MAX_SENTENCE_CHARACTERS


@pytest.mark.parametrize("width", [40, 72, 1000])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapping_does_not_change_the_sentences_and_offsets_locate_them(tmp_path, width, newline):
    text = "\n\n".join(textwrap.fill(part, width) for part in ("The crossing", " ".join(PROSE), " ".join(PROSE[:3])))
    (tmp_path / "book.txt").write_text(text, newline=newline)
    sentences = list(DocumentCollection(tmp_path / "book.txt", "en"))
    assert [sentence.text for sentence in sentences] == ["The crossing", *PROSE, *PROSE[:3]]
    for sentence in sentences:
        assert text[slice(*sentence.document_span)].replace("\n", " ") == sentence.text
        assert sentence.document == "book"


def test_wrapped_chinese_is_joined_without_spaces(tmp_path):
    sentences = [
        "渡轮在黎明后不久载着四十名乘客和一批木材离开了港口。",
        "到了中午风向变了，船长决定到北边的岛后面避风。",
    ] * 3
    (tmp_path / "a.txt").write_text("\n".join(textwrap.wrap("".join(sentences), 20)), encoding="utf-8")
    assert read_texts(tmp_path / "a.txt", "zh") == sentences


@pytest.mark.parametrize("lines", [PROSE, [f"the committee approved item {n} without any debate" for n in range(30)]])
def test_a_sentence_per_line_is_not_hard_wrapped(lines):
    assert not is_hard_wrapped(lines)


def test_word_text_includes_tables_and_insertions_but_not_deletions(tmp_path):
    body = (
        "<w:p><w:r><w:t>It ra</w:t></w:r><w:ins><w:r><w:t>ined. We left.</w:t></w:r></w:ins>"
        "<w:del><w:r><w:delText>Never.</w:delText></w:r></w:del></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>A</w:t><w:tab/><w:t>cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    assert read_texts(tmp_path / "a.docx") == ["It rained.", "We left.", "A cell"]


@pytest.mark.parametrize(
    ("name", "message"), [("a.docx", "not a readable Word"), ("a.srt", "subtitles cannot be read")]
)
def test_a_malformed_document_is_rejected(tmp_path, name, message):
    (tmp_path / name).write_text("neither")
    with pytest.raises(RolecastError, match=message):
        read_texts(tmp_path / name)


def test_html_gives_visible_text_in_its_declared_encoding(tmp_path):
    html = (
        '<html><head><meta charset="windows-1252"><title>No</title></head><body><nav>Home</nav><h1>The café</h1>'
        "<p>It <b>rain</b>ed\n   all day.<!-- no --> We<script>no()</script> left &amp; ran.<ul><li>One<li>Two</ul>"
    )
    (tmp_path / "a.html").write_bytes(html.encode("cp1252"))
    assert read_texts(tmp_path / "a.html") == ["The café", "It rained all day.", "We left & ran.", "One", "Two"]


def test_unclosed_html_tags_never_truncate_the_text(tmp_path):
    (tmp_path / "a.html").write_text("<div>Text." * 400)
    assert len(read_texts(tmp_path / "a.html")) == 400
    (tmp_path / "a.html").write_text("<div>Text." * 4000)
    with pytest.raises(RolecastError, match="cannot be parsed to its end"):
        read_texts(tmp_path / "a.html")


def test_a_sentence_continues_across_subtitle_cues(tmp_path):
    cues = [(1, "<i>When the rain</i>\nstopped,"), (2, "we left."), (3, "- Where to\n- Home."), (30, "The end")]
    blocks = (
        f"{n}\n00:00:{second:02},000 --> 00:00:{second:02},900\n{text}\n" for n, (second, text) in enumerate(cues, 1)
    )
    (tmp_path / "a.srt").write_text("\n".join(blocks))
    assert read_texts(tmp_path / "a.srt") == ["When the rain stopped, we left.", "Where to", "Home.", "The end"]


def test_directories_are_paired_by_name(tmp_path, caplog):
    files = {"en/10.en.txt": "Ten.", "en/2.txt": "Two.", "en/3.txt": "Three.", "en/.hidden.txt": "No."}
    for name, text in (files | {"fr/10_fr.txt": "Dix.", "fr/2.html": "<p>Deux."}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    documents = ParallelDocuments(tmp_path / "en", tmp_path / "fr", ("en", "fr")).read_document_pairs()
    actual = [(name, [sentence.text for sentence in source + target]) for name, source, target in documents]
    assert actual == [("2", ["Two.", "Deux."]), ("3", ["Three."]), ("10", ["Ten.", "Dix."])]
    assert "only one side has: '3'" in caplog.text
    (tmp_path / "other.txt").write_text("Autre.")
    with pytest.raises(RolecastError, match="has the same name"):
        ParallelDocuments(tmp_path / "en", tmp_path / "other.txt", ("en", "fr")).read_document_pairs()
