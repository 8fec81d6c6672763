"""What a data statement says about the origin of the corpus."""

from collections.abc import Mapping
from pathlib import Path

from rolecast.corpus.data_statement import format_code_span
from rolecast.formats import Corpus
from rolecast.inventory import Inventory
from rolecast.labellers.card import format_training_data
from rolecast.publishing.run_description import describe_inventory, describe_settings, get_source_training_data
from rolecast.runs.directory import RunDirectory
from rolecast.utils.version import __version__


def describe_sources(corpus: Corpus, run: RunDirectory | None, inventory: Inventory | None) -> list[str]:
    """Return a line of Markdown for each input of ``run``, or for ``corpus`` if there is no run, and for ``inventory``.

    Files have only their names, because a full path can disclose information about the user.
    """
    if run is None:
        lines = [f"Converted from {format_code_span(corpus.path.resolve().name)} ({corpus.format})"]
    else:
        lines = [
            f"{file.role}: {format_code_span(Path(file.path).name)}, SHA-256 {file.sha256}"
            for file in run.manifest.inputs
        ]
        training_data = map(format_training_data, get_source_training_data(run))
        lines += [f"The source's labeller was trained on: {description}" for description in training_data]
    return [*lines, f"Frame files: {describe_inventory(inventory)}"] if inventory else lines


def describe_method(run: RunDirectory | None, options: Mapping[str, object]) -> dict[str, str]:
    """Return by heading the settings of ``run``, the export ``options`` that are set, and the software versions."""
    export_settings = {name: "yes" if value is True else str(value) for name, value in options.items() if value}
    if run is None:
        return export_settings | {"rolecast": __version__}
    return describe_settings(run) | export_settings | run.manifest.versions
