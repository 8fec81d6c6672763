"""Alignment error rates of the installed command, with each aligner on each gold set."""

from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from common import print_table, run_rolecast
from link_sets import (
    XL_WA,
    LinkSet,
    prepare_english_french,
    prepare_remaining_hansards,
    prepare_romanian_english,
    prepare_xl_wa,
)

from rolecast.encoders import SMALL_ENCODER

ALIGNERS = {
    "`statistical`": ["--aligner", "statistical"],
    "`encoder`, MiniLM": ["--aligner", "encoder", "--encoder", SMALL_ENCODER],
    "`encoder`": ["--aligner", "encoder"],
    "`hybrid`": ["--aligner", "hybrid"],
}


def main(work_directory: Path) -> None:
    def measure_aer(gold: LinkSet, *options: object) -> float:
        run_rolecast("align", gold.source, gold.target, "--tokenized", "-o", work_directory / "links", *options)
        return gold.compute_aer(work_directory / "links")

    french, romanian = prepare_english_french(work_directory), prepare_romanian_english(work_directory)
    extra_bitext = prepare_remaining_hansards(work_directory)
    rows = [
        [
            name,
            measure_aer(french, *options, "--bitext", *extra_bitext),
            measure_aer(romanian, *options),
            mean(measure_aer(prepare_xl_wa(work_directory, language), *options) for language in XL_WA),
        ]
        for name, options in ALIGNERS.items()
    ]
    print_table(["Aligner", "en–fr", "ro–en", "XL-WA"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
