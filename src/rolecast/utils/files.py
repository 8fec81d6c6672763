"""File I/O: transparent compression, one definition of a line, and atomic writes."""

import atexit
import codecs
import errno
import io
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import IO, Any, TextIO

from natsort import natsorted, ns
from platformdirs import user_cache_path
from xopen import xopen

from rolecast.errors import InputError, RolecastError

PathLike = str | os.PathLike[str]

_STANDARD_STREAM = "-"
# Under redirection, /dev/stdout is a symlink to a regular file, which must not be replaced.
_STANDARD_OUTPUT_PATHS = _STANDARD_STREAM, "/dev/stdout"
MAX_LINE_CHARACTERS = 10_000_000
_CHUNK_BYTES = 1 << 18
_MAX_EXTENSION_LENGTH = 30
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_UNSUPPORTED_FORMAT_REMEDIES = {
    ".docx": "Pass --documents to extract its sentences, or save it as UTF-8 text, with one sentence per line.",
    **dict.fromkeys((".doc", ".odt", ".pdf"), "Save it as UTF-8 text, with one sentence per line."),
    ".xlsx": "Pass a workbook alone, as parallel text, or save it as CSV in UTF-8.",
    **dict.fromkeys((".xls", ".ods"), "Save it as .xlsx, or as CSV in UTF-8."),
    **dict.fromkeys((".zip", ".tar", ".tgz"), "Extract it, and pass the directory or a file in it."),
}
_CAPACITY_ERRORS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class DecodingError(InputError):
    """A text file is not in the expected encoding."""


def sort_naturally(paths: Iterable[Path]) -> list[Path]:
    """Return ``paths`` in a file manager's order: ``2.txt`` before ``10.txt``, and ignoring case."""
    return natsorted(sorted(paths), alg=ns.PATH | ns.IGNORECASE)


