"""Accuracy and CPU time of `rolecast align-sentences` on the gold sets, optionally beside Bertalign.

Bertalign is GPL and needs Python 3.12, so it runs in an environment of its own:

    python3.12 -m venv peer && peer/bin/pip install bertalign==2.0.1
    python benchmarks/sentence_alignment.py --sets textberg --bertalign peer/bin/python

Both use one core. Loading models and compiling kernels are excluded, by aligning a few sentences first.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from common import print_table
from sentence_sets import LANGUAGES, SET_NAMES, CachedEncoder, GoldDocument, read_gold_set, score_links

import rolecast
from rolecast.alignment.sentences.lattice import SentenceLink

WARMUP_LINK_COUNT = 10
BERTALIGN_SCRIPT = """
import json, sys, time
from bertalign import Bertalign
results = []
for source, target in json.load(sys.stdin):
    start = time.process_time()
    links = Bertalign("\\n".join(source), "\\n".join(target), is_split=True).align_sents()
    results.append((time.process_time() - start, [[list(map(int, side)) for side in link] for link in links]))
print(json.dumps(results))
"""

Result = tuple[float, list[SentenceLink]]
"""The CPU seconds and the links of one document."""


def truncate_document(document: GoldDocument, link_count: int | None) -> GoldDocument:
    """Return the sentences in the first ``link_count`` links of ``document``."""
    links = document.links[:link_count]
    source_end, target_end = (max(index for link in links for index in link[side]) + 1 for side in range(2))
    return GoldDocument(document.name, document.source[:source_end], document.target[:target_end], links)


def run_rolecast(document: GoldDocument, languages: tuple[str, str], aligner: str) -> Result:
    """Align ``document`` with the public function."""
    with TemporaryDirectory() as directory:
        source, target, output, indices = (Path(directory, name) for name in ("a.txt", "b.txt", "c.tsv", "d.txt"))
        source.write_text("\n".join(document.source), encoding="utf-8")
        target.write_text("\n".join(document.target), encoding="utf-8")
        options = {"source_lang": languages[0], "target_lang": languages[1], "aligner": aligner, "workers": 1}
        start = time.process_time()
        rolecast.align_sentences(source, target, output=output, indices=indices, segmented=True, **options)
        seconds = time.process_time() - start
        return seconds, [
            SentenceLink(*map(json.loads, line.split(":")), 1) for line in indices.read_text().splitlines()
        ]


def run_bertalign(python: str, documents: list[GoldDocument]) -> list[Result]:
    """Align ``documents`` with the Bertalign that the interpreter ``python`` has."""
    texts = json.dumps([(document.source, document.target) for document in documents])
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": ""}
    output = subprocess.check_output([python, "-c", BERTALIGN_SCRIPT], input=texts, text=True, env=environment)
    results = json.loads(output.splitlines()[-1])
    return [(seconds, [SentenceLink(*link, 1) for link in links]) for seconds, links in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=SET_NAMES, default=SET_NAMES)
    parser.add_argument("--documents", type=int, help="use only this many of each set's documents, smallest first")
    parser.add_argument("--links", type=int, help="use only this many links from the start of each document")
    parser.add_argument("--aligner", default="auto")
    parser.add_argument("--cache", type=Path, help="keep the encoder's vectors here, which invalidates the times")
    parser.add_argument("--bertalign", metavar="PYTHON", help="an interpreter that has Bertalign")
    arguments = parser.parse_args()
    if arguments.cache:
        patch("rolecast.alignment.sentences.aligner.load_encoder", return_value=CachedEncoder(arguments.cache)).start()
    rows = []
    for name in arguments.sets:
        documents = sorted(read_gold_set(name), key=lambda document: len(document.links))[: arguments.documents]
        documents = [truncate_document(document, arguments.links) for document in documents]
        inputs = [truncate_document(documents[0], WARMUP_LINK_COUNT), *documents]
        results = {"Rolecast": [run_rolecast(document, LANGUAGES[name], arguments.aligner) for document in inputs]}
        if arguments.bertalign:
            results["Bertalign"] = run_bertalign(arguments.bertalign, inputs)
        for system, (_, *timed_results) in results.items():
            seconds, links = zip(*timed_results, strict=True)
            rows.append([name, system, score_links(documents, list(links))["strict_f1"], sum(seconds)])
    print_table(["Set", "Aligner", "Strict F1", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
