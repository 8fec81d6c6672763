"""The files of a run directory, and read access to them.

RUN/
  run.json          the manifest
  corpus.jsonl      the annotated translation, with a copy in the source's format beside it
  report.html
  lexicon.csv
  translation.txt   the machine translation, if the source came without one
  pairs/            sentence pairs with their links and drops, a file per shard
  models/           the models that have been trained so far, and the inventory
  steps/            cached results of intermediate steps, which a rerun reuses
  review/           review decisions, which a rerun never modifies
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rolecast.errors import InputError
from rolecast.execution.shards import read_shard
from rolecast.formats import get_file_extension
from rolecast.model import Pair
from rolecast.runs.manifest import Manifest, read_manifest
from rolecast.utils.files import PathLike

MANIFEST_FILE = "run.json"
CORPUS_STEM = "corpus"
REPORT_FILE = "report.html"
LEXICON_FILE = "lexicon.csv"
TRANSLATION_FILE = "translation.txt"
PAIRS_DIRECTORY = "pairs"
MODELS_DIRECTORY = "models"
STEPS_DIRECTORY = "steps"
REVIEW_DIRECTORY = "review"

GENERATED_NAMES = (MANIFEST_FILE, REPORT_FILE, LEXICON_FILE, PAIRS_DIRECTORY, MODELS_DIRECTORY, STEPS_DIRECTORY)
"""What every transfer may overwrite, in addition to the corpus files, whose extensions depend on the source."""


@dataclass(frozen=True)
class RunDirectory:
    """A run directory and its manifest. It can be passed wherever a path is expected."""

    path: Path
    manifest: Manifest

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @staticmethod
    def is_run(path: PathLike) -> bool:
        """Return whether the directory ``path`` has a manifest."""
        return (Path(path) / MANIFEST_FILE).is_file()

    @classmethod
    def open(cls, path: PathLike, *, require_finished: bool = True) -> Self:
        """Return the run in the directory ``path``. With ``require_finished``, an unfinished run is an error."""
        if not cls.is_run(path):
            remedy = "Pass the directory that `rolecast transfer` wrote."
            raise InputError(path, None, "this is not a run directory", remedy)
        manifest = read_manifest(Path(path, MANIFEST_FILE))
        if require_finished and not manifest.finished:
            raise InputError(path, None, "this run has not finished", f"Resume it with: {manifest.command}")
        return cls(Path(path), manifest)

    @property
    def corpus_path(self) -> Path:
        return self.path / f"{CORPUS_STEM}.jsonl"

    @property
    def export_path(self) -> Path:
        """The corpus in the source's format."""
        return self.path / f"{CORPUS_STEM}{get_file_extension(self.manifest.target.format or 'jsonl')}"

    @property
    def report_path(self) -> Path:
        return self.path / REPORT_FILE

    @property
    def lexicon_path(self) -> Path:
        return self.path / LEXICON_FILE

    @property
    def models_path(self) -> Path:
        return self.path / MODELS_DIRECTORY

    @property
    def inventory_path(self) -> Path:
        return self.models_path / "inventory.json"

    @property
    def review_path(self) -> Path:
        return self.path / REVIEW_DIRECTORY

    @property
    def shard_paths(self) -> list[Path]:
        return [self.path / PAIRS_DIRECTORY / name for name in self.manifest.shards]

    @property
    def protected_paths(self) -> set[Path]:
        """The files and directories that no other command may overwrite, since a rerun would not restore them."""
        return {self.corpus_path, self.export_path, self.review_path, *(self.path / name for name in GENERATED_NAMES)}

    def is_complete(self) -> bool:
        """Return whether the run has finished and all of its output files still exist."""
        paths = (*self.shard_paths, *(self.path / name for name in self.manifest.outputs))
        return self.manifest.finished and all(map(Path.exists, paths))

    def pairs(self) -> Iterator[Pair]:
        """Yield every pair in input order, including skipped pairs."""
        for path in self.shard_paths:
            yield from read_shard(path, Pair)
