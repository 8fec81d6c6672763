"""The outputs of ``convert`` that depend on the whole corpus's lexicon: frames, native senses, tables and releases."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from rolecast.api.writing import FRAMES_FORMAT, write_output
from rolecast.corpus.headwords import Headwords
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus
from rolecast.formats.corpus import is_directory_path
from rolecast.inventory import Inventory, load_inventory
from rolecast.inventory.catalog import CATALOG, get_resource_directory
from rolecast.model import CorpusInfo, Sentence
from rolecast.publishing.export import LexiconExporter
from rolecast.publishing.numbering import NUMBERS_FILE
from rolecast.publishing.output_directory import check_generated_directory
from rolecast.publishing.tables import TABLE_FORMATS
from rolecast.runs.directory import RunDirectory
from rolecast.utils.files import PathLike, is_stream
from rolecast.utils.progress import log


@dataclass
class CorpusWriter:
    """Writes ``corpus`` or its splits. The other fields are those of ``convert``, and ``info`` is the input's."""

    corpus: Corpus
    run: RunDirectory | None
    info: CorpusInfo
    format: str
    inventory: PathLike | None
    frame_index: PathLike | None
    native_senses: bool
    read_sentences: Callable[[], Iterable[Sentence]]
    """Returns the sentences of all splits, as they will be written."""

    def check_options(self, output: PathLike, split: str | None) -> None:
        """Raise if the options conflict with each other, with ``output`` or with ``split``."""
        if self.native_senses and self.info.inventory != "propbank":
            raise RolecastError("--native-senses needs PropBank rolesets. Frames keep their names in every language.")
        if self.format != FRAMES_FORMAT:
            return
        if split is not None or is_stream(output):
            raise RolecastError("--to frames writes one directory. Pass it as OUTPUT, and omit --split.")
        if self.info.inventory not in ("propbank", "framenet"):
            raise InputError(self.corpus.path, None, "it has no rolesets or frames", "Pass a corpus with senses.")
        check_generated_directory(Path(output))

    @cached_property
    def output_info(self) -> CorpusInfo:
        """``info``, with the version of the inventory that the written senses belong to."""
        inventory = self.definitions
        version = self.info.inventory_version or (inventory and inventory.version)
        if self.native_senses:
            version = f"native rolesets derived from {version or 'an unrecorded version'}"
        return replace(self.info, inventory_version=version)

    @cached_property
    def definitions(self) -> Inventory | None:
        """The inventory that ``inventory`` names, or else that of the run."""
        source = self.inventory or (self.run and self.run.inventory_path.exists() and self.run.inventory_path)
        inventory = load_inventory(str(source)) if source else None
        if inventory and self.info.inventory not in (None, inventory.name):
            cause = f"its senses are {inventory.name}'s, but the corpus's are {self.info.inventory}'s"
            raise InputError(str(source), None, cause, "Pass another --inventory.")
        return inventory

    def write_sentences(self, sentences: Iterable[Sentence], path: PathLike) -> Counter[str]:
        """Write ``sentences`` to ``path``, and return counts of what the format cannot represent."""
        if self.format == FRAMES_FORMAT:
            self._exporter.write_frames(sentences, Path(path))
            return Counter()
        if self.native_senses:
            sentences = map(self._rename_senses, sentences)
        is_release = self.format == "framenet" and is_directory_path(path) and self.info.inventory == "framenet"
        if is_release or self.format in TABLE_FORMATS:
            sentences = self._headwords.assign_lexical_units(sentences)
        if not is_release:
            return write_output(sentences, path, self.format, self.output_info)
        collector = self._exporter.create_collector()
        losses = write_output(collector.observe_sentences(sentences), path, self.format, self.output_info)
        self._exporter.add_lexical_units(collector, Path(path))
        return losses

    @cached_property
    def _headwords(self) -> Headwords:
        return Headwords.from_sentences(self.corpus)

    @cached_property
    def _rename_senses(self) -> Callable[[Sentence], Sentence]:
        return self._exporter.build_renamer(self.read_sentences())

    @cached_property
    def _exporter(self) -> LexiconExporter:
        fetched_name = f"{self.info.inventory}-{self.info.inventory_version}"
        paths = (Path(path) for path in (self.frame_index, self.inventory) if path)
        candidates = [path if path.exists() else get_resource_directory(str(path)) for path in paths]
        release = next((path for path in candidates if (path / "frame").is_dir()), None)
        inventory = self.definitions or (load_inventory(release) if release else None)
        if inventory is None and fetched_name in CATALOG and get_resource_directory(fetched_name).is_dir():
            inventory = load_inventory(get_resource_directory(fetched_name))
        if inventory is None and self.format == FRAMES_FORMAT:
            remedy = f"Run `rolecast fetch {fetched_name}`, or pass" if fetched_name in CATALOG else "Pass"
            log.warning("The senses and roles have no definitions. %s their frame files as --inventory.", remedy)
        numbers_path = self.run.review_path / NUMBERS_FILE if self.run else None
        return LexiconExporter(self.info, inventory, numbers_path, release)
