"""Every kind of output that labelled sentences can be written as: a corpus format, a table or the bracket view."""

from collections import Counter
from collections.abc import Iterable

from rolecast.errors import InputError, RolecastError
from rolecast.formats import FORMATS, resolve_output_format, write_corpus
from rolecast.formats.corpus import is_directory_path
from rolecast.formats.registry import INPUT_FORMATS
from rolecast.model import CorpusInfo, Sentence
from rolecast.publishing.tables import TABLE_FORMATS, check_table_dependencies, write_table
from rolecast.rendering.text import render_sentence_text
from rolecast.utils.files import PathLike, get_uncompressed_name, is_stream, write_text

BRACKETS_FORMAT = "brackets"
FRAMES_FORMAT = "frames"
"""A lexicon, which only ``convert`` writes."""
_WRITE_ONLY_FORMATS = (*TABLE_FORMATS, BRACKETS_FORMAT)


def resolve_format(path: PathLike, format: str | None = None) -> str:
    """Return ``format`` after validating it or, if it is None, the format that the extension of ``path`` implies."""
    extension = get_uncompressed_name(path).suffix.lower().removeprefix(".")
    format = format or (extension if extension in TABLE_FORMATS else None)
    if format and format not in (choices := (*FORMATS, *_WRITE_ONLY_FORMATS)):
        if format in INPUT_FORMATS:
            return resolve_output_format(path, format)  # Its error says that the format can only be read.
        listing = f"{', '.join(choices)} or, for `convert`, {FRAMES_FORMAT}"
        raise RolecastError(f"There is no format named {format!r}. Choose from {listing}.")
    if format not in _WRITE_ONLY_FORMATS:
        return resolve_output_format(path, format)
    if is_directory_path(path):
        raise InputError(path, None, f"{format} is written as one file, and this is a directory", "Pass a file.")
    if format == BRACKETS_FORMAT and not is_stream(path):
        raise InputError(path, None, "the bracket view is for reading", "Print it, and redirect it to a file.")
    check_table_dependencies(format)
    return format


def write_output(sentences: Iterable[Sentence], path: PathLike, format: str, info: CorpusInfo) -> Counter[str]:
    """Write ``sentences`` of the corpus ``info`` to ``path``, and return counts of what ``format`` cannot represent.

    A table and the bracket view are not corpus formats, and count nothing.
    """
    if format in TABLE_FORMATS:
        write_table(sentences, path, format)
    elif format == BRACKETS_FORMAT:
        with write_text(path) as stream:
            stream.writelines(f"{render_sentence_text(sentence)}\n" for sentence in sentences)
    else:
        return write_corpus(sentences, path, format, info=info)
    return Counter()
