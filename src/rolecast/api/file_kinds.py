"""What kind of file an existing output is, so that a model never replaces a corpus, nor a corpus a text."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Literal

from rolecast.corpus.statement_file import is_statement
from rolecast.errors import RolecastError
from rolecast.formats import is_parallel, read_corpus, read_links
from rolecast.formats.detection import detect_input_format
from rolecast.formats.streams import Source
from rolecast.labellers.storage import read_labeller_info
from rolecast.publishing.tables import TABLE_FORMATS, is_table_header
from rolecast.utils.files import get_uncompressed_name, read_lines
from rolecast.utils.model_files import read_header

FileKind = Literal["corpus", "text", "links", "table", "label_table", "labeller", "aligner", "statement"]

KIND_DESCRIPTIONS: dict[FileKind | None, str] = {
    "corpus": "a corpus",
    "text": "a text file",
    "links": "a file of word links",
    "table": "a table or parallel text",
    "label_table": "a table of labels",
    "labeller": "a labeller",
    "aligner": "an alignment model",
    "statement": "a data statement",
    None: "a file of another kind",
}
_SAMPLE_SIZE = 100


def get_format_kind(format: str) -> FileKind:
    """Return the kind of a file in the output format ``format``."""
    return "text" if format == "text" else "label_table" if format in TABLE_FORMATS else "corpus"


def detect_file_kind(path: Path) -> FileKind | None:
    """Return the kind of the file ``path``, judged by its content, or None if Rolecast writes no such file."""
    if not _succeeds(lambda: _read_sample(read_lines(path))):
        if _succeeds(lambda: read_labeller_info(path)):
            return "labeller"
        if _succeeds(lambda: read_header(path, object)):
            return "aligner"
        return "label_table" if path.suffix.lower() == ".parquet" else None
    if is_statement(path):
        return "statement"
    if is_table_header(next(read_lines(path), "")):
        return "label_table"
    if get_uncompressed_name(path).suffix.lower() == ".csv" or _succeeds(lambda: is_parallel(path)):
        return "table"
    if _succeeds(lambda: detect_input_format(Source(path)) != "text"):
        return "corpus"
    if _succeeds(lambda: any(_read_sample(read_links(path)))):
        return "links"
    return "text" if _succeeds(lambda: detect_input_format(Source(path))) else None


def is_blank(path: Path) -> bool:
    """Return whether the file ``path`` has only whitespace, as have the links of pairs that were all skipped."""
    return _succeeds(lambda: not any(map(str.strip, read_lines(path))))


def is_readable_as(path: Path, format: str) -> bool:
    """Return whether the first sentences of ``path`` parse as ``format``, which detection cannot always tell."""
    return _succeeds(lambda: _read_sample(read_corpus(path, format)))


def _read_sample(items: Iterable[object]) -> list[object]:
    return list(islice(items, _SAMPLE_SIZE))


def _succeeds(probe: Callable[[], object]) -> bool:
    try:
        return bool(probe())
    except RolecastError:
        return False
