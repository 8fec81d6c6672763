"""The container of every trained model: a NumPy archive with a JSON header and named arrays. Nothing is pickled.

The first release wrote aligners, global models and lemma statistics as safetensors files, which are read too.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from zipfile import BadZipFile

import msgspec
import numpy as np
import safetensors.numpy
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from rolecast.errors import InputError
from rolecast.utils.files import PathLike, read_chunks, write_bytes

Header = TypeVar("Header")
Model = TypeVar("Model")
Arrays = dict[str, NDArray[Any]]

_VERSION_KEY = "format_version"
_ARCHIVE_HEADER_KEY = "info"
_SAFETENSORS_HEADER_KEY = "header"
_ZIP_SIGNATURE = b"PK\x03\x04"
_DECODING_ERRORS = BadZipFile, EOFError, KeyError, SafetensorError, ValueError, msgspec.DecodeError, zlib.error
_MAX_CACHED_MODELS = 6


class ModelFormat(NamedTuple):
    """The format version and error text of one kind of model."""

    name: str
    """The noun in error messages, such as ``labeller``."""
    version: int
    """The version that is written. Readers accept it and every earlier one."""
    remedy: str
    """The advice for a malformed file."""
    compressed: bool = False


RUN_MODEL_FORMAT = ModelFormat("model", 2, "Delete it, and repeat the `rolecast transfer` that wrote it.")
"""The format of the global model and the lemma statistics. Version 1 is a safetensors file."""


class _Container(NamedTuple):
    """An open model file of either layout."""

    names: Sequence[str]
    read_array: Callable[[str], NDArray[Any]]
    header_key: str

    def read_header(self, header_type: type[Header]) -> Header:
        return msgspec.json.decode(self.read_array(self.header_key).tobytes(), type=header_type)


def write_model(
    path: PathLike, header: object, model_format: ModelFormat = RUN_MODEL_FORMAT, /, **arrays: NDArray[Any]
) -> None:
    """Atomically write ``header`` as JSON, the version of ``model_format`` and the named ``arrays`` to ``path``."""
    metadata: Arrays = {
        _VERSION_KEY: np.array(model_format.version),
        _ARCHIVE_HEADER_KEY: np.frombuffer(msgspec.json.encode(header), np.uint8),
    }
    save_archive = np.savez_compressed if model_format.compressed else np.savez
    archive = BytesIO()  # The ZIP writer seeks backwards, which a pipe or a compressed stream cannot do.
    save_archive(archive, allow_pickle=False, **metadata, **arrays)
    with write_bytes(path) as stream:
        stream.write(archive.getbuffer())


def read_header(path: PathLike, header_type: type[Header], model_format: ModelFormat = RUN_MODEL_FORMAT) -> Header:
    """Return the header of the model at ``path`` as ``header_type``, without loading its arrays.

    ``model_format`` and the errors are as for :func:`read_model`.
    """
    with _open_model(path, model_format) as container:
        return container.read_header(header_type)


def read_model(
    path: PathLike,
    header_type: type[Header],
    model_format: ModelFormat = RUN_MODEL_FORMAT,
    required_arrays: Sequence[str] = (),
) -> tuple[Header, Arrays]:
    """Read a model file.

    Args:
        path: The file, which may be compressed or a stream.
        header_type: The type that the JSON header is decoded as.
        model_format: The kind of model that is expected.
        required_arrays: The names of the arrays that the file must contain.

    Returns:
        The header, and the arrays by name.

    Raises:
        InputError: The file is malformed, is another kind of model, or has a later format version.
    """
    with _open_model(path, model_format) as container:
        header = container.read_header(header_type)
        names = dict.fromkeys([*container.names, *required_arrays])
        return header, {
            name: container.read_array(name) for name in names if name not in (_VERSION_KEY, container.header_key)
        }


def select_arrays(arrays: Arrays, prefix: str) -> Arrays:
    """Return the ``arrays`` whose names start with ``prefix``, with the prefix removed."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def load_cached(load: Callable[[Path], Model], path: Path) -> Model:
    """Return ``load(path)``, cached in this process until the file at ``path`` is modified or replaced."""
    status = path.stat()
    return cast(Model, _load_revision(load, path, (status.st_ino, status.st_mtime_ns)))


@lru_cache(_MAX_CACHED_MODELS)
def _load_revision(load: Callable[[Path], object], path: Path, revision: tuple[int, int]) -> object:
    """``revision`` is only part of the cache key."""
    return load(path)


@contextmanager
def _open_model(path: PathLike, model_format: ModelFormat) -> Iterator[_Container]:
    """Check the format version, and convert decoding errors in the block to ``InputError``."""
    try:
        with ExitStack() as stack:
            container = _open_container(path, stack)
            # Aligners of the first release have no version array.
            version = int(container.read_array(_VERSION_KEY).item()) if _VERSION_KEY in container.names else 1
            if version > model_format.version:
                cause = (
                    f"this {model_format.name} has format {version}, "
                    f"but this version of Rolecast supports formats up to {model_format.version}"
                )
                raise InputError(path, None, cause, "Upgrade Rolecast.")
            yield container
    except _DECODING_ERRORS as error:
        cause = f"this is not a {model_format.name}, or it is malformed"
        raise InputError(path, None, cause, model_format.remedy) from error


def _open_container(path: PathLike, stack: ExitStack) -> _Container:
    """A regular file is read lazily. A stream or an externally compressed file has no random access, so is buffered."""
    if Path(path).is_file():
        with suppress(OSError, SafetensorError):  # The buffered read below reports the error, if there is one.
            file = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
            if file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE:
                archive = stack.enter_context(NpzFile(file))
                return _Container(archive.files, archive.__getitem__, _ARCHIVE_HEADER_KEY)
            tensors = stack.enter_context(safe_open(path, "numpy"))
            return _Container(tensors.keys(), tensors.get_tensor, _SAFETENSORS_HEADER_KEY)
    content = b"".join(read_chunks(path))
    if content.startswith(_ZIP_SIGNATURE):
        archive = stack.enter_context(NpzFile(BytesIO(content)))
        return _Container(archive.files, archive.__getitem__, _ARCHIVE_HEADER_KEY)
    arrays = safetensors.numpy.load(content)
    return _Container(list(arrays), arrays.__getitem__, _SAFETENSORS_HEADER_KEY)
