"""Running text as paragraphs: plain text, Word, HTML and subtitles."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import unescape
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from lxml import etree

from rolecast.errors import InputError
from rolecast.formats.line_wrapping import find_paragraphs, is_hard_wrapped, join_wrapped_lines
from rolecast.model import Span
from rolecast.utils.files import PathLike, get_uncompressed_name, read_chunks, read_lines

MAX_DOCUMENT_BYTES = 500_000_000
"""Of the uncompressed XML in a Word file."""
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_CHARACTERS = {f"{_WORD}tab": " ", f"{_WORD}br": " ", f"{_WORD}cr": " ", f"{_WORD}noBreakHyphen": "-"}
# Deleted and moved text, phonetic guides, and the second copy of each text box.
_WORD_IGNORED_TAGS = (f"{_WORD}del", f"{_WORD}moveFrom", f"{_WORD}rt", "{*}Fallback")
_HTML_IGNORED_TAGS = ("head", "script", "style", "template", "noscript", "nav", "svg", "rt", "rp", "select")
_HTML_BLOCK_TAGS = frozenset(
    "address article aside blockquote body caption dd details div dl dt figcaption figure footer form "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table td th tr ul".split()
)
_HTML_CHARSET = re.compile(rb"<meta[^>]+charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n\s*\n")
_MAX_PAUSE_MILLISECONDS = 2000
_DIALOGUE_DASH = re.compile(r"^[-–—]\s*", re.MULTILINE)
_MIN_PUNCTUATED_CUE_FRACTION = 0.2


class Document(NamedTuple):
    text: str
    """A plain text file's content, with ``\\n`` for each line break. For other formats, a line per paragraph."""
    paragraphs: list[Span]
    """Character spans in ``text``. No sentence continues past the end of one."""


def is_rich_document(path: PathLike) -> bool:
    """Return whether the extension of ``path`` is that of a Word, HTML or subtitle file."""
    return get_uncompressed_name(path).suffix.lower() in _READERS


def read_document(path: PathLike, encoding: str = "utf-8", *, segmented: bool = False) -> Document:
    """Return the text of ``path``, whose format follows from its extension.

    With ``segmented``, every line of plain text is a paragraph, even if it is empty or the text looks hard-wrapped.
    """
    if read_paragraphs := _READERS.get(get_uncompressed_name(path).suffix.lower()):
        lines = list(filter(None, map(join_wrapped_lines, read_paragraphs(path, encoding))))
        is_wrapped = False
    else:
        lines = list(read_lines(path, encoding))
        is_wrapped = not segmented and is_hard_wrapped(lines)

    return Document("\n".join(lines), find_paragraphs(lines, is_wrapped=is_wrapped))


def _read_word(path: PathLike, encoding: str) -> Iterator[str]:
    try:
        with ZipFile(BytesIO(b"".join(read_chunks(path)))) as archive:
            member = next(info for info in archive.infolist() if re.fullmatch(r"word/document\d*\.xml", info.filename))
            if member.file_size > MAX_DOCUMENT_BYTES:
                raise InputError(path, None, f"its text exceeds {MAX_DOCUMENT_BYTES:,} bytes", "Split the document.")
            root = etree.fromstring(archive.read(member), etree.XMLParser(resolve_entities=False))
    except (BadZipFile, StopIteration, etree.XMLSyntaxError):
        remedy = "Save it again as .docx, without a password."
        raise InputError(path, None, "this is not a readable Word document", remedy) from None
    etree.strip_elements(root, *_WORD_IGNORED_TAGS, with_tail=False)
    for paragraph in root.iter(f"{_WORD}p"):
        # A text box has paragraphs of its own inside this one.
        yield "".join(
            _WORD_CHARACTERS.get(element.tag, element.text or "")
            for element in paragraph.iter(f"{_WORD}t", *_WORD_CHARACTERS)
            if next(element.iterancestors(f"{_WORD}p")) is paragraph
        )


def _read_html(path: PathLike, encoding: str) -> Iterable[str]:
    if encoding == "utf-8" and (declaration := _HTML_CHARSET.search(next(read_chunks(path), b""))):
        encoding = declaration[1].decode()
    content = "\n".join(read_lines(path, encoding)).encode()
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(content, parser)
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log) and root is not None:
        raise InputError(path, None, "the HTML cannot be parsed to its end", "Save it as plain text.")
    if root is None:
        return []
    etree.strip_elements(root, *_HTML_IGNORED_TAGS, with_tail=False)
    parts = []
    for event, element in etree.iterwalk(root, ("start", "end")):
        is_paragraph_break = element.tag in _HTML_BLOCK_TAGS or _is_double_line_break(element)
        parts.append("\0" if is_paragraph_break else "\n" if element.tag == "br" else "")
        text = (element.text if event == "start" else element.tail) or ""
        parts.append(_BLANK_LINE.sub("\0", text) if element.tag == "pre" else text)
    return (re.sub(r"[ \t]+", " ", paragraph) for paragraph in "".join(parts).split("\0"))


def _is_double_line_break(element: etree._Element) -> bool:
    following = element.getnext()
    return element.tag == "br" and following is not None and following.tag == "br" and not (element.tail or "").strip()


def _read_subtitles(path: PathLike, encoding: str) -> Iterable[str]:
    """A sentence can span several cues, so a paragraph ends only at a pause or at a change of speaker."""
    import pysubs2

    try:
        subtitles = pysubs2.SSAFile.from_string("\n".join(read_lines(path, encoding)))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        cause = f"the subtitles cannot be read ({error})"
        raise InputError(path, None, cause, "Save them as SubRip (.srt) or WebVTT (.vtt).") from None
    cues = sorted((cue for cue in subtitles if cue.is_text and cue.plaintext.strip()), key=lambda cue: cue.start)
    texts = [_DIALOGUE_DASH.sub("\0", unescape(cue.plaintext.strip())) for cue in cues]
    is_punctuated = sum(not text[-1].isalnum() for text in texts) >= _MIN_PUNCTUATED_CUE_FRACTION * len(texts)
    separators = [
        "\n" if is_punctuated and following.start - cue.end <= _MAX_PAUSE_MILLISECONDS else "\0"
        for cue, following in pairwise(cues)
    ]
    return "".join(map(str.__add__, texts, [*separators, ""])).split("\0")


_READERS: dict[str, Callable[[PathLike, str], Iterable[str]]] = {
    ".docx": _read_word,
    **dict.fromkeys((".html", ".htm", ".xhtml"), _read_html),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa"), _read_subtitles),
}
