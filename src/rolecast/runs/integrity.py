"""Detection of a run's files that were edited or truncated after ``transfer`` wrote them."""

import filecmp
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Raw, Struct
from msgspec.structs import replace

from rolecast.errors import InputError
from rolecast.execution.shards import read_shard, verify_shard
from rolecast.runs.directory import RunDirectory
from rolecast.runs.manifest import Checksum, Manifest
from rolecast.utils.files import read_chunks, rename_to_backup
from rolecast.utils.progress import log

_CHUNK_BYTES = 1 << 18
_RESTORE_REMEDY = "Move it out of the run to keep any edits, or delete it. `rolecast transfer` then writes it again."


class _Words(Struct):
    words: Raw = Raw()


class _PairWords(Struct):
    target: _Words


def record_checksums(run: RunDirectory) -> Manifest:
    """Return the manifest of ``run`` with the checksums of its shards, and of the files that a user may edit."""
    checksums = {path.name: Checksum(_count_lines(path), _compute_crc32(path)) for path in _list_editable_files(run)}
    return replace(run.manifest, checksums=checksums, shards_crc32=_compute_crc32(*run.shard_paths))


def _list_editable_files(*runs: RunDirectory) -> list[Path]:
    paths = {path for run in runs for path in (run.corpus_path, run.export_path, run.lexicon_path)}
    return sorted(filter(Path.is_file, paths))


def _count_lines(path: Path) -> int:
    return sum(chunk.count(b"\n") for chunk in read_chunks(path))


def _compute_crc32(*paths: Path) -> int:
    """Of the bytes on disk, which is much faster than decompressing them."""
    crc32 = 0
    for path in paths:
        with path.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                crc32 = zlib.crc32(chunk, crc32)
    return crc32


def verify_shards(run: RunDirectory) -> None:
    """Raise ``InputError`` if a shard of ``run`` is truncated or corrupt. A missing one is not an error."""
    paths = list(filter(Path.exists, run.shard_paths))
    if _compute_crc32(*paths) != run.manifest.shards_crc32:
        for path in paths:
            verify_shard(path)


def verify_file(run: RunDirectory, path: Path, *, allow_edits: bool = False) -> None:
    """Raise ``InputError`` if the file ``path`` of ``run`` has lost lines or, without ``allow_edits``, has changed."""
    recorded = run.manifest.checksums.get(path.name)
    if not path.is_file() or (recorded is None and path.name != run.corpus_path.name) or _is_unchanged(run, path):
        return
    line_count, expected_count = _count_lines(path), recorded.line_count if recorded else _count_corpus_lines(run)
    if line_count < expected_count:
        cause = f"the file ends after {line_count:,} of its {expected_count:,} lines: it was truncated or edited"
        raise InputError(path, line_count + 1, cause, _RESTORE_REMEDY)
    if recorded and not allow_edits:
        raise InputError(path, None, "the file was edited after `rolecast transfer` wrote it", _RESTORE_REMEDY)


def verify_corpus(run: RunDirectory) -> None:
    """Raise ``InputError`` unless ``corpus.jsonl`` of ``run`` is as ``transfer`` wrote it."""
    if not run.corpus_path.exists():
        raise InputError(run.corpus_path, None, "the file is missing", f"Write it again with: {run.manifest.command}")
    verify_file(run, run.corpus_path)
    path = run.export_path
    if run.manifest.checksums and path != run.corpus_path and path.exists() and not _is_unchanged(run, path):
        log.warning("%s has changed since it was written. Edits to it are not part of the run.", path)


def _count_corpus_lines(run: RunDirectory) -> int:
    """Version 0.1.0 recorded no checksums. The corpus has a header, and a line for each target that has words."""
    shards = (read_shard(path, _PairWords) for path in run.shard_paths if path.exists())
    return 1 + sum(bool(len(pair.target.words)) for shard in shards for pair in shard)


def _is_unchanged(run: RunDirectory, path: Path) -> bool:
    return path.name in run.manifest.checksums and _compute_crc32(path) == run.manifest.checksums[path.name].crc32


@contextmanager
def replace_editable_files(previous_run: RunDirectory | None, run: RunDirectory) -> Iterator[None]:
    """Let the block replace the corpus files and the lexicon of ``previous_run`` with those of ``run``.

    A file that matches no checksum may have edits. It is kept as a backup, unless the block writes the same content.
    """
    backups = {}
    for path in _list_editable_files(run, previous_run or run):
        if not (previous_run and _is_unchanged(previous_run, path)):
            backups[path] = rename_to_backup(path)
        elif path not in (run.corpus_path, run.export_path, run.lexicon_path):
            path.unlink()
    try:
        yield
    finally:
        for path, backup in backups.items():
            if path.exists() and filecmp.cmp(path, backup, shallow=False):
                backup.unlink()
            else:
                log.warning("The previous %s may have manual edits, so it is kept as %s.", path.name, backup)
