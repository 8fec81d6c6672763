"""A whole transfer of Europarl's first pairs on one worker and on two, whose outputs must be byte-identical."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, print_table, run_rolecast
from link_sets import read_lines, write_columns


def main(work_directory: Path, pair_count: int) -> None:
    sides = (read_lines(DATA / "europarl" / f"{language}.txt.gz")[:pair_count] for language in ("en", "fr"))
    files = write_columns(work_directory, "text", *sides)
    options = "--source-lang", "en", "--target-lang", "fr", "--aligner", "statistical"
    serial_seconds, parallel_seconds = (
        run_rolecast("transfer", *files, *options, "--workers", workers, "-o", work_directory / str(workers)).seconds
        for workers in (1, 2)
    )
    is_identical = len({(work_directory / str(workers) / "corpus.jsonl").read_bytes() for workers in (1, 2)}) == 1
    speedup = f"{serial_seconds / parallel_seconds:.2f}×"
    row = [f"{pair_count:,}", serial_seconds, parallel_seconds, speedup, is_identical]
    print_table(["Pairs", "One worker, s", "Two, s", "Speed-up", "Same corpus"], [row])


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory), int(sys.argv[1]) if sys.argv[1:] else 55_200)
