"""Each command and its Python function, on a small and a large input.

A command's time includes starting Python and loading models. The function is timed in a process that has loaded them.
`translate`, `review` and `fetch` are excluded: translation.py and review.py time the first two, and the third is
network-bound.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, ROLECAST, measure_command, print_table, run_rolecast
from link_sets import read_lines, write_columns

import rolecast

SIZES = 100, 5000
LANGUAGES = {"source_lang": "en", "target_lang": "fr"}


def build_calls(work_directory: Path, english: Path, french: Path) -> dict[str, tuple[list[Path], dict[str, object]]]:
    """Return the positional arguments and the options of each command, with outputs in ``work_directory``."""
    labelled = work_directory / "labelled.jsonl"
    return {
        "check": ([english, french], LANGUAGES),
        "align": ([english, french], {"aligner": "statistical", "output": work_directory / "links"}),
        "label": ([english], {"model": "en", "output": labelled}),
        "convert": ([labelled, work_directory / "labelled.conllu"], {}),
        "evaluate": ([labelled, labelled], {}),
        "train": ([labelled], {"lang": "en", "output": work_directory / "model"}),
        "transfer": ([labelled, french], {**LANGUAGES, "aligner": "statistical", "output": work_directory / "run"}),
    }


def time_command_and_function(name: str, paths: list[Path], options: dict[str, object], run: Path) -> list[float]:
    """Return the seconds of ``name`` as a command and as a function. ``run`` is deleted before each."""
    flags = [flag for option, value in options.items() for flag in (f"--{option.replace('_', '-')}", value)]
    shutil.rmtree(run, ignore_errors=True)
    command_seconds = run_rolecast(name, *paths, *flags).seconds
    shutil.rmtree(run, ignore_errors=True)
    start = time.perf_counter()
    getattr(rolecast, name)(*paths, **options)
    return [command_seconds, time.perf_counter() - start]


def main(work_directory: Path) -> None:
    text = [read_lines(DATA / "europarl" / f"{language}.txt.gz")[100_000:] for language in ("en", "fr")]
    rows: dict[str, list[object]] = {}
    for is_warm_up, size in ((True, SIZES[0]), *((False, size) for size in SIZES)):
        text_paths = write_columns(work_directory, "text", *(side[:size] for side in text))
        for name, (paths, options) in build_calls(work_directory, *text_paths).items():
            if is_warm_up:
                getattr(rolecast, name)(*paths, **options)
            else:
                rows.setdefault(name, [f"`{name}`"]).extend(
                    time_command_and_function(name, paths, options, work_directory / "run")
                )
    header = [f"{size:,} sentences, {interface}" for size in SIZES for interface in ("command", "function")]
    print_table(["Seconds", *header], list(rows.values()))
    print(f"rolecast --help: {min(measure_command(ROLECAST, '--help').seconds for _ in range(5)):.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
