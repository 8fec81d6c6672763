"""Rolecast's aligners compared with eflomal and SimAlign, in one run on the same cores.

The peers are installed from PyPI into their own environment (PEERS, by default .venv/peers).
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import ROLECAST, measure_command, print_table, run_rolecast
from link_sets import HANSARDS, prepare_english_french, read_lines, read_link_sets, write_columns

import rolecast

PEERS = Path(os.environ.get("PEERS", Path(__file__).parents[1] / ".venv" / "peers"))
SIMALIGN_SCRIPT = """
import sys, time
from simalign import SentenceAligner
aligner = SentenceAligner(model="google-bert/bert-base-multilingual-cased", token_type="bpe", matching_methods="a")
start = time.perf_counter()
pairs = zip(open(sys.argv[1], encoding="utf-8"), open(sys.argv[2], encoding="utf-8"))
links = [aligner.get_word_aligns(source.split(), target.split())["inter"] for source, target in pairs]
print(time.perf_counter() - start)
open(sys.argv[3], "w").writelines(" ".join(f"{i}-{j}" for i, j in pair_links) + "\\n" for pair_links in links)
"""


def benchmark_statistical_aligner(work_directory: Path) -> None:
    gold, links = prepare_english_french(work_directory), work_directory / "links"
    files = write_columns(work_directory, "all", *([line.lower() for line in read_lines(path)] for path in HANSARDS))
    forward, backward = work_directory / "forward", work_directory / "backward"
    peer = measure_command(
        PEERS / "bin" / "eflomal-align", "-s", files[0], "-t", files[1], "-f", forward, "-r", backward
    )
    intersections = map(set.intersection, read_link_sets(forward), read_link_sets(backward))
    links.write_text("".join(" ".join(pair_links) + "\n" for pair_links in intersections))
    rows = [["eflomal 2.0, defaults, intersected", peer.seconds, "", gold.compute_aer(links), f"{peer.gigabytes:.2f}"]]

    options = "--tokenized", "--aligner", "statistical", "-o", links
    empty_cache_env = os.environ | {"NUMBA_CACHE_DIR": str(work_directory / "numba")}
    cold_seconds, warm_seconds = (
        measure_command(ROLECAST, "align", gold.source, gold.target, *options, env=empty_cache_env).seconds
        for _ in range(2)
    )
    run_rolecast("align", gold.source, gold.target, *options)
    measurement = run_rolecast("align", *HANSARDS, *options)
    rows.append(
        [
            "Rolecast",
            measurement.seconds,
            f"{peer.seconds / measurement.seconds:.1f}×",
            gold.compute_aer(links),
            f"{measurement.gigabytes:.2f}",
        ]
    )
    print_table(["Hansards, 200,120 pairs", "Seconds", "Speed", "AER", "GB"], rows)
    print(f"Compiling on first use: {cold_seconds - warm_seconds:.1f} s\n")


def benchmark_encoder_aligner(work_directory: Path) -> None:
    gold, links = prepare_english_french(work_directory), work_directory / "links"
    pair_count = len(read_lines(gold.source))
    command = [PEERS / "bin" / "python", "-c", SIMALIGN_SCRIPT, gold.source, gold.target, links]
    peer_seconds = float(subprocess.check_output(command).split()[-1])
    rows = [["SimAlign, mBERT, argmax", pair_count / peer_seconds, "", gold.compute_aer(links)]]

    warm_up_paths = write_columns(work_directory, "one", ["yes"], ["oui"])
    rolecast.align(*warm_up_paths, output=links, tokenized=True, aligner="encoder")  # Loads the encoder.
    start = time.perf_counter()
    rolecast.align(gold.source, gold.target, output=links, tokenized=True, aligner="encoder")
    seconds = time.perf_counter() - start
    rows.append(
        ["Rolecast, `encoder`", pair_count / seconds, f"{peer_seconds / seconds:.1f}×", gold.compute_aer(links)]
    )
    print_table(["The 447 gold pairs, excluding loading", "Pairs a second", "Speed", "AER"], rows)


if __name__ == "__main__":
    if not PEERS.exists():
        subprocess.check_call([sys.executable, "-m", "venv", PEERS])
        subprocess.check_call([PEERS / "bin" / "pip", "install", "--quiet", "eflomal==2.0.0", "simalign==0.4"])
    benchmarks = {"statistical": benchmark_statistical_aligner, "encoder": benchmark_encoder_aligner}
    with TemporaryDirectory() as temporary_directory:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(temporary_directory))
