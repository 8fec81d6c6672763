"""The stages that build a pretrained labeller. Each leaves a file in the work directory, and is then skipped.

    NAME.corpora.json    the English corpora
    bitext.json          English text, word-aligned with its translations, for both recipes
    NAME.teacher         an English labeller
    NAME.examples.json   the corpora with heads, and the teacher's labels projected onto the translations
    NAME.student         the teacher, trained further on all examples
    NAME.labeller        the student, calibrated

An interrupted training resumes from its checkpoint.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import InputError
from rolecast.inventory import Inventory, load_inventory
from rolecast.labellers import NeuralSettings, TrainingCorpus
from rolecast.labellers.calibration import collect_outcomes, fit_calibration
from rolecast.labellers.corpus import Example, build_examples, split_held_out
from rolecast.labellers.labeller import ModelInfo
from rolecast.labellers.lexicon import build_lexicon
from rolecast.labellers.neural.labeller import NeuralLabeller
from rolecast.labellers.neural.training import fit_neural_labeller
from rolecast.labellers.storage import read_labeller_file
from rolecast.model import Record, Sentence
from rolecast.model.options import Device
from rolecast.pretraining.bitext import Bitext, align_bitext, read_bitext
from rolecast.pretraining.corpora import (
    FRAMENET_ARCHIVE,
    PROPBANK_ARCHIVE,
    EnglishCorpora,
    read_framenet_corpora,
    read_propbank_corpora,
)
from rolecast.pretraining.noise import add_noise
from rolecast.pretraining.projection import project_example
from rolecast.syntax import TOKENS_ONLY
from rolecast.utils.files import write_bytes
from rolecast.utils.progress import log
from rolecast.utils.workers import Pool, split_into_batches

Result = TypeVar("Result")
_BATCH_SIZE = 256
_HELD_OUT_STRIDE = 40


class Mixture(NamedTuple):
    """How often a training sees each kind of example, and its optimizer settings."""

    main: int
    supplementary: int = 0
    exemplars: int = 0
    projected: int = 0
    max_batch_subwords: int = 1024
    learning_rate_scale: float = 1.5


class Recipe(NamedTuple):
    inventory_archive: str
    read_corpora: Callable[[Path], EnglishCorpora]
    base_model: str | None
    """The recipe whose labeller, in the same work directory, the teacher starts from."""
    teacher: Mixture
    student: Mixture


RECIPES = {
    "propbank": Recipe(PROPBANK_ARCHIVE, read_propbank_corpora, None, Mixture(3), Mixture(4, 2, 1, 1)),
    "framenet": Recipe(FRAMENET_ARCHIVE, read_framenet_corpora, "propbank", Mixture(5, 0, 1), Mixture(7, 0, 2, 1)),
}


class Examples(Record, frozen=True):
    main: list[Example]
    supplementary: list[Example] = []  # noqa: RUF012
    exemplars: list[Example] = []  # noqa: RUF012
    projected: list[Example] = []  # noqa: RUF012
    held_out: list[Example] = []  # noqa: RUF012
    held_out_projected: list[Example] = []  # noqa: RUF012


@dataclass
class Builder:
    """Builds the labeller ``name`` from the public data in ``data_directory``, on the threads of ``pool``."""

    name: str
    recipe: Recipe
    data_directory: Path
    work_directory: Path
    pool: Pool
    device: Device = "auto"
    encoder_name: str = DEFAULT_ENCODER

    def build_labeller(self) -> Path:
        """Run the stages that have not finished, and return the labeller's file."""
        corpora = self._run_stage(
            f"{self.name}.corpora.json", EnglishCorpora, lambda: self.recipe.read_corpora(self.data_directory)
        )
        bitext = self._run_stage("bitext.json", Bitext, self._build_bitext)
        base_path = None
        if base_name := self.recipe.base_model:
            base_path = self.work_directory / f"{base_name}.labeller"
            if not base_path.exists():
                raise InputError(base_path, None, "there is no such file", f"Build {base_name} first.")
        teacher_path = self._train_labeller(
            f"{self.name}.teacher",
            self.recipe.teacher,
            base_path,
            lambda: self._build_english_examples(corpora, base_path),
        )
        examples = self._run_stage(
            f"{self.name}.examples.json", Examples, lambda: self._build_examples(corpora, bitext, teacher_path)
        )
        student_path = self._train_labeller(f"{self.name}.student", self.recipe.student, teacher_path, lambda: examples)
        output_path = self.work_directory / f"{self.name}.labeller"
        self._calibrate_labeller(self._load_labeller(student_path), examples).save(output_path)
        return output_path

    @cached_property
    def _inventory(self) -> Inventory:
        return load_inventory(self.data_directory / self.recipe.inventory_archive)

    def _run_stage(self, file_name: str, result_type: type[Result], compute: Callable[[], Result]) -> Result:
        path = self.work_directory / file_name
        if not path.exists():
            log.info("Building %s.", path)
            content = msgspec.json.encode(compute())
            with write_bytes(path) as stream:
                stream.write(content)
        return msgspec.json.decode(path.read_bytes(), type=result_type)

    def _load_labeller(self, path: Path) -> NeuralLabeller:
        return NeuralLabeller.from_arrays(*read_labeller_file(path)).prepare_inference(self.device, self.pool.size)

    def _map_batches(
        self, function: Callable[[list[Sentence]], list[Sentence]], sentences: Sequence[Sentence]
    ) -> list[Sentence]:
        return [
            sentence
            for batch in self.pool.map(function, split_into_batches(sentences, _BATCH_SIZE))
            for sentence in batch
        ]

    def _build_bitext(self) -> Bitext:
        bitext = read_bitext(self.data_directory / "parallel/ntrex-128.tar.gz", self.data_directory / "europarl")
        return align_bitext(bitext, self.encoder_name, self.pool)

    def _build_english_examples(self, corpora: EnglishCorpora, parser_path: Path | None) -> Examples:
        """The labeller at ``parser_path`` parses sentences with no tree, which gives their spans heads."""
        if parser_path is None:
            main, held_out = split_held_out(_to_examples([item for item in corpora.main if item.heads]), "en")
            return Examples(main, held_out=held_out)
        parser = self._load_labeller(parser_path)

        def convert_sentences(sentences: list[Sentence]) -> list[Example]:
            parsed = iter(self._map_batches(parser.predict_syntax, [item for item in sentences if not item.heads]))
            return _to_examples([item if item.heads else next(parsed) for item in sentences])

        has_trees = any(sentence.heads for sentence in corpora.main)
        main = convert_sentences([item for item in corpora.main if item.heads or not has_trees])
        main, held_out = split_held_out(main, "en")
        exemplars = [example._replace(is_exemplar=True) for example in convert_sentences(corpora.exemplars)]
        return Examples(main, convert_sentences(corpora.supplementary), exemplars, held_out=held_out)

    def _build_examples(self, corpora: EnglishCorpora, bitext: Bitext, teacher_path: Path) -> Examples:
        teacher = self._load_labeller(teacher_path)
        indices = sorted({translation.source_index for translation in bitext.translations})
        labelled = self._map_batches(
            lambda batch: teacher.predict_syntax(teacher.label(batch)), [bitext.sources[index] for index in indices]
        )
        sources = dict(zip(indices, labelled, strict=True))
        projected: list[Example] = []
        held_out: list[Example] = []
        for translation in bitext.translations:
            is_held_out = translation.source_index // 2 % _HELD_OUT_STRIDE == 0
            example = project_example(sources[translation.source_index], translation, self.name)
            (held_out if is_held_out else projected).append(example)
        english = self._build_english_examples(corpora, teacher_path)
        return replace(english, projected=projected, held_out_projected=held_out)

    def _train_labeller(
        self, file_name: str, mixture: Mixture, base_path: Path | None, get_examples: Callable[[], Examples]
    ) -> Path:
        path, checkpoint = self.work_directory / file_name, self.work_directory / f"{file_name}.checkpoint"
        if path.exists():
            return path
        log.info("Building %s.", path)
        examples, inventory, random = get_examples(), self._inventory, Random(0)
        lexicon = build_lexicon([*examples.main, *examples.supplementary, *examples.exemplars], inventory)
        if not lexicon.numbered_roles:  # A frame element with no example can still be predicted from its definition.
            elements = sorted({role.name for sense in inventory.senses.values() for role in sense.roles})
            lexicon = replace(lexicon, roles=tuple(dict.fromkeys([*lexicon.roles, *elements])))
        english = (
            examples.main * mixture.main
            + examples.supplementary * mixture.supplementary
            + examples.exemplars * mixture.exemplars
        )
        mixed = [example._replace(sentence=add_noise(example.sentence, random)) for example in english]
        mixed += examples.projected * mixture.projected
        info = ModelInfo("en", TOKENS_ONLY, TOKENS_ONLY, inventory.name, inventory.version, lexicon)
        settings = NeuralSettings(
            self.encoder_name,
            1,
            base_path,
            checkpoint,
            self.device,
            mixture.max_batch_subwords,
            mixture.learning_rate_scale,
        )
        labeller = fit_neural_labeller(info, lexicon, mixed, [], inventory, settings, self.pool.size)
        labeller.save(path)
        checkpoint.unlink(missing_ok=True)
        return path

    def _calibrate_labeller(self, labeller: NeuralLabeller, examples: Examples) -> NeuralLabeller:
        """Other languages have no gold to train on, so their confidences are fitted to agreement with projection."""
        translations = [example.sentence for example in examples.held_out_projected]
        # A language with no lexicon stands for all of them.
        other = NeuralLabeller(
            replace(labeller.info, language="fr", calibrations={}), labeller.metadata, labeller.arrays
        ).prepare_inference(self.device, self.pool.size)
        sense_outcomes, role_outcomes = collect_outcomes(translations, self._map_batches(other.label, translations))
        calibrations = {"nothing": (fit_calibration(sense_outcomes), fit_calibration(role_outcomes))}
        labeller.calibrate_confidences([example.sentence for example in examples.held_out])
        labeller.metadata = replace(labeller.metadata, cross_lingual_calibrations=calibrations)
        return labeller


def _to_examples(sentences: list[Sentence]) -> list[Example]:
    return build_examples([TrainingCorpus("en", sentences)])