def get_uncompressed_name(path: PathLike) -> Path:
    """Return the file name of ``path`` without its compression suffix: ``a.txt`` for ``data/a.txt.gz``."""
    name = Path(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in _COMPRESSION_SUFFIXES else name


def get_cache_directory() -> Path:
    """Return the directory of downloads and converted models: ``ROLECAST_CACHE``, or the user's cache directory."""
    return Path(os.environ.get("ROLECAST_CACHE") or user_cache_path("rolecast"))


def is_stream(path: PathLike) -> bool:
    """Return whether ``path`` is a standard stream, a pipe or a character device."""
    return os.fspath(path) in _STANDARD_OUTPUT_PATHS or Path(path).is_fifo() or Path(path).is_char_device()


@cache
def _spool_stream(name: str) -> str:
    """Return a temporary copy's path. A pipe can be read only once, but readers make many passes."""
    with tempfile.NamedTemporaryFile(prefix="rolecast-", delete=False) as copy, ExitStack() as stack:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        stream = sys.stdin.buffer if name == _STANDARD_STREAM else stack.enter_context(Path(name).open("rb"))
        with name_write_errors(copy.name):
            shutil.copyfileobj(stream, copy)
            copy.flush()
    return copy.name


def read_chunks(path: PathLike) -> Iterator[bytes]:
    """Yield the decompressed bytes of ``path`` in chunks. Raises ``InputError`` if it cannot be read."""
    try:
        with xopen(_spool_stream(os.fspath(path)) if is_stream(path) else path, "rb", threads=0) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk
    except FileNotFoundError:
        raise InputError(path, None, "there is no such file", "Check the path.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(path, None, str(error.strerror).lower(), "Pass a readable file.") from None
    except Exception as error:  # Each compression library raises a different exception type.
        cause = f"it cannot be read or decompressed ({error})"
        remedy = "It may be truncated or have the wrong extension. Download or compress it again."
        raise InputError(path, None, cause, remedy) from None


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Return an iterator over the lines of ``path``, decoded as ``encoding``, without line terminators.

    A line ends at ``\\n`` or ``\\r\\n`` and nowhere else: U+2028 and U+0085 are ordinary characters.
    """
    return chain.from_iterable(read_line_batches(path, encoding))


def read_line_batches(path: PathLike, encoding: str) -> Iterator[list[str]]:
    """Yield the lines of :func:`read_lines` for ``path`` and ``encoding``, as one list per chunk."""
    try:
        "".encode(encoding)  # Rejects codecs that are not text encodings, such as zlib.
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise RolecastError(
            f"--encoding {encoding} is not a known text encoding. Try utf-8, cp1252 or utf-16."
        ) from None
    line_count, partial_line = 0, ""
    for chunk in chain(read_chunks(path), [b""]):
        try:
            text = partial_line + decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            valid_prefix = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise _build_decoding_error(path, line_count + valid_prefix.count(b"\n") + 1, encoding) from None
        if "\0" in text:
            raise _build_decoding_error(path, line_count + text.count("\n", 0, text.index("\0")) + 1, encoding)
        if "\ufeff" in text:  # Concatenated files have a byte-order mark at the start of each part.
            text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        lines = text.split("\n")
        if len(lines[0]) > MAX_LINE_CHARACTERS:  # Later lines are shorter than one chunk.
            cause = f"the line has more than {MAX_LINE_CHARACTERS:,} characters"
            raise InputError(path, line_count + 1, cause, "Use one line per sentence.")
        partial_line = lines.pop()
        line_count += len(lines)
        # A file that was converted to CRLF twice has two carriage returns per line.
        yield [line.rstrip("\r") for line in lines] if "\r" in text else lines
    if last_line := partial_line.rstrip("\r"):
        if not line_count and "\r" in last_line:
            raise InputError(path, 1, "the lines end in a bare carriage return", "Save it with LF or CRLF newlines.")
        yield [last_line]


def _build_decoding_error(path: PathLike, line: int, encoding: str) -> InputError:
    if (suffix := get_uncompressed_name(path).suffix.lower()) in _UNSUPPORTED_FORMAT_REMEDIES:
        return InputError(path, None, f"{suffix} files cannot be read as text", _UNSUPPORTED_FORMAT_REMEDIES[suffix])
    remedy = "Save it as UTF-8, or pass the encoding of a text or corpus with --encoding, such as cp1252 or utf-16."
    return DecodingError(path, line, f"this is not {encoding} text", remedy)


@contextmanager
def name_write_errors(path: PathLike) -> Iterator[None]:
    """Attribute a full disk in the block to ``path``. Python names a file only in the errors of opening it."""
    try:
        yield
    except OSError as error:
        # NumPy reports a short write with no errno.
        if error.errno is None and str(error).endswith(" written"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), os.fspath(path)) from error
        if error.errno in _CAPACITY_ERRORS and error.filename is None:
            error.filename = os.fspath(path)
        raise


def reject_read_only(path: PathLike) -> None:
    """Raise ``InputError`` if ``path`` is a read-only file. Renaming another file over it would ignore that."""
    # The mode bits matter to root, whom os.access allows to write any file.
    if Path(path).is_file() and not (Path(path).stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(path, None, "this file is read-only", "Choose another output path, or make it writable.")


@contextmanager
def stage_output(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to ``path`` if the block raises no exception."""
    reject_read_only(path)
    destination = Path(path).resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    extension = "".join(Path(path).suffixes[-2:])[-_MAX_EXTENSION_LENGTH:].lower()  # It selects layout and compression.
    temporary = destination.with_name(f".{uuid.uuid4().hex}{extension}")
    try:
        with name_write_errors(path):
            yield temporary
        if destination.exists():
            shutil.copymode(destination, temporary)
        temporary.replace(destination)
    except OSError as error:
        if str(error.filename).startswith(str(temporary)):
            error.filename = os.fspath(path) + str(error.filename).removeprefix(str(temporary))
        raise
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        temporary.unlink(missing_ok=True)


@contextmanager
def write_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Yield a stream that writes ``path`` atomically, compressed according to its suffix. ``-`` is standard output."""
    if os.fspath(path) in _STANDARD_OUTPUT_PATHS:
        sys.stdout.flush()
        with name_write_errors("standard output"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    elif is_stream(path):
        with name_write_errors(path), Path(path).open("wb") as pipe:
            yield pipe
    elif Path(path).is_dir():
        raise InputError(path, None, "this is a directory", "Pass a file path as the output.")
    else:
        with stage_output(path) as temporary, xopen(temporary, "wb", threads=0) as stream:
            yield stream


@contextmanager
def write_text(path: PathLike) -> Iterator[TextIO]:
    """Yield a UTF-8 text stream with ``\\n`` newlines, which writes ``path`` as :func:`write_bytes` does."""
    with write_bytes(path) as stream:
        buffer: Any = stream
        text = io.TextIOWrapper(buffer, encoding="utf-8", newline="\n")
        try:
            yield text
        finally:
            text.detach()


def reject_input_overwrite(output: PathLike, *inputs: PathLike | None) -> None:
    """Raise ``InputError`` if ``output`` is the same file as any of ``inputs``, including through a link."""
    if is_stream(output) or not Path(output).exists():
        return
    for path in inputs:
        if path is not None and not is_stream(path) and Path(path).exists() and Path(path).samefile(output):
            raise InputError(output, None, "the output would overwrite its own input", "Choose another output path.")


def rename_to_backup(path: Path) -> Path:
    """Rename ``path`` to ``previous-NAME``, or to ``previous2-NAME`` and so on, and return the new path."""
    candidates = (path.with_name(f"previous{number if number > 1 else ''}-{path.name}") for number in count(1))
    return path.rename(next(candidate for candidate in candidates if not candidate.exists()))
