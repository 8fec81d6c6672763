"""Reading past a syntax error in a TMX file, by parsing each element as a document of its own.

libxml2's recovery mode is not used: it drops characters and merges elements without saying where.
"""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from lxml import etree

from rolecast.formats.streams import MAX_RECORD_SIZE, Source
from rolecast.formats.xml import Element, has_default_encoding
from rolecast.utils.files import read_chunks

_MAX_LINE_NUMBER = 65_535  # lxml stores an assigned line number in 16 bits.
_COMMENT = r"<!--(?:[^-]|-[^-])*+-->"
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.-]+)""")


def recover_elements(source: Source, name: str) -> Iterator[Element]:
    """Yield each ``name`` element of ``source``. A malformed one is empty, and adds to ``source.skipped_errors``."""
    assert source.skipped_errors is not None
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    element_end = re.compile(rf"\A<{name}\b[^<>]*/>|</{name}\s*>")
    for line_number, text in _split_at_start_tags(source, name):
        end = element_end.search(text)
        element: Element
        try:
            element = etree.fromstring(text[: end.end() if end else None].encode(errors="surrogatepass"), parser)
        except etree.XMLSyntaxError as error:
            detail = re.sub(r",? line \d+(, column \d+)?", "", str(error.msg))
            error_line_number = line_number + (error.lineno or 1) - 1
            source.skipped_errors.append(source.build_error(error_line_number, f"the XML cannot be parsed: {detail}"))
            element = etree.Element(name)
        element.sourceline = min(line_number, _MAX_LINE_NUMBER)
        yield element


def _split_at_start_tags(source: Source, name: str) -> Iterator[tuple[int, str]]:
    """Yield the line number of each start tag of a ``name`` element, with the text from there to the next one."""
    start_tag = re.compile(rf"{_COMMENT}|(<{name}[\s>/])")
    buffer, line_number, has_started = "", 1, False
    for text in _decode_chunks(source):
        buffer, offset = buffer + text, 0
        for match in start_tag.finditer(buffer, int(has_started)):
            if match[1]:
                if has_started:
                    yield line_number, buffer[offset : match.start()]
                line_number += buffer.count("\n", offset, match.start())
                offset, has_started = match.start(), True
        buffer = buffer[offset:]
        if len(buffer) > MAX_RECORD_SIZE:
            raise source.build_error(line_number, f"a <{name}> element exceeds {MAX_RECORD_SIZE:,} bytes", "Split it.")
    if has_started:
        yield line_number, buffer


def _decode_chunks(source: Source) -> Iterator[str]:
    """Decode in the encoding that the XML parser uses: that of the option, the byte-order mark or the declaration."""
    chunks = read_chunks(source.path)
    prefix, encoding = next(chunks, b""), source.encoding
    if prefix.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif has_default_encoding(source) and (declaration := _DECLARED_ENCODING.match(prefix)):
        encoding = declaration[1].decode()
    try:
        yield from codecs.iterdecode(chain([prefix], chunks), encoding, errors="surrogateescape")
    except (LookupError, UnicodeError):
        raise source.build_error(None, f"this is not {encoding} text", "Pass its encoding with --encoding.") from None
