"""``rolecast.demo``."""

from pathlib import Path
from typing import NamedTuple

from rolecast.api.transfer import transfer
from rolecast.encoders import SMALL_ENCODER
from rolecast.runs.directory import RunDirectory

_SAMPLE_DIRECTORY = Path(__file__).parents[1] / "sample"


class DemoRuns(NamedTuple):
    propbank: RunDirectory
    """English to French, in the output directory itself."""
    framenet: RunDirectory
    """English to Romanian, in its subdirectory ``framenet/``."""


def demo(*, output: str | Path = "demo-run") -> DemoRuns:
    """Transfer the bundled, model-labelled sample into the directory ``output``, and return the two runs.

    It needs no spaCy pipeline, and downloads a small encoder on first use.
    """
    return DemoRuns(
        _transfer_sample(_SAMPLE_DIRECTORY / "propbank" / "en.conllu", "fr", Path(output)),
        _transfer_sample(_SAMPLE_DIRECTORY / "framenet" / "en.xml", "ro", Path(output, "framenet")),
    )


def _transfer_sample(source: Path, target_language: str, output_directory: Path) -> RunDirectory:
    return transfer(
        source,
        source.with_name(f"{target_language}.txt"),
        source_lang="en",
        target_lang=target_language,
        output=output_directory,
        aligner="encoder",
        encoder=SMALL_ENCODER,
        source_pipeline="none",
        target_pipeline="none",
    )
