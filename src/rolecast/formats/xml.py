"""Helpers for the XML formats: size-limited streaming, root detection and escaping.

No external entity or DTD is ever loaded. libxml2 itself rejects nesting beyond 256 levels and excessive entity
expansion.
"""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

from lxml import etree

from rolecast.formats.losses import REPLACED_CHARACTER_LOSS
from rolecast.formats.streams import MAX_RECORD_SIZE, Source
from rolecast.utils.files import read_chunks

Element = Any
"""An lxml element. The stubs are not used, because they allow bytes wherever lxml returns only str."""

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
FORBIDDEN_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SPECIAL_CHARACTER = re.compile('[\0-\x1f&<>"\ufffe\uffff]')
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    | {character: f"&#{ord(character)};" for character in "\t\n\r"}
)
_DECLARATION_PREFIXES = tuple(
    f"{byte_order_mark}<?xml".encode(encoding)
    for byte_order_mark in ("", "\ufeff")
    for encoding in ("utf-8", "utf-16-le", "utf-16-be")
)
_ASCII_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?<\?xml\s[^>]*>")
_SAFE_PARSER_OPTIONS: dict[str, Any] = {"resolve_entities": "internal", "no_network": True}
_ROOT_SEARCH_STEP_BYTES = 1024


def has_xml_declaration(prefix: bytes) -> bool:
    """Return whether ``prefix``, the first bytes of a file, starts with an XML declaration."""
    return prefix.lstrip().startswith(_DECLARATION_PREFIXES)


def find_root_name(prefix: bytes) -> str | None:
    """Return the local name of the root element in ``prefix``, the first bytes of a file, or None if there is none.

    The parser recognizes UTF-16 from the first bytes. It ignores syntax and encoding errors, which ``iter_elements``
    reports later with their line numbers.
    """
    parser: Any = etree.XMLPullParser(("start",), recover=True, **_SAFE_PARSER_OPTIONS)
    # An editor can save a file as UTF-8 and leave its UTF-16 declaration, which would hide the root.
    prefix = _ASCII_DECLARATION.sub(b"", prefix.lstrip())
    for offset in range(0, len(prefix), _ROOT_SEARCH_STEP_BYTES):
        parser.feed(prefix[offset : offset + _ROOT_SEARCH_STEP_BYTES])
        for _, root in parser.read_events():
            try:
                return get_local_name(root).rpartition(":")[2]  # An undeclared namespace prefix stays in the name.
            except UnicodeDecodeError:
                return None
    return None


def has_default_encoding(source: Source) -> bool:
    """Return whether the encoding of ``source`` is the default, which an XML declaration overrides."""
    return source.encoding.lower().replace("-", "") in ("utf8", "utf8sig")


def iter_elements(source: Source, *names: str) -> Iterator[Element]:
    """Yield each element of ``source`` with one of the local ``names``. It is cleared before the next is yielded."""
    options: dict[str, Any] = _SAFE_PARSER_OPTIONS | {"remove_comments": True, "remove_pis": True}
    if not has_default_encoding(source):
        options["encoding"] = source.encoding
    try:
        parser: Any = etree.XMLPullParser(("end",), tag=[f"{{*}}{name}" for name in names], **options)
    except LookupError:
        cause = f"the XML parser does not support the encoding {source.encoding}"
        raise source.build_error(None, cause, "Omit --encoding.") from None
    chunks, pending_bytes = read_chunks(source.path), 0
    for chunk in chain([next(chunks, b"").lstrip()], chunks, [None]):
        try:
            parser.close() if chunk is None else parser.feed(chunk)
        except etree.XMLSyntaxError as error:
            detail = re.sub(r",? (line \d+, column \d+|(use|try) XML_PARSE_HUGE.*|see xmlCtxt.*)", "", str(error.msg))
            remedy = "Pass its encoding with --encoding." if "ncod" in detail else "Correct the file, or save it again."
            raise source.build_error(error.lineno or 1, f"the XML cannot be parsed: {detail.strip()}", remedy) from None
        pending_bytes += len(chunk or b"")
        for _, element in parser.read_events():
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
            pending_bytes = 0
        if pending_bytes > MAX_RECORD_SIZE:
            raise source.build_error(None, f"a <{names[0]}> element exceeds {MAX_RECORD_SIZE:,} bytes", "Split it.")


def get_local_name(element: Element) -> str:
    """Return the tag of ``element`` without its namespace."""
    return str(element.tag).rpartition("}")[2]


def escape_text(text: str, losses: Counter[str]) -> str:
    """Return ``text`` escaped for element content or an attribute value.

    A character that XML forbids becomes a space, which preserves offsets, and is counted in ``losses``.
    """
    if not _SPECIAL_CHARACTER.search(text):
        return text
    text, replacement_count = FORBIDDEN_CHARACTER.subn(" ", text)
    losses[REPLACED_CHARACTER_LOSS] += replacement_count
    return text.translate(_ESCAPES)


def format_attributes(attributes: Mapping[str, str | None], losses: Counter[str]) -> str:
    """Return ``attributes`` for a start tag, omitting None values. ``losses`` is as in ``escape_text``."""
    return "".join(
        [f' {name}="{escape_text(value, losses)}"' for name, value in attributes.items() if value is not None]
    )


@contextmanager
def open_body_buffer() -> Iterator[IO[str]]:
    """Yield a temporary file for a document body whose header can be written only after the body is known."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as body:
        yield body


def copy_body(body: IO[str], stream: IO[str]) -> None:
    """Copy all of ``body``, from ``open_body_buffer``, to ``stream``."""
    body.seek(0)
    shutil.copyfileobj(body, stream)
