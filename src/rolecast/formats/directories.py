"""Corpus output as a directory, with a file per document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from rolecast.errors import InputError
from rolecast.formats.framenet_writer import NAMESPACE, ROOT_END_TAG, FrameNetSerializer
from rolecast.formats.streams import NO_SENSE
from rolecast.formats.xml import DECLARATION, format_attributes
from rolecast.model import Sentence
from rolecast.utils.files import PathLike, sort_naturally, stage_output, write_text

_DOCUMENT_ORDER_LOSS = "documents' order (a directory is read in file name order)"
_MAX_STEM_BYTES = 200


@contextmanager
def stage_directory(path: PathLike) -> Iterator[Path]:
    """Yield a temporary directory that is renamed to ``path`` on success. ``path`` must be absent or empty."""
    if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
        remedy = "Pass a new directory, or a file."
        raise InputError(path, None, "the path exists, and is not an empty directory", remedy)
    with stage_output(path) as directory:
        directory.mkdir()
        yield directory


def sanitize_file_name(name: str) -> str:
    """Return ``name`` as a file name that is valid on any system."""
    safe_name = re.sub(r"[^\w.+=,@-]|^\.|\.(?=\.)", "_", name)
    return safe_name.encode()[-_MAX_STEM_BYTES:].decode(errors="ignore")  # Truncation can split a character.


def _reserve_file_name(name: str, reserved_names: set[str]) -> str:
    """Return a sanitized ``name`` that is not in ``reserved_names``, ignoring case, and add it to that set."""
    stem = candidate = sanitize_file_name(name)
    if candidate.lower() in reserved_names:
        candidate = f"{stem}-{len(reserved_names)}"
    while candidate.lower() in reserved_names:
        candidate += "_"
    reserved_names.add(candidate.lower())
    return candidate


def group_by_document(sentences: Iterable[Sentence]) -> Iterator[tuple[str, Iterator[Sentence]]]:
    """Yield a file stem and the consecutive ``sentences`` of each document. The stems sort in corpus order."""
    for group_number, (document, group) in enumerate(groupby(sentences, lambda sentence: sentence.document), 1):
        yield f"{group_number:05}-{sanitize_file_name(document or 'corpus')}", group


def write_framenet_release(
    sentences: Iterable[Sentence], directory: Path, losses: Counter[str], language: str | None
) -> None:
    """Write a corpus in the layout of a FrameNet release, with the indexes and stub frame files that NLTK requires.

    Args:
        sentences: The sentences to write.
        directory: An empty output directory.
        losses: Updated with the data that cannot be stored.
        language: The corpus language, which is appended to the corpus names of translated documents.
    """
    serializer = FrameNetSerializer(losses, language)
    file_by_document: dict[str | None, Path] = {}
    reserved_names: set[str] = set()
    previous_file = directory
    for name in ("fulltext", "frame", "lu"):
        (directory / name).mkdir()
    for document, group in groupby(sentences, lambda sentence: sentence.document):
        fragments = map(serializer.format_sentence, group)
        first_fragment = next(fragments)  # This registers the document with the serializer.
        if document not in file_by_document:
            # NLTK derives the file name from the names in the index.
            corpus_attributes, document_attributes = serializer.documents[document]
            corpus_name = corpus_attributes["name"] = sanitize_file_name(corpus_attributes["name"])[-40:].lstrip(".")
            document_name = document_attributes["name"] = _reserve_file_name(
                document_attributes["name"], reserved_names
            )
            file_by_document[document] = directory / "fulltext" / f"{corpus_name}__{document_name}.xml"
            first_fragment = serializer.format_header([document]) + first_fragment
        file = file_by_document[document]
        losses[_DOCUMENT_ORDER_LOSS] += (
            previous_file != directory and sort_naturally([file, previous_file])[0] != previous_file
        )
        previous_file = file
        with file.open("a", encoding="utf-8", newline="\n") as stream:
            stream.write(first_fragment)
            stream.writelines(fragments)
    for file in file_by_document.values():
        with file.open("a", encoding="utf-8", newline="\n") as stream:
            stream.write(ROOT_END_TAG)
    write_xml(directory / "fulltextIndex.xml", "fulltextIndex", serializer.format_corpora(file_by_document))
    _write_frame_files(serializer.frame_ids, directory)
    for name, root_name in (("luIndex", "luIndex"), ("frRelation", "frameRelations"), ("semTypes", "semTypes")):
        write_xml(directory / f"{name}.xml", root_name, "")


def _write_frame_files(frame_ids: dict[str, str], directory: Path) -> None:
    index_entries = []
    for name, frame_id in frame_ids.items():
        attributes = format_attributes({"ID": frame_id, "name": name}, Counter())
        index_entries.append(f" <frame{attributes}/>\n")
        if name in (sanitize_file_name(name), NO_SENSE):
            write_xml(directory / "frame" / f"{name}.xml", "frame", "<definition>-</definition>\n", attributes)
    write_xml(directory / "frameIndex.xml", "frameIndex", "".join(index_entries))


def write_xml(path: Path, root_name: str, content: str, attributes: str = "") -> None:
    """Write to ``path`` a FrameNet element ``root_name`` with the formatted ``attributes`` and ``content``."""
    with write_text(path) as stream:
        stream.write(f"{DECLARATION}<{root_name}{attributes} {NAMESPACE}>\n{content}</{root_name}>\n")
