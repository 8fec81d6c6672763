"""Builds a corpus's lexicon, and writes it as frame files or applies its native rolesets to the corpus."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from rolecast.errors import RolecastError
from rolecast.inventory import Inventory
from rolecast.model import CorpusInfo, Proposition, Sentence
from rolecast.model.lexical_entries import get_lexical_entry
from rolecast.publishing.entries import Lexicon, build_lexical_units, select_reliable_usages
from rolecast.publishing.framenet_files import write_lexical_units
from rolecast.publishing.numbering import NUMBERS_FILE, RolesetNumbers, format_roleset_id
from rolecast.publishing.output_directory import assign_file_stems, stage_generated_directory
from rolecast.publishing.pages import write_pages
from rolecast.publishing.propbank_files import write_frame_files
from rolecast.publishing.rolesets import build_rolesets
from rolecast.publishing.usage import UsageCollector
from rolecast.utils.progress import log

_EXAMPLES_PER_PATTERN = {"propbank": 2, "framenet": 20}


@dataclass(frozen=True)
class LexiconExporter:
    """Exports the lexicon of a corpus."""

    info: CorpusInfo
    inventory: Inventory | None
    """Supplies the definitions of the corpus's senses."""
    numbers_path: Path | None = None
    """The run's own ``rolesets.tsv``, which keeps native numbers stable across output directories."""
    release: Path | None = None
    """A FrameNet release, whose frames and relations are copied."""

    def create_collector(self) -> UsageCollector:
        """Return an empty collector that keeps as many examples as this inventory's files show."""
        return UsageCollector(_EXAMPLES_PER_PATTERN.get(self.info.inventory or "", 0))

    def write_frames(self, sentences: Iterable[Sentence], directory: Path) -> None:
        """Write the frame files or lexical units of ``sentences``, and their pages, in ``directory``."""
        collector = self.create_collector()
        deque(collector.observe_sentences(sentences), maxlen=0)
        all_usages, _ = collector.build_usages()
        if not (usages := select_reliable_usages(all_usages, self.info.inventory)):
            raise RolecastError("--to frames needs predicates with a confident roleset or frame, and there are none.")
        is_propbank = self.info.inventory == "propbank"
        numbers = RolesetNumbers(filter(None, [directory / NUMBERS_FILE, self.numbers_path]))
        if is_propbank:
            senses = build_rolesets(usages, self.inventory, numbers)
        else:
            senses = build_lexical_units(usages, self.inventory)
        omitted_count = len(all_usages) - len(usages)
        lexicon = Lexicon(self.info.language, self.info.inventory or "", self._get_version(), senses, omitted_count)
        file_stems = assign_file_stems({sense.lemma for sense in senses})
        with stage_generated_directory(directory) as staging_directory:
            if is_propbank:
                write_frame_files(lexicon, staging_directory, file_stems)
            else:
                write_lexical_units(lexicon, staging_directory, self.release)
            write_pages(lexicon, staging_directory, file_stems)
        if is_propbank:
            numbers.save(directory / NUMBERS_FILE)
            self._save_run_numbers(numbers)
        log.info(
            f"The lexicon has {len(file_stems):,} lemmas and {len(senses):,} senses, without {omitted_count:,} rare "
            f"and doubtful ones. To browse it, open {directory / 'index.html'}"
        )

    def add_lexical_units(self, collector: UsageCollector, directory: Path) -> None:
        """Write all lexical units that ``collector`` has seen in ``directory``, which has their FrameNet full text."""
        if units := build_lexical_units(collector.build_usages()[0], self.inventory):
            write_lexical_units(
                Lexicon(self.info.language, "framenet", self._get_version(), units, 0), directory, self.release
            )

    def build_renamer(self, sentences: Iterable[Sentence]) -> Callable[[Sentence], Sentence]:
        """Return a function that replaces a sentence's rolesets by the native rolesets of the corpus ``sentences``."""
        collector, numbers = UsageCollector(0), RolesetNumbers(filter(None, [self.numbers_path]))
        deque(collector.observe_sentences(sentences), maxlen=0)
        usages, headwords = collector.build_usages()
        rolesets = build_rolesets(select_reliable_usages(usages, self.info.inventory), self.inventory, numbers)
        self._save_run_numbers(numbers)
        native_ids = {(roleset.lemma, sense): roleset.name for roleset in rolesets for sense in roleset.source_counts}

        def rename_proposition(sentence: Sentence, proposition: Proposition) -> Proposition:
            if not (proposition.sense and proposition.predicate):
                return proposition
            lemma = headwords.get_lemma(get_lexical_entry(sentence, proposition))
            return replace(
                proposition, sense=native_ids.get((lemma, proposition.sense), format_roleset_id(lemma, None))
            )

        return lambda sentence: replace(
            sentence, propositions=tuple(rename_proposition(sentence, label) for label in sentence.propositions)
        )

    def _get_version(self) -> str | None:
        return self.info.inventory_version or (self.inventory.version if self.inventory else None)

    def _save_run_numbers(self, numbers: RolesetNumbers) -> None:
        if self.numbers_path and os.access(next(filter(Path.exists, self.numbers_path.parents)), os.W_OK):
            numbers.save(self.numbers_path)
