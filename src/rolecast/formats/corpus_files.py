"""Selection of the files that make up a corpus, and of their format."""

from pathlib import Path

from rolecast.errors import InputError
from rolecast.formats.brat import find_text_file
from rolecast.formats.detection import detect_input_format, detect_xml_format
from rolecast.formats.registry import (
    find_format_by_extension,
)
from rolecast.formats.streams import Source
from rolecast.formats.text_validation import check_plain_text
from rolecast.utils.files import PathLike, get_uncompressed_name, sort_naturally

_IGNORED_PREFIXES = ("README", "LICENSE", "LICENCE", "NOTICE")
_IGNORED_EXTENSIONS = (".md", ".html", ".json", ".xsl", ".xsd", ".css", ".js", ".db", ".ini", ".conf")
_BACKUP_SUFFIXES = ("~", "#", ".bak", ".orig")


def find_words_file(path: Path) -> Path | None:
    """Return the CoNLL-U sibling of a stand-off ``path``, such as ``dev.conllu`` or ``dev-words.conllu.gz``."""
    names = [f"{get_uncompressed_name(path).stem}{suffix}" for suffix in (".conllu", "-words.conllu", ".words.conllu")]
    return next((file for file in sorted(path.parent.iterdir()) if get_uncompressed_name(file).name in names), None)


def list_corpus_files(directory: Path, format: str | None, encoding: str) -> list[PathLike]:
    """Return the corpus files in ``directory``: those in ``format``, as detected in ``encoding``, or all if None."""
    if (directory / "run.json").is_file():
        remedy = "Export its corpus with `rolecast convert`, and pass the exported file."
        raise InputError(directory, None, "this is a run directory", remedy)
    if (directory / "fulltext").is_dir():  # A FrameNet release, whose other XML files are not corpora.
        directory /= "fulltext"
    files: list[PathLike] = [
        file
        for file in sort_naturally(directory.rglob("*"))
        if file.is_file()
        and not any(component.startswith(".") for component in file.relative_to(directory).parts)
        and not file.name.upper().startswith(_IGNORED_PREFIXES)
        and not file.name.lower().endswith(_IGNORED_EXTENSIONS + _BACKUP_SUFFIXES)
        and not (find_format_by_extension(file) == "framenet" and detect_xml_format(file) == "xml")
        and (
            format is None
            or detect_input_format(Source(file, encoding)) == format
            or find_format_by_extension(file) is None
        )
    ]
    text_files = {find_text_file(file) for file in files if find_format_by_extension(file) == "brat"}
    files = [file for file in files if file not in text_files]
    if not files:
        raise InputError(directory, None, f"the directory has no {format or 'corpus'} file", "Check the path.")
    return files


def detect_common_format(path: PathLike, sources: list[Source]) -> str:
    """Return the format of ``sources``, the files at ``path``. Raises ``InputError`` if they have several."""
    file_name_by_format = {detect_input_format(source): Path(source.path).name for source in sources}
    if len(file_name_by_format) > 1:
        examples = ", ".join(f"{format} ({file_name})" for format, file_name in file_name_by_format.items())
        remedy = "Select a format with --from, or pass a single file."
        raise InputError(path, None, f"the directory mixes formats: {examples}", remedy)
    (format,) = file_name_by_format
    if format == "text":
        for source in sources:
            check_plain_text(source)
    return format
