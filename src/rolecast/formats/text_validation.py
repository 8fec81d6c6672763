"""Rejection of files that would be misread as one sentence per line: tables, markup and hard-wrapped prose."""

import re
from itertools import islice

from rolecast.formats.line_wrapping import is_hard_wrapped
from rolecast.formats.streams import Source
from rolecast.formats.table_rows import detect_separator, get_extension, read_sample_lines

_WHOLE_LINES_REMEDY = "To read its lines as they are, specify the format as text."
_DOCUMENT_REMEDY = "Pass --documents to `transfer` or `label`, or save it with one sentence per line."
_EXPORT_REMEDY = "Save its sentences as plain text, one per line."
_JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_SIGNATURES = {
    "RTF": (r"\{\\rtf\d", "Save it as plain text, and pass --documents unless it has one sentence per line."),
    "HTML": (r"(?i)(<!--(?:[^-]|-[^-])*+-->\s*)*<(!doctype\s+html|html|head|body|meta)[\s>]", _DOCUMENT_REMEDY),
    "JSON": (
        rf"[\[\s]*+\{{\s*{_JSON_STRING}\s*:|\[[\[\s]*+{_JSON_STRING}\s*(,\s*\"|\][\s\]]*+(\Z|,\s*\[|\[))",
        _EXPORT_REMEDY,
    ),
    "a subtitle file": (r"WEBVTT\b|\[Script Info\]|\d+\s*\n[\d:,.]+ *--> *[\d:,.]+", _DOCUMENT_REMEDY),
    "LaTeX": (r"(%.*\n)*+\\documentclass\b", _EXPORT_REMEDY),
    "PDF": (r"%PDF-\d", "Save it as plain text, and pass --documents."),
}
"""The pattern of a file's start, and the remedy, by the name in the message."""
_HTML_BLOCK_TAG = re.compile(
    r"</(p|div|li|[uo]l|h[1-6]|t[dr]|table|section|article|blockquote)>|^\s*<p>", re.IGNORECASE
)
_XML_ELEMENT = re.compile(r"\s*<(?!(?:s snum|[biu]|em|strong|font)\b)([\w:-]++)[^<>]*+>.*</\1>\s*")
_WRAP_SAMPLE_SIZE = 2000
_MIN_WRAPPED_LINE_COUNT = 4


def check_plain_text(source: Source) -> None:
    """Raise ``InputError`` if ``source`` evidently does not have one language's sentences, one per line."""
    reject_markup(source)
    if _is_table(source):
        remedy = f"Pass a file with one language's sentences only. {_WHOLE_LINES_REMEDY}"
        raise source.build_error(None, "this is a table or parallel text, not one sentence per line", remedy)
    lines = list(islice(source.read_lines(), _WRAP_SAMPLE_SIZE))
    if len(lines) >= _MIN_WRAPPED_LINE_COUNT and is_hard_wrapped(lines):
        cause = "the text is wrapped at a fixed width, so its lines are not sentences"
        raise source.build_error(None, cause, f"{_DOCUMENT_REMEDY} {_WHOLE_LINES_REMEDY}")


def reject_markup(source: Source, *, is_table: bool = False) -> None:
    """Raise ``InputError`` if ``source`` is markup. With ``is_table``, its cells may contain tags."""
    lines = read_sample_lines(source)
    prefix = "\n".join(lines).lstrip()
    matches = [(name, remedy) for name, (pattern, remedy) in _SIGNATURES.items() if re.match(pattern, prefix)]
    if not is_table and 3 * sum(bool(_HTML_BLOCK_TAG.search(line)) for line in lines) > len(lines):
        matches.append(("HTML", _DOCUMENT_REMEDY))
    if not is_table and 2 * sum(bool(_XML_ELEMENT.fullmatch(line)) for line in lines) > len(lines):
        matches.append(("XML or SGML", _EXPORT_REMEDY))
    if matches:
        name, remedy = matches[0]
        remedy = remedy if is_table else f"{remedy} {_WHOLE_LINES_REMEDY}"
        raise source.build_error(None, f"this is {name}, not plain text with one sentence per line", remedy)


def _is_table(source: Source) -> bool:
    if (separator := detect_separator(source)) != "\t" or get_extension(source) == ".csv":
        return separator is not None
    # Stray tabs, and tabs between tokens, vary in number from line to line.
    tab_counts = [line.count("\t") for line in read_sample_lines(source)]
    mode_frequency = max(map(tab_counts.count, set(tab_counts) - {0}), default=0)
    return mode_frequency > (0 if get_extension(source) == ".tsv" else max(len(tab_counts) / 2, 2))
