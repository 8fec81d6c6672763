"""The typed configuration in ``run.json``: the options of a run, with defaults resolved. Field names are stored."""

from typing import Literal

from msgspec import Struct

from rolecast.model.options import Device, Given, TransferMethod

LabellerStatus = Literal["trained", "deferred", "inherited", "not_inherited", "no_senses", "too_little_data"]

INPUT_ANALYSIS_CAPTION = "from the input"


class AnalyzerConfig(Struct, frozen=True):
    pipeline: str
    """A spaCy package or directory, or ``none``."""
    name: str
    """The pipeline's name and version."""


class NeuralConfig(Struct, frozen=True):
    encoder: str
    epochs: int | None = None
    start_from: str | None = None
    device: Device = "auto"


class TrainingConfig(Struct, frozen=True, kw_only=True):
    """What training the run's models requires, in addition to ``pairs/``."""

    pipeline: str
    """What analyzes the models' input: a spaCy pipeline, ``none`` or ``input``."""
    reanalyzes_target: bool = False
    """Whether that analysis differs from the one in ``pairs/``."""
    includes_source: bool = False
    """Whether the labeller also trains on source sentences."""
    gold_role_counts: str | None = None
    """The name of the bundled labeller whose gold role counts replace those of the model-labelled source."""
    neural: NeuralConfig | None = None


class LabellerOutcome(Struct, frozen=True):
    """Whether the run has a labeller, and if not, why."""

    status: LabellerStatus
    predicate_count: int = 0
    """With ``too_little_data``, the number of predicates that are suitable for training."""
    min_predicate_count: int = 0

    @property
    def caption(self) -> str:
        return {
            "trained": "trained, for `rolecast label --model RUN`",
            "deferred": "trained on first use, by `rolecast label --model RUN`",
            "inherited": "that of the earlier run",
            "not_inherited": "none, since the earlier run has none",
            "no_senses": "none, since the source has no rolesets or frames",
            "too_little_data": f"none: it needs {self.min_predicate_count:,} predicates in well-aligned pairs, "
            f"and there are {self.predicate_count:,}",
        }[self.status]


class RunConfig(Struct, frozen=True, kw_only=True):
    method: TransferMethod = "best"
    given: Given | None = None
    tokenized: bool = False
    aligner: str | None = None
    """The aligner that ran: ``statistical``, ``encoder``, ``hybrid``, or ``given`` for ``--links``."""
    encoder: str | None = None
    """The aligner's encoder, if it used one."""
    source_analyzer: AnalyzerConfig | None = None
    """None if the input had its own syntax."""
    target_analyzer: AnalyzerConfig | None = None
    source_model: str | None = None
    """The labeller that labelled a source with no annotation."""
    translation_model: str | None = None
    """What machine-translated the target, if Rolecast did."""
    training: TrainingConfig | None = None
    """None if the source has no senses, and for format version 1, whose runs trained every model eagerly."""
    using: str | None = None
    """The absolute path of the run whose models this run applies instead of training its own."""
    labeller: LabellerOutcome | None = None

    def format_captions(self) -> dict[str, str]:
        """Return display text by heading, for the report and the data statement."""
        captions = {
            "Method": self.method,
            "Aligner": self.aligner,
            "Encoder": self.encoder,
            "Source analysis": self.source_analyzer.name if self.source_analyzer else INPUT_ANALYSIS_CAPTION,
            "Target analysis": self.target_analyzer.name if self.target_analyzer else INPUT_ANALYSIS_CAPTION,
            "Source labels": self.source_model and f"model-labelled, by {self.source_model}",
            "Given": self.given and f"the translation's own {self.given}",
            "Labeller": self.labeller.caption if self.labeller else None,
        }
        return {heading: text for heading, text in captions.items() if text}
