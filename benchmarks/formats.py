"""Read and write times of each format at two sizes, and reading compared with conllu and dkpro-cassis."""

import csv
import gc
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from pathlib import Path

import conllu
from cassis import load_cas_from_xmi, load_dkpro_core_typesystem
from common import DATA, print_table
from msgspec import structs

from rolecast.formats import (
    FORMATS,
    get_file_extension,
    read_corpus,
    read_links,
    read_parallel,
    write_corpus,
    write_links,
)
from rolecast.model import Links
from rolecast.syntax import add_argument_spans
from rolecast.utils.files import read_lines

Timings = dict[str, list[float]]


def time_function(function: Callable[[], object], repeats: int = 1) -> float:
    """Return the minimum seconds of ``repeats`` calls of ``function``."""

    def time_call() -> float:
        gc.freeze()  # Excludes garbage collection of the benchmark's own test data from the timing.
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return min(time_call() for _ in range(repeats))


def time_reader(read: Callable[[Path], Iterable[object]], path: Path, repeats: int = 1) -> float:
    """Return the minimum seconds of ``repeats`` attempts to exhaust ``read(path)``."""
    return time_function(lambda: deque(read(path), maxlen=0), repeats)


def time_corpus_formats(work_directory: Path, scale: int) -> Timings:
    """Return each corpus format's write and read seconds, for ``scale`` copies of EWT dev."""
    corpus = read_corpus(DATA / "ewt/dev.conllu.gz")
    base_sentences = [add_argument_spans(sentence) for sentence in corpus]
    sentences = [
        structs.replace(sentence, id=str(sentence_id)) for sentence_id, sentence in enumerate(base_sentences * scale, 1)
    ]
    timings = {}
    for format in FORMATS:
        path = work_directory / f"corpus{get_file_extension(format)}"
        timings[f"`{format}`"] = [time_function(partial(write_corpus, sentences, path, info=corpus.info))]
        timings[f"`{format}`"].append(time_reader(read_corpus, path))
    return timings


def format_a3_record(pair_id: int, links: Links) -> str:
    """Return the GIZA++ A3 record of the pair ``pair_id`` with ``links``."""
    words = (
        "w ({" + "".join(f" {link.target + 1}" for link in links if link.source == source_index) + " })"
        for source_index in range(max((link.source for link in links), default=0) + 1)
    )
    return f"# Sentence pair ({pair_id})\nw\nNULL ({{ }}) {' '.join(words)}\n"


def time_link_and_text_formats(work_directory: Path, scale: int) -> Timings:
    """Return the write and read seconds of each link and parallel text format. 0 means that it has no writer."""
    links = list(read_links(DATA / "xl-wa/es.tsv")) * 20 * scale
    pairs = list(read_parallel(DATA / "xl-wa/es.tsv")) * 20 * scale
    naacl = (
        f"{pair_id} {link.source + 1} {link.target + 1} S\n" for pair_id, pair in enumerate(links, 1) for link in pair
    )
    tmx_template = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="es"><seg>{}</seg></tuv></tu>\n'
    tmx_units = (tmx_template.format(*map(escape, pair)) for pair in pairs)
    files = {
        "A3": ("a.A3", read_links, (format_a3_record(pair_id, pair) for pair_id, pair in enumerate(links, 1))),
        "NAACL": ("a.wa", read_links, naacl),
        "`\\|\\|\\|`": ("a.txt", read_parallel, (" ||| ".join(pair) + "\n" for pair in pairs)),
        "TSV": ("a.tsv", read_parallel, ("\t".join(pair) + "\n" for pair in pairs)),
        "TMX": ("a.tmx", read_parallel, ["<tmx><body>\n", *tmx_units, "</body></tmx>\n"]),
    }
    timings = {
        "Pharaoh": [
            time_function(partial(write_links, links, work_directory / "a")),
            time_reader(read_links, work_directory / "a"),
        ]
    }
    for format, (name, read, records) in files.items():
        (work_directory / name).write_text("".join(records), encoding="utf-8")
        timings[format] = [0, time_reader(read, work_directory / name, repeats=2)]
    with (work_directory / "a.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(pairs)
    return timings | {"CSV": [0, time_reader(read_parallel, work_directory / "a.csv", repeats=2)]}


def read_with_conllu(path: Path) -> Iterable[object]:
    with path.open(encoding="utf-8") as stream:
        yield from conllu.parse_incr(stream)


def compare_with_conllu(work_directory: Path) -> None:
    rows: list[list[object]] = []
    for name in ("ewt/train.conllu.gz", "pud/fr.conllu.gz", "pud/de.conllu.gz"):
        path = work_directory / "plain.conllu"
        path.write_text("\n".join(read_lines(DATA / name)) + "\n", encoding="utf-8")
        seconds = time_reader(read_corpus, path, repeats=2)
        peer_seconds = time_reader(read_with_conllu, path, repeats=2)
        ratio = f"{peer_seconds / seconds:.1f}×"
        rows.append([name.removesuffix(".conllu.gz"), f"{seconds:.3f}", f"{peer_seconds:.3f}", ratio])
    print_table(["File", "Rolecast, s", "`conllu`, s", "Ratio"], rows)


def compare_with_cassis(work_directory: Path) -> None:
    """Time the reading of XMI. cassis's type system is loaded beforehand, and is not timed."""
    type_system, path = load_dkpro_core_typesystem(), work_directory / "peer.xmi"
    rows: list[list[object]] = []
    for name in ("ewt/dev.conllu.gz", "pud/fr.conllu.gz"):
        write_corpus(map(add_argument_spans, read_corpus(DATA / name)), path)
        seconds = time_reader(read_corpus, path, repeats=2)
        peer_seconds = time_function(partial(load_cas_from_xmi, path, type_system), repeats=2)
        ratio = f"{peer_seconds / seconds:.1f}×"
        rows.append([name.removesuffix(".conllu.gz"), f"{seconds:.3f}", f"{peer_seconds:.3f}", ratio])
    print_table(["File as XMI", "Rolecast, s", "`dkpro-cassis`, s", "Ratio"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work_directory = Path(name)
        compare_with_conllu(work_directory)
        compare_with_cassis(work_directory)
        base_timings, tenfold_timings = (
            time_corpus_formats(work_directory, scale) | time_link_and_text_formats(work_directory, scale)
            for scale in (1, 10)
        )
    rows: list[list[object]] = [
        [
            format,
            *(
                f"{1000 * timings[format][column]:.0f}" if timings[format][column] else ""
                for column in (1, 0)
                for timings in (base_timings, tenfold_timings)
            ),
        ]
        for format in base_timings
    ]
    print_table(["Format", "Read, ms", "Read 10×", "Write, ms", "Write 10×"], rows)


if __name__ == "__main__":
    main()
