"""Exports that the review page has requested, kept in temporary directories until it downloads them."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Protocol

from rolecast.errors import RolecastError
from rolecast.formats import get_file_extension
from rolecast.formats.losses import format_losses

_MAX_EXPORTS = 3


class ExportResult(Protocol):
    @property
    def files(self) -> list[Path]:
        """The corpus, and last its data statement."""

    @property
    def losses(self) -> Counter[str]: ...


ExportFunction = Callable[[Path, str, bool], ExportResult]
"""Writes the run, given an output path, a format name and whether to include only validated labels."""


class ExportStore:
    """The latest files that ``export_run`` wrote. They are deleted when newer ones replace them, and at exit."""

    def __init__(self, export_run: ExportFunction) -> None:
        self._export_run = export_run
        self._exports: dict[str, tuple[TemporaryDirectory[str], list[Path]]] = {}

    def create_export(self, format: str, validated: bool) -> dict[str, object]:
        """Export the run as ``format``, and return the files' URLs, the format's losses and the data statement.

        ``validated`` includes only validated labels.
        """
        filename = f"{'validated' if validated else 'corpus'}{get_file_extension(format)}"
        directory, export_id = TemporaryDirectory(prefix="rolecast-"), token_hex(8)
        try:
            result = self._export_run(Path(directory.name, filename), format, validated)
        except BaseException:
            directory.cleanup()
            raise
        self._exports[export_id] = directory, result.files
        for old_id in list(self._exports)[:-_MAX_EXPORTS]:
            self._exports.pop(old_id)[0].cleanup()
        return {
            "files": [{"name": path.name, "url": f"api/exports/{export_id}/{path.name}"} for path in result.files],
            "losses": format_losses(result.losses, format),
            "statement": result.files[-1].read_text(encoding="utf-8"),
        }

    def get_path(self, export_id: str, filename: str) -> Path:
        """Return the path of the file ``filename`` of the export ``export_id``."""
        for path in self._exports[export_id][1] if export_id in self._exports else ():
            if path.name == filename:
                return path
        raise RolecastError("This export has expired. Export the run again.")

    def delete_exports(self) -> None:
        """Delete every export's files."""
        while self._exports:
            self._exports.popitem()[1][0].cleanup()
