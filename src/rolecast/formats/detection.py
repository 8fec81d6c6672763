"""Detection of an input file's format from its XML root element, its extension and its first lines."""

import re
from itertools import islice, pairwise

from rolecast.formats.bio import TAG_PATTERN
from rolecast.formats.layout_detection import detect_layout, read_sample
from rolecast.formats.registry import INPUT_FORMAT_CHOICES, find_format_by_extension
from rolecast.formats.streams import Source
from rolecast.formats.xml import find_root_name, has_xml_declaration
from rolecast.utils.files import PathLike, get_uncompressed_name, read_chunks

_FORMAT_BY_ROOT_NAME = {
    "fullTextAnnotation": "framenet",
    "lexUnit": "framenet",
    "corpus": "salsa",
    "XMI": "xmi",
    "tmx": "tmx",
}
_ANNOTATION_CELL = re.compile(r"_|[^\s*]*\*\)*|[BIES]-[A-Z]\S*")
_CELL_SEPARATOR = re.compile(r"[\t ,;]+")
_SAMPLE_LINE_COUNT = 300


def detect_xml_format(path: PathLike) -> str | None:
    """Return the format that the root element of ``path`` implies, ``xml`` for other XML, or None for non-XML."""
    prefix = next(read_chunks(path), b"")
    if format := _FORMAT_BY_ROOT_NAME.get(find_root_name(prefix) or ""):
        return format
    return "xml" if has_xml_declaration(prefix) else None


def detect_input_format(source: Source) -> str:
    """Return the corpus format of ``source``. Raises ``InputError`` for a file that is in no corpus format."""
    xml_format, extension_format = detect_xml_format(source.path), find_format_by_extension(source.path)
    if xml_format == "tmx":
        raise source.build_error(None, "this is a translation memory, not a corpus", "Pass it as parallel text.")
    if xml_format == "xml":
        cause = "this XML is not FrameNet, SALSA or UIMA XMI"
        raise source.build_error(None, cause, f"The supported formats are {INPUT_FORMAT_CHOICES}.")
    if xml_format:
        return xml_format
    if extension_format not in (None, "text", "conllu"):
        return extension_format
    lines = [line for line in islice(source.read_lines(), _SAMPLE_LINE_COUNT) if line.strip()]
    if lines and re.match(r"#\s*global\.columns", lines[0]):
        return "conllup"
    if lines and re.match(r'\{\s*"rolecast"', lines[0]):
        return "jsonl"
    if lines and lines[0].lstrip('"').startswith("#FORMAT=WebAnno TSV"):
        return "webanno"
    if extension_format == "conllu":
        return "conllu"
    if column_format := _detect_column_format(source, lines):
        return column_format
    if get_uncompressed_name(source.path).suffix.lower().startswith(".conll"):
        remedy = f"Pass --from with one of {INPUT_FORMAT_CHOICES}."
        raise source.build_error(None, "the columns match no supported format", remedy)
    if _has_annotation_columns(lines):  # As text, each row would become a sentence.
        remedy = "Separate the columns by tabs, with nothing above them. To read whole lines, pass --from text."
        raise source.build_error(None, "the file has a word per row, but in no supported layout", remedy)
    return "text"


def _has_annotation_columns(lines: list[str]) -> bool:
    """Return whether most of ``lines`` are rows of single words with a word number, tags, brackets or placeholders."""
    lines = [line.strip() for line in lines if not line.startswith(("#", "`"))]
    rows = [[cell.strip('"') for cell in _CELL_SEPARATOR.split(line)] for line in lines]
    # A sentence has spaces too, so spaces count as separators only if neighbouring rows are equally wide.
    is_rectangular = 2 * sum(len(row) == len(next_row) for row, next_row in pairwise(rows)) > len(rows)

    def is_annotated(line: str, row: list[str]) -> bool:
        if " " in line and not is_rectangular:
            return False
        if " " not in line and ("O" in row[1:] or (len(row) > 6 and row[0].isdigit())):
            return True
        cell_count = sum(1 if _ANNOTATION_CELL.fullmatch(cell) else 0.5 * (cell == "-") for cell in row[1:])
        return cell_count >= max(1, len(row) / 6)

    return 2 * sum(map(is_annotated, lines, rows)) >= len(rows) > 0


def _detect_column_format(source: Source, lines: list[str]) -> str | None:
    rows = [line.split("\t") if "\t" in line else line.split() for line in lines if not line.startswith(("#", "-DOC"))]
    rows = [[cell.strip() for cell in row] for row in rows]
    if not rows or (len(rows) == 1 and not any("\t" in line for line in lines)):
        return None
    sample = read_sample(source)
    if layout := detect_layout(sample, strict=True):
        return layout.format
    word_rows = [row for row in rows if row[0].isdigit()]
    is_numbered = word_rows and all(re.fullmatch(r"\d+([-.]\d+)?", row[0]) for row in rows) and word_rows[0][0] == "1"
    if is_numbered and all(len(row) >= 10 and re.fullmatch(r"\d+|_", row[6]) for row in word_rows):
        has_conll09_heads = all(row[8].isdigit() or row[9].isdigit() for row in word_rows)
        if not has_conll09_heads:
            return "conllu"
    if layout := detect_layout(sample):
        return layout.format
    all_tagged = all(len(row) <= 6 and any(map(TAG_PATTERN.fullmatch, row[1:])) for row in rows)
    return "bio" if all_tagged and any("O" in row for row in rows) else None
