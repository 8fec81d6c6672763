"""A UIMA CAS, loaded from XMI: a document's text, and annotations whose offsets are in UTF-16 code units.

A document has several annotations per word, so it is parsed with Expat, which builds no tree, and an annotation is the
dictionary of its XML attributes. Expat loads no external entity or DTD, and limits entity expansion.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any
from xml.parsers import expat

from rolecast.errors import InputError
from rolecast.formats.offsets import Utf16Index
from rolecast.formats.streams import MAX_RECORD_SIZE, Source
from rolecast.formats.tables import is_unsigned_integer
from rolecast.formats.xml import has_default_encoding
from rolecast.model import Span
from rolecast.utils.files import read_chunks

Annotation = dict[str, str]

ID = "xmi:id"
MAX_ANNOTATION_COUNT = 10_000_000
_XML_1_1 = re.compile(rb"(\xef\xbb\xbf)?<\?xml\s+version\s*=\s*.1\.1")
_CONTROL_REFERENCE = re.compile(rb"&#(?:0*(?:[1-8]|1[124-9]|2[0-9]|3[01])|x0*(?:[1-8bcefBCEF]|1[0-9a-fA-F]));")
_MAX_REFERENCE_BYTES = 16


class Cas:
    """The initial view of the XMI file ``source``."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._location_by_id: dict[str | None, tuple[str, int]] = {}
        by_tag: dict[str, list[Annotation]] = defaultdict(list)

        def check_size() -> None:
            if sum(map(len, by_tag.values())) > MAX_ANNOTATION_COUNT:
                cause = f"the file has more than {MAX_ANNOTATION_COUNT:,} annotations"
                raise source.build_error(None, cause, "Split it.")

        _parse_elements(source, _create_parser(source), lambda tag, features: by_tag[tag].append(features), check_size)
        self.by_type: dict[str, list[Annotation]] = defaultdict(list)
        """Keyed by the short name of the type. Every subtype of a dependency is a ``Dependency``."""
        for tag, annotations in by_tag.items():
            is_dependency = "Dependent" in annotations[0] and "DependencyType" in annotations[0]
            self.by_type["Dependency" if is_dependency else tag.rpartition(":")[2]] += annotations
        self.by_id = {
            features.get(ID): features
            for type_name, annotations in self.by_type.items()
            if type_name != "Dependency"  # Nothing refers to one.
            for features in annotations
        }
        sofas = sorted(self.by_type["Sofa"], key=lambda sofa: sofa.get("sofaID") != "_InitialView")
        if not sofas:
            raise source.build_error(None, "the file has no text (no Sofa)", "Export it as UIMA CAS XMI.")
        self.text = sofas[0].get("sofaString", "")
        self._utf16_index = Utf16Index(self.text)
        if len(sofas) > 1:
            source.report_unread("the views other than the initial one")
            view_id = sofas[0].get(ID)
            for annotations in self.by_type.values():
                annotations[:] = [features for features in annotations if features.get("sofa", view_id) == view_id]

    def get_offsets(self, annotations: list[Annotation]) -> tuple[list[int], list[int]]:
        """Return the start and the end character offsets of ``annotations``."""
        columns = [[annotation.get(name, "0") for annotation in annotations] for name in ("begin", "end")]
        try:
            starts, ends = (self._utf16_index.convert_offsets(list(map(int, column))) for column in columns)
        except ValueError:
            is_valid = [all(map(is_unsigned_integer, offsets)) for offsets in zip(*columns, strict=True)]
            raise self.build_error(annotations[is_valid.index(False)], "has an offset that is not a number") from None
        for annotation, start, end in zip(annotations, starts, ends, strict=True):
            if not 0 <= start <= end <= len(self.text):
                raise self.build_error(annotation, "does not lie within the text")
        return starts, ends

    def get_span_by_id(self, annotations: list[Annotation]) -> dict[str | None, Span]:
        """Return the character span of each of ``annotations``, by its id."""
        spans = map(Span, *self.get_offsets(annotations))
        return dict(zip((annotation.get(ID) for annotation in annotations), spans, strict=True))

    def resolve_reference(self, annotation: Annotation, target_id: str) -> Annotation:
        """Return the annotation with ``target_id``, to which ``annotation`` refers."""
        if target_id not in self.by_id:
            raise self.build_error(annotation, f"refers to the undefined id {target_id!r}")
        return self.by_id[target_id]

    def build_error(self, annotation: Annotation, predicate: str) -> InputError:
        """Return an error at the line of ``annotation``, whose cause is its type followed by ``predicate``."""
        tag, line_number = self.find_location(annotation)
        return self.source.build_error(line_number, f"the {tag.rpartition(':')[2]} {predicate}")

    def find_location(self, annotation: Annotation) -> tuple[str, int]:
        """Return the tag and the line number of ``annotation``. The first call parses the file again."""
        if not self._location_by_id:
            parser = _create_parser(self.source)

            def record_location(tag: str, features: Annotation) -> None:
                self._location_by_id[features.get(ID)] = tag, parser.CurrentLineNumber

            _parse_elements(self.source, parser, record_location, lambda: None)
        return self._location_by_id[annotation.get(ID)]


def _create_parser(source: Source) -> Any:
    return expat.ParserCreate(None if has_default_encoding(source) else "utf-8")


def _parse_elements(
    source: Source, parser: Any, handle_element: Callable[[str, Annotation], None], check_size: Callable[[], None]
) -> None:
    parser.StartElementHandler = handle_element
    byte_count = 0
    try:
        for chunk in _read_xml_1_0(source):
            parser.Parse(chunk, False)
            check_size()
            byte_count += len(chunk)
            if byte_count - parser.CurrentByteIndex > MAX_RECORD_SIZE:
                raise source.build_error(None, f"an element exceeds {MAX_RECORD_SIZE:,} bytes", "Split the document.")
        parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:  # The last two are for an unusable encoding.
        detail = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else str(error)
        remedy = "Correct the file. If it is not in its declared encoding, pass that with --encoding."
        raise source.build_error(parser.CurrentLineNumber, f"the XML cannot be parsed: {detail}", remedy) from None


def _read_xml_1_0(source: Source) -> Iterator[bytes]:
    """Yield the bytes of ``source``. A control character, which only XML 1.1 allows, becomes a space."""
    chunks = read_chunks(source.path)
    if not has_default_encoding(source):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, source.encoding))
    first_chunk = next(chunks, b"").lstrip()
    if not _XML_1_1.match(first_chunk):
        yield from chain([first_chunk], chunks)
        return
    pending = b""
    for chunk in chain([first_chunk], chunks):
        chunk = pending + chunk
        reference_start = chunk.rfind(b"&", -_MAX_REFERENCE_BYTES)  # A reference may continue in the next chunk.
        end = len(chunk) if reference_start < 0 else reference_start
        yield _CONTROL_REFERENCE.sub(b" ", chunk[:end])
        pending = chunk[end:]
    yield _CONTROL_REFERENCE.sub(b" ", pending)
