"""The files that ``convert`` writes: their paths, and which existing files they may replace or remove."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from rolecast.api.outputs import check_output, find_run
from rolecast.api.writing import FRAMES_FORMAT
from rolecast.corpus.export import SPLIT_NAMES
from rolecast.corpus.statement_file import check_statement
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus, read_corpus
from rolecast.formats.corpus import is_directory_path
from rolecast.publishing.tables import TABLE_FORMATS
from rolecast.runs.integrity import verify_file
from rolecast.utils.files import PathLike, get_uncompressed_name, is_stream, stage_output
from rolecast.utils.progress import log

_SAMPLE_SIZE = 100


def plan_output_paths(output: PathLike, ratios: list[float] | None) -> tuple[dict[str, PathLike], list[PathLike]]:
    """Return the paths to write by split name, and the paths of the splits whose entry in ``ratios`` is 0.

    ``output`` gives the names: ``fr.conllu.gz`` gives ``fr.train.conllu.gz``, and a directory gives subdirectories.
    """
    if ratios is None:
        return {"": output}, []
    if is_stream(output):
        raise RolecastError("--split writes several files, so OUTPUT must be a path and not a stream.")
    path, stem = Path(output), get_uncompressed_name(output).stem.removesuffix(".salsa")
    paths: dict[str, PathLike] = {
        name: f"{path / name}{os.sep}"
        if is_directory_path(output)
        else path.with_name(f"{stem}.{name}{path.name.removeprefix(stem)}")
        for name in SPLIT_NAMES
    }
    stale_paths = [paths.pop(name) for name, ratio in zip(SPLIT_NAMES, ratios, strict=True) if not ratio]
    return paths, stale_paths


def check_export(
    corpus: Corpus,
    format: str,
    output_paths: Iterable[PathLike],
    stale_paths: Iterable[PathLike],
    statement: PathLike | None,
    *other_inputs: PathLike | None,
    overwrite: bool,
) -> None:
    """Raise ``InputError`` if an export would destroy a file, or if its input is a run's truncated corpus.

    Args:
        corpus: What is exported.
        format: The output format.
        output_paths: The files or directories to write.
        stale_paths: The parts of a split that get no sentences, which are removed if they exist.
        statement: The data statement to write, if any.
        other_inputs: Further inputs, which no output may replace.
        overwrite: Whether a text, or a stale part, may be replaced although it has other sentences.
    """
    if (run := find_run(corpus.path.parent)) and run.manifest.finished:
        verify_file(run, corpus.path, allow_edits=True)
    inputs, stale_paths = (*other_inputs, *corpus.files), list(stale_paths)
    for path in (*output_paths, *stale_paths):
        # Any file can be read as text, so its sentences and not its kind show whether it is an earlier export.
        check_output(path, *inputs, format=None if format in ("text", FRAMES_FORMAT) else format, allow_directory=True)
        if format != FRAMES_FORMAT and Path(path).is_dir() and any(Path(path).iterdir()):
            raise InputError(path, None, "the path exists, and is not an empty directory", "Pass a new directory.")
        if statement and Path(statement).resolve() == Path(path).resolve():
            raise InputError(statement, None, "the statement would overwrite the corpus", "Change --statement.")
        is_at_risk = Path(path).is_file() and not is_stream(path) and (format == "text" or path in stale_paths)
        if is_at_risk and not _is_export_of(corpus, path, format):
            check_output(path, format=format)
            if not overwrite:
                effect = "would be left from another split" if path in stale_paths else "would be replaced"
                remedy = "Choose another output path, or pass --overwrite to discard it."
                raise InputError(path, None, f"this file has other sentences than the input, and {effect}", remedy)
    if statement:
        check_output(statement, *inputs)
        check_statement(statement)


def _is_export_of(corpus: Corpus, path: PathLike, format: str) -> bool:
    """Return whether most of the first sentences of ``path`` are in ``corpus``. Formats differ in spacing."""
    if format in TABLE_FORMATS:  # A table cannot be read back.
        return False
    try:
        texts = ("".join(sentence.text.split()) for sentence in read_corpus(path, format))
        unseen_texts = set(islice(filter(None, texts), _SAMPLE_SIZE))
    except InputError:
        return False
    max_unseen_count = len(unseen_texts) // 2
    sentences = iter(corpus)
    while len(unseen_texts) > max_unseen_count and (sentence := next(sentences, None)) is not None:
        unseen_texts -= {"".join(sentence.text.split()), "".join(sentence.words)}
    return len(unseen_texts) <= max_unseen_count


@contextmanager
def stage_parts(paths: Mapping[str, PathLike], stale_paths: Iterable[PathLike]) -> Iterator[dict[str, PathLike]]:
    """Yield the path to write for each of ``paths``. A split's parts replace the previous ones only all together.

    ``stale_paths`` are removed on success.
    """
    with ExitStack() as stack:
        staged_paths = dict(paths)
        for name, path in paths.items():
            if name in SPLIT_NAMES:
                suffix = os.sep if is_directory_path(path) else ""
                staged_paths[name] = f"{stack.enter_context(stage_output(path))}{suffix}"
        yield staged_paths
        for stale_path in filter(Path.is_file, map(Path, stale_paths)):
            stale_path.unlink()
            log.info("Removed %s, which was part of an earlier split.", stale_path)
