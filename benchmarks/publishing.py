"""The time and memory of frame files, a table and searches, for the table in docs/performance.md.

    python benchmarks/publishing.py RUN [INVENTORY]

RUN is a finished English-French PropBank run. Its search index is rebuilt, and its roleset numbers are updated.
"""

import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import measure_command, print_table

SEARCHES = (
    ("--lemma", "manquer"),
    ("--sense", "give.*", "--role", "ARG2", "--preposition", "à"),
    ("--role", "ARG0", "--preposition", "par"),
    ("--text", "droits fondamentaux"),
    ("--role", "ARG0", "--count"),
)


def measure_step(name: str, *arguments: object) -> list[object]:
    """Return a table row with the wall time, processor time and peak memory of ``rolecast`` with ``arguments``."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, gigabytes = measure_command(sys.executable, "-m", "rolecast", *arguments)
    processor_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return [name, *(f"{value:.2f}" for value in (seconds, processor_seconds, gigabytes))]


if __name__ == "__main__":
    run, inventory_options = Path(sys.argv[1]), ["--inventory", sys.argv[2]] if sys.argv[2:] else []
    (run / "steps" / "search.sqlite").unlink(missing_ok=True)
    with TemporaryDirectory() as directory:
        rows = [
            measure_step("Frame files", "convert", run, f"{directory}/frames", "--to", "frames", *inventory_options),
            measure_step("Parquet table", "convert", run, f"{directory}/table.parquet"),
            measure_step("First search, with indexing", "search", run, *SEARCHES[0]),
            *(measure_step(f"`search {' '.join(options)}`", "search", run, *options) for options in SEARCHES),
        ]
    print_table(["Step", "Seconds", "Processor seconds", "GB"], rows)
