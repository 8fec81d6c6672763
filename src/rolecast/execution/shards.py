"""Shard files: compressed JSON lines, after a header line with the format version."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from rolecast.errors import InputError
from rolecast.utils.files import read_chunks, write_bytes

RecordType = TypeVar("RecordType")

FORMAT_VERSION = 1
SHARD_EXTENSION = ".jsonl.gz"
_HEADER = b'{"rolecast_shard":%d}\n' % FORMAT_VERSION
_HEADER_PATTERN = re.compile(rb'\{"rolecast_shard":([1-9]\d{0,8})\}\n')
_REMEDY = "Delete it and run `rolecast transfer` again."
_GC_THRESHOLD = 200_000


@contextmanager
def reduce_gc_frequency() -> Iterator[None]:
    """Collect garbage rarely in the block. A shard is millions of acyclic tuples, which each collection traverses."""
    previous_thresholds = gc.get_threshold()
    gc.set_threshold(_GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*previous_thresholds)


def encode_shard(records: Sequence[object]) -> bytes:
    """Return the uncompressed content of a shard file with ``records``."""
    return _HEADER + msgspec.json.Encoder().encode_lines(records)


def write_shard(path: Path, records: Sequence[object]) -> None:
    """Write ``records`` to ``path`` atomically."""
    with write_bytes(path) as stream:
        stream.write(encode_shard(records))


def read_shard(path: Path, record_type: type[RecordType]) -> list[RecordType]:
    """Return the records in ``path`` as ``record_type``, which may declare only the fields that the caller needs."""
    content = b"".join(_read_shard_chunks(path))
    if not (header := _HEADER_PATTERN.match(content)):
        raise InputError(path, 1, "the shard header is missing or malformed", _REMEDY)
    if (version := int(header[1])) > FORMAT_VERSION:
        cause = f"the shard has format version {version}, but the latest supported is {FORMAT_VERSION}"
        raise InputError(path, 1, cause, "Upgrade Rolecast.")
    try:
        return msgspec.json.Decoder(record_type).decode_lines(memoryview(content)[header.end() :])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(path, None, f"the shard cannot be read ({error})", _REMEDY) from error


def verify_shard(path: Path) -> None:
    """Raise ``InputError`` if ``path`` is empty, or fails gzip's check of its length and CRC. It decodes no record."""
    if not sum(map(len, _read_shard_chunks(path))):
        raise InputError(path, None, "the shard is empty", _REMEDY)


def _read_shard_chunks(path: Path) -> Iterator[bytes]:
    try:
        yield from read_chunks(path)
    except InputError as error:
        remedy = _REMEDY if path.exists() else "Run `rolecast transfer` again."
        raise InputError(path, None, f"the shard cannot be read: {error.cause}", remedy) from None
