"""``rolecast.info``: what a labeller, a run or a corpus is."""

from collections import deque
from pathlib import Path
from typing import Any, Literal
from zipfile import is_zipfile

import msgspec

from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.corpus.data_statement import ExportStatistics, format_inventory
from rolecast.formats import Corpus, read_corpus
from rolecast.inventory import load_inventory
from rolecast.labellers.card import ModelCard, format_training_data
from rolecast.labellers.loading import find_labeller, read_model_card
from rolecast.labellers.storage import read_labeller_info
from rolecast.model import Coverage
from rolecast.publishing.run_description import describe_settings, get_source_training_data
from rolecast.runs.directory import RunDirectory
from rolecast.runs.models import ModelName, find_models
from rolecast.utils.files import PathLike, is_stream

_HEADING_WIDTH = 17


class Description(msgspec.Struct, frozen=True):
    """The result of ``info``. ``print`` shows it as a table."""

    kind: Literal["labeller", "run", "corpus"]
    language: str | None
    inventory: str | None
    inventory_version: str | None
    size: dict[str, int]
    """Counts by what is counted, such as ``sentences``."""
    settings: dict[str, str]
    """How it was made, by heading."""
    card: ModelCard = ModelCard()
    """A labeller's card. For a run, that of the labeller that it has trained."""

    def __str__(self) -> str:
        card = self.card
        rows: dict[str, Any] = {
            "Kind": self.kind,
            "Description": card.description,
            "Language": card.languages or self.language or "not recorded",
            "Inventory": format_inventory(self.inventory, self.inventory_version),
            "Size": "; ".join(f"{count:,} {name}" for name, count in self.size.items()),
            **self.settings,
            "Base model": card.base_model,
        }
        if self.kind == "labeller" or card.training_data:
            prefix = "Labeller's " if self.kind == "run" else ""
            accuracy = [
                f"{score.value:.1f} {score.metric} on {score.dataset}"
                + "".join(f"; {detail}" for detail in (score.language, score.method) if detail)
                for score in card.accuracy
            ]
            rows |= {
                f"{prefix}licence".capitalize(): card.licence or "not recorded",
                f"{prefix}data" if prefix else "Training data": [*map(format_training_data, card.training_data)]
                or "not recorded",
                f"{prefix}score" if prefix else "Accuracy": accuracy or "not measured",
                "Limits": list(card.limits),
            }
        width = max(_HEADING_WIDTH, *(len(heading) + 2 for heading in rows))
        lines = [
            f"{'' if index else heading:<{width}}{value}"
            for heading, values in rows.items()
            for index, value in enumerate(values if isinstance(values, list) else filter(None, [values]))
        ]
        return "\n".join("".join(character if character.isprintable() else " " for character in line) for line in lines)


def info(
    input: PathLike, *, from_: str | None = None, encoding: str = "utf-8", skip_damaged: bool = False
) -> Description:
    """Describe a labeller, a run or a corpus.

    Args:
        input: A labeller's name, file or hub id, a run, or a corpus.
        from_: A corpus's format. Detected by default.
        encoding: A corpus's character encoding.
        skip_damaged: Skip a corpus's malformed sentences instead of raising an error.

    Returns:
        Its language, inventory, size and settings, and a labeller's training data, licences and accuracy.
    """
    if RunDirectory.is_run(input):
        return _describe_run(RunDirectory.open(input))
    if from_ is None and _is_labeller(input):
        return _describe_labeller(find_labeller(input))
    corpus = read_corpus(input, from_, encoding=encoding, skip_damaged=skip_damaged)
    size, settings = _measure_corpus(corpus)
    metadata = corpus.info.language, corpus.info.inventory, corpus.info.inventory_version
    return Description("corpus", *metadata, size, {"Format": corpus.format} | settings)


def _is_labeller(input: PathLike) -> bool:
    path = Path(input)
    if is_stream(input):
        return False
    if path.is_dir():
        return (path / "labeller").is_file() or any(path.glob("*.labeller"))
    if path.is_file():
        return path.suffix == ".labeller" or (is_zipfile(path) and path.suffix not in (".zip", ".xlsx", ".docx"))
    return path.suffix in ("", ".labeller") or path.suffix[1:].isdigit()  # A name or a hub id, not a missing corpus.


def _describe_labeller(path: Path) -> Description:
    header, card = read_labeller_info(path), read_model_card(path)
    pipeline = {"none": "none: it reads tokens only", "input": "none: it reads the input's trees"}.get(header.pipeline)
    settings = {
        "Architecture": "neural" if header.encoder else "features",
        "Encoder": header.encoder,
        "Pipeline": pipeline or header.analyzer_name,
        "Trained with": card.rolecast_version and f"Rolecast {card.rolecast_version}",
    }
    size = {"bytes": path.stat().st_size}
    metadata = header.language, header.inventory, header.inventory_version
    return Description("labeller", *metadata, size, {name: text for name, text in settings.items() if text}, card)


def _describe_run(run: RunDirectory) -> Description:
    manifest, models = run.manifest, find_models(run.models_path)
    size, counts = _measure_corpus(read_reviewed_corpus(run))
    settings = describe_settings(run) | counts
    settings["Inputs"] = "; ".join(f"{file.role}: {Path(file.path).name}" for file in manifest.inputs)
    if source_data := get_source_training_data(run):
        settings["Source labeller's data"] = "; ".join(f"{data.name} ({data.licence})" for data in source_data)
    settings["Trained models"] = ", ".join(name.name.lower().replace("_", " ") for name in models) or "none"
    version = manifest.target.inventory_version
    if version is None and run.inventory_path.exists():
        version = load_inventory(run.inventory_path).version
    card = read_model_card(models[ModelName.LABELLER]) if ModelName.LABELLER in models else ModelCard()
    return Description("run", manifest.target.language, manifest.target.inventory, version, size, settings, card)


def _measure_corpus(corpus: Corpus) -> tuple[dict[str, int], dict[str, str]]:
    statistics = ExportStatistics()
    deque(statistics.count_sentences(corpus, ""), maxlen=0)
    size = {
        "sentences": statistics.sentence_counts.total(),
        "words": statistics.word_count,
        "predicates": statistics.predicate_count,
        "arguments": statistics.argument_count,
        "senses": len(statistics.senses),
    }
    coverage = (statistics.coverage_counts[level] for level in (Coverage.FULL, Coverage.PARTIAL, Coverage.NONE))
    settings = {
        "Annotated": "{:,} sentences fully; {:,} partly; {:,} not at all".format(*coverage),
        "Labels by": "; ".join(f"{method}: {count:,}" for method, count in statistics.method_counts.most_common()),
    }
    return size, settings
