"""``rolecast.align_sentences``."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rolecast.alignment.sentences.aligner import align_documents
from rolecast.alignment.sentences.lattice import SentenceLink
from rolecast.alignment.settings import AlignerName, AlignerSettings
from rolecast.api.outputs import check_output
from rolecast.corpus.documents import DocumentPair, ParallelDocuments
from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import InputError
from rolecast.execution.work_directory import open_work_directory
from rolecast.model import Sentence
from rolecast.model.options import Device
from rolecast.utils.devices import resolve_device
from rolecast.utils.files import PathLike, get_uncompressed_name, is_stream, write_text
from rolecast.utils.workers import open_thread_pool

_COLUMNS = ("source", "target", "confidence", "document", "source_offsets", "target_offsets")
_SEPARATOR = re.compile(r"[\t\r\n]")
_SPREADSHEET_PREFIXES = ("=", "+", "-", "@", '"')


class SentenceAlignmentResult(NamedTuple):
    """Counts of what was written."""

    pairs: int
    """Links with sentences on both sides."""
    merged: int
    """Those of ``pairs`` that have several sentences on a side."""
    unmatched_source: int
    unmatched_target: int


def align_sentences(
    source: PathLike,
    target: PathLike,
    *,
    source_lang: str,
    target_lang: str,
    output: PathLike,
    segmented: bool = False,
    indices: PathLike | None = None,
    aligner: AlignerName = "auto",
    encoder: PathLike = DEFAULT_ENCODER,
    encoding: str = "utf-8",
    device: Device = "auto",
    workers: int | None = None,
) -> SentenceAlignmentResult:
    """Split documents and their translations into sentences, and pair the sentences.

    Args:
        source: Plain text, a Word, HTML or subtitle file, a corpus, or a directory of documents.
        target: The translation. The files of two directories are paired by name.
        source_lang: The source's language code.
        target_lang: The target's language code.
        output: The TSV file to write, with a row per link, or ``-`` for standard output.
        segmented: Whether each line is already one sentence.
        indices: A file for the links as sentence indices from 0, such as ``[0]:[0, 1]``. If an input is a directory,
            this is a directory too, with a file per document.
        aligner: ``statistical`` uses only lengths and a lexicon, and ``encoder`` only the encoder. Otherwise the
            encoder is used if it supports both languages.
        encoder: The encoder, as a Hugging Face name or a directory.
        encoding: The text encoding of both sides, or one for each: ``utf-8,cp1252``.
        device: Where the encoder runs: ``cpu``, ``cuda``, or ``auto`` for a GPU if there is one.
        workers: The number of cores to use. None selects all.

    Returns:
        The numbers of pairs and of unmatched sentences.
    """
    settings = AlignerSettings(aligner, str(encoder), device=resolve_device(device, None))
    text = ParallelDocuments(source, target, (source_lang, target_lang), encoding=encoding, segmented=segmented)
    if get_uncompressed_name(output).suffix.lower() in (".csv", ".tmx", ".xlsx"):
        raise InputError(output, None, "the pairs are written as tab-separated text", "Name the output PAIRS.tsv.")
    check_output(output, *text.files, kind="table")
    documents = text.read_document_pairs()
    index_paths = []
    if indices is not None:
        index_paths = (
            [Path(indices, f"{name}.txt") for name, _, _ in documents] if text.is_paired_by_name else [Path(indices)]
        )
    for path in index_paths:
        check_output(path, *text.files, kind="text")
        if path.resolve() == Path(output).resolve() and not is_stream(path):
            raise InputError(path, None, "--indices would overwrite the pairs", "Choose another path.")

    with open_thread_pool(workers) as pool, open_work_directory(output) as work_directory:
        links_by_document = align_documents(documents, settings, pool, work_directory)
    with write_text(output) as stream:
        stream.write("\t".join(_COLUMNS) + "\n")
        for document, links in zip(documents, links_by_document, strict=True):
            stream.writelines(_format_row(document, link) for link in links)
    for path, links in zip(index_paths, links_by_document, strict=False):
        with write_text(path) as stream:
            stream.writelines(f"{link.format_indices()}\n" for link in links)
    shapes = [(len(link.source), len(link.target)) for links in links_by_document for link in links]
    return SentenceAlignmentResult(
        sum(map(all, shapes)), sum(sum(shape) > 2 for shape in shapes), shapes.count((1, 0)), shapes.count((0, 1))
    )


def _format_row(document: DocumentPair, link: SentenceLink) -> str:
    sides = [document.source[index] for index in link.source], [document.target[index] for index in link.target]
    texts = (" ".join(sentence.text for sentence in sentences) for sentences in sides)
    cells = (*texts, f"{link.confidence:.3f}", document.name, *map(_format_offsets, sides))
    return "\t".join(map(_escape_cell, cells)) + "\n"


def _format_offsets(sentences: Sequence[Sentence]) -> str:
    """Two dots, since a spreadsheet would read ``3-12`` as a date and ``3:12`` as a time."""
    return " ".join(f"{span.start}..{span.end}" for sentence in sentences if (span := sentence.document_span))


def _escape_cell(text: str) -> str:
    """A leading space, which Rolecast's reader strips, stops a spreadsheet from seeing a formula or a quoted cell."""
    return " " * text.startswith(_SPREADSHEET_PREFIXES) + _SEPARATOR.sub(" ", text)
