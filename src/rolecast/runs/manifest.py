"""``run.json``: a run's command, inputs, configuration and outputs. Field names are stored."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from rolecast.errors import InputError
from rolecast.model import CorpusInfo
from rolecast.runs.config import RunConfig
from rolecast.runs.migration import migrate_config
from rolecast.utils.files import write_bytes

FORMAT_VERSION = 2


class InputFile(msgspec.Struct, frozen=True):
    role: str
    """The argument that named it: source, target, links or bitext."""
    path: str
    """As it was given."""
    sha256: str
    absolute_path: str = ""
    """Empty for format version 1."""


class Checksum(msgspec.Struct, frozen=True):
    """Reveals an accidental change to a file. A CRC is several times as fast to verify as SHA-256."""

    line_count: int
    crc32: int


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    command: str
    versions: dict[str, str] = {}
    inputs: tuple[InputFile, ...] = ()
    file_order: Literal["natural", "name"] = "name"
    """The order in which the files of an input directory were read. Format version 1 always used name order."""
    config: RunConfig = RunConfig()
    source: CorpusInfo
    target: CorpusInfo
    shards: tuple[str, ...] = ()
    """The files in ``pairs/``, in order. Each name is a digest of the shard's inputs."""
    outputs: tuple[str, ...] = ()
    """The relative paths of the other output files, so that a rerun detects a deleted one."""
    checksums: dict[str, Checksum] = {}
    """Those of the corpus files and the lexicon, by file name. Empty for format version 1."""
    shards_crc32: int | None = None
    seconds: dict[str, float] = {}
    finished: bool = False
    key: str = ""
    """A digest of the inputs, settings and code. A rerun with the same key does nothing."""
    model_key: str = ""
    """A digest of the models' training data, settings and code. It does not depend on the method."""
    summary: str = ""

    @property
    def captions(self) -> dict[str, str]:
        """The configuration as display text, by heading."""
        return self.config.format_captions()


class _Version(msgspec.Struct):
    format_version: int


def read_manifest(path: Path) -> Manifest:
    """Return the manifest in the file ``path``, migrated to the current format version."""
    try:
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=_Version).format_version
        if version > FORMAT_VERSION:
            cause = f"the run has format version {version}, but the latest supported is {FORMAT_VERSION}"
            raise InputError(path, None, cause, "Upgrade Rolecast.")
        manifest = msgspec.json.decode(content, type=Manifest)
        if version == 1:
            return replace(manifest, format_version=FORMAT_VERSION, config=migrate_config(content))
    except msgspec.DecodeError as error:
        raise InputError(path, None, f"this is not a run's manifest ({error})", "Choose another directory.") from error
    return manifest


def write_manifest(path: Path, manifest: Manifest) -> None:
    """Write ``manifest`` to the file ``path`` atomically."""
    with write_bytes(path) as stream:
        stream.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
