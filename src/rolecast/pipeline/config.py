"""The options of a transfer, as the user gave them. ``runs.config`` has the resolved form that a run stores."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rolecast.alignment.settings import AlignerSettings
from rolecast.corpus.parallel_text import ParallelText
from rolecast.execution.file_hash import hash_path
from rolecast.formats import read_links
from rolecast.labellers import NeuralSettings
from rolecast.model import Links
from rolecast.model.options import Given, Predicates, TransferMethod
from rolecast.pipeline.analysis import Language
from rolecast.runs.manifest import InputFile
from rolecast.utils.files import PathLike


@dataclass(frozen=True)
class TransferOptions:
    text: ParallelText
    extra_texts: tuple[ParallelText, ...]
    """Additional training data for the aligner."""
    source: Language
    target: Language
    method: TransferMethod
    aligner: AlignerSettings
    links: PathLike | None
    one_based: bool
    source_model: PathLike | None
    """The labeller for a source with no annotation."""
    predicates: Predicates
    inventory: PathLike | None
    using: PathLike | None = None
    """An earlier run, whose models are applied instead of training new ones."""
    given: Given | None = None
    skip_language_check: bool = False
    neural: NeuralSettings | None = None
    """Set if the target's labeller is neural."""
    source_labeller: Path | None = None
    """The file that ``source_model`` resolves to."""
    translation_model: str | None = None
    """Set once this transfer has machine-translated the source."""

    def list_inputs(self) -> list[tuple[str, PathLike]]:
        """Return the role (source, target, links or bitext) and the path of each input file."""
        inputs = [("source", self.text.source), ("target", self.text.target), ("links", self.links)]
        inputs += [("bitext", path) for text in self.extra_texts for path in (text.source, text.target)]
        return [(role, path) for role, path in inputs if path is not None]

    def read_link_file(self, pair_count: int) -> Iterator[Links]:
        """Return the links in the file ``links``, which must be set, for a corpus of ``pair_count`` pairs."""
        assert self.links is not None
        encoding = self.text.get_links_encoding(self.links)
        return read_links(self.links, one_based=self.one_based, pairs=pair_count, encoding=encoding)

    def hash_inputs(self) -> tuple[InputFile, ...]:
        """Return the manifest's record of each input file."""
        return tuple(
            InputFile(role, str(path), hash_path(path), str(Path(path).resolve())) for role, path in self.list_inputs()
        )
