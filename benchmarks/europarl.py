"""The whole Europarl transfer compared with spaCy's time to parse both sides, and how it scales with corpus size.

    python benchmarks/europarl.py [RUN]

spaCy gets the same cores and excludes entity recognition, which Rolecast does not use. It parses every tenth line,
and its time is multiplied by ten, excluding start-up. If RUN is given, the full run is kept in that directory.
"""

import gzip
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import DATA, ROLECAST, print_table
from threadpoolctl import threadpool_limits

from rolecast.runs.directory import RunDirectory
from rolecast.utils.workers import resolve_worker_count

SIDES = DATA / "europarl" / "en.txt.gz", DATA / "europarl" / "fr.txt.gz"
PIPELINES = "en_core_web_sm", "fr_core_news_md"
SAMPLING_INTERVAL = 10


def read_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]


def time_spacy_worker(worker_index: int) -> float:
    """Return the seconds that spaCy takes on the share of the sampled lines that belongs to ``worker_index``."""
    import spacy

    seconds = 0.0
    for path, pipeline in zip(SIDES, PIPELINES, strict=True):
        nlp, text = spacy.load(pipeline, exclude=["ner"]), read_lines(path)
        with threadpool_limits(1):
            list(nlp.pipe(text[1 :: SAMPLING_INTERVAL * 50]))  # Its caches are warm for nearly all of a whole corpus.
            start = time.perf_counter()
            sum(map(len, nlp.pipe(text[::SAMPLING_INTERVAL][worker_index :: resolve_worker_count(None)])))
            seconds += time.perf_counter() - start
    return seconds


def estimate_spacy_seconds() -> float:
    """Return spaCy's estimated wall time for both sides of the whole corpus, on all cores."""
    workers = resolve_worker_count(None)
    with ProcessPoolExecutor(workers) as executor:
        return SAMPLING_INTERVAL * sum(executor.map(time_spacy_worker, range(workers))) / workers


def measure_transfer(source: Path, target: Path, run: Path, *options: str) -> tuple[float, float]:
    """Run ``rolecast transfer``, and return its seconds and its process tree's peak resident memory in gigabytes."""
    command = [ROLECAST, "transfer", source, target, "--source-lang", "en", "--target-lang", "fr", "-o", run, *options]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=sys.stderr)
    while True:
        try:
            if process.wait(0.25):
                sys.exit("the transfer failed")
            return time.perf_counter() - start, peak / 1e9
        except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
            peak = max(peak, sum(map(get_resident_bytes, (process, *process.children(recursive=True)))))


def get_resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def main(work_directory: Path, run: Path) -> None:
    full_seconds, full_memory = measure_transfer(*SIDES, run)
    seconds_by_step = RunDirectory.open(run).manifest.seconds
    print_table(["Step", "Seconds"], [[name, float(seconds)] for name, seconds in seconds_by_step.items()])
    rerun_seconds, rerun_memory = measure_transfer(*SIDES, run)
    spacy_seconds = estimate_spacy_seconds()
    for path in SIDES:
        text = read_lines(path)
        (work_directory / path.stem).write_text(
            "\n".join(text[: len(text) // SAMPLING_INTERVAL]) + "\n", encoding="utf-8"
        )
    # The same aligner, since `auto` would spend minutes in the encoder on the smaller corpus.
    tenth_seconds, tenth_memory = measure_transfer(
        *(work_directory / path.stem for path in SIDES), work_directory / "tenth", "--aligner", "statistical"
    )
    rows = [
        ["spaCy alone, both sides", spacy_seconds, ""],
        ["`transfer`, 276,000 pairs", full_seconds, f"{full_memory:.2f}"],
        ["`transfer`, the first 27,600", tenth_seconds, f"{tenth_memory:.2f}"],
        ["The whole run again, nothing changed", rerun_seconds, f"{rerun_memory:.2f}"],
    ]
    print_table(["", "Seconds", "GB, all processes"], rows)
    print(f"Time: {full_seconds / spacy_seconds:.2f} × spaCy's.")
    time_ratio, memory_ratio = full_seconds / tenth_seconds, full_memory / tenth_memory
    print(f"Ten times the pairs: {time_ratio:.1f} × the time, {memory_ratio:.2f} × the memory.")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        run_directory = Path(sys.argv[1]) if sys.argv[1:] else Path(temporary_directory, "run")
        if run_directory.exists():
            sys.exit(f"{run_directory} exists, so the run would resume and the timing would be invalid.")
        main(Path(temporary_directory), run_directory)
