"""Running text from end to end.

ntrex:  news joined into paragraphs, with a tenth of the translation's lines deleted. A pair is true if its two sides
        overlap the same lines of NTREX. A line is found if it is in a true pair and in no false one.
pud:    the labels that `transfer --documents` gives from paragraphs, against `transfer` on aligned lines.
scale:  CPU time, memory and missing chapters, on synthetic text with a stub encoder.
"""

import argparse
import csv
import random
import resource
import tarfile
import time
from bisect import bisect_right
from collections import Counter
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from common import DATA, print_table
from sentence_sets import CachedEncoder

import rolecast
from rolecast.encoders.encoder import EncodedSentence

NTREX_LANGUAGES = ("arb", "hin", "jpn", "kor", "rus", "fin", "tur", "swa", "vie", "tam")
LINES_PER_PARAGRAPH = 5
STUB_VOCABULARY_SIZE, STUB_WIDTH = 20_000, 768


def write_paragraphs(path: Path, lines: list[str], separator: str = " ") -> list[int]:
    """Write ``lines`` to ``path`` as paragraphs, and return the offset at which each starts."""
    text, offsets = "", []
    for index, line in enumerate(lines):
        offsets.append(len(text))
        text += line + ("\n\n" if (index + 1) % LINES_PER_PARAGRAPH == 0 else separator)
    path.write_text(text, encoding="utf-8")
    return offsets


def align_files(directory: Path, target_lang: str, **options: object) -> list[dict[str, str]]:
    """Align ``a.txt`` with ``b.txt`` in ``directory``, and return the rows that have both sides."""
    source, target, output = directory / "a.txt", directory / "b.txt", directory / "pairs.tsv"
    rolecast.align_sentences(source, target, source_lang="en", target_lang=target_lang, output=output, **options)
    with output.open(encoding="utf-8", newline="") as stream:
        rows = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if row["source"] and row["target"]]


def find_lines(cell: str, offsets: list[int]) -> range:
    """Return the indices of the lines, which start at ``offsets``, that the sentences in a TSV ``cell`` overlap."""
    start, end = int(cell.partition("..")[0]), int(cell.rpartition("..")[2])
    return range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1))


def measure_ntrex(arguments: argparse.Namespace, directory: Path) -> None:
    with tarfile.open(DATA / "parallel" / "ntrex-128.tar.gz") as archive:
        names = {
            f"src.{code}.txt" if code == "eng" else f"ref.{code}.txt": code for code in ("eng", *arguments.languages)
        }
        texts = {
            names[suffix]: archive.extractfile(member).read().decode().replace("\r", "").split("\n")[:-1]
            for member in archive
            if (suffix := member.name.partition("newstest2019-")[2]) in names
        }
    selection = slice(arguments.start, arguments.start + arguments.sentences)
    source_offsets = write_paragraphs(directory / "a.txt", texts["eng"][selection])
    rows, totals = [], Counter()
    for code in arguments.languages:
        lines = texts[code][selection]
        retained = sorted(random.Random(code).sample(range(len(lines)), len(lines) * 9 // 10))
        separator = "" if code.startswith(("jpn", "zho")) else " "
        target_offsets = write_paragraphs(directory / "b.txt", [lines[index] for index in retained], separator)
        with patch("rolecast.alignment.sentences.aligner.load_encoder", return_value=CachedEncoder(arguments.cache)):
            pairs = align_files(directory, code[:3], aligner=arguments.aligner, workers=1)
        true_lines, false_lines, true_count = set(), set(), 0
        for pair in pairs:
            sources = set(find_lines(pair["source_offsets"], source_offsets))
            targets = {retained[index] for index in find_lines(pair["target_offsets"], target_offsets)}
            true_count += sources == targets
            (true_lines if sources == targets else false_lines).update(targets)
        counts = Counter(true=true_count, pairs=len(pairs), found=len(true_lines - false_lines), lines=len(retained))
        totals += counts
        rows.append([code, 100 * counts["true"] / counts["pairs"], 100 * counts["found"] / counts["lines"]])
    rows.append(["All", 100 * totals["true"] / totals["pairs"], 100 * totals["found"] / totals["lines"]])
    print_table(["Language", "True pairs, %", "Lines found, %"], rows)


def measure_pud(arguments: argparse.Namespace, directory: Path) -> None:
    labels = []
    for is_running_text in (False, True):
        paths = []
        for language in ("en", "de"):
            lines = [sentence.text for sentence in rolecast.read(DATA / "pud" / f"{language}.conllu.gz")]
            paths.append(directory / f"{language}.txt")
            if is_running_text:
                write_paragraphs(paths[-1], lines[: arguments.sentences])
            else:
                paths[-1].write_text("\n".join(lines[: arguments.sentences]), encoding="utf-8")
        options = {"source_lang": "en", "target_lang": "de", "documents": is_running_text, "workers": 1}
        run = rolecast.transfer(*paths, output=directory / f"run-{is_running_text}", **options)
        labels.append(
            Counter(
                (proposition.sense, getattr(label, "role", ""), pair.target.label_text(label))
                for pair in run.pairs()
                for proposition in pair.target.propositions
                for label in proposition.labels
                if label.tokens
            )
        )
    shared_count = (labels[0] & labels[1]).total()
    row = [labels[0].total(), labels[1].total(), shared_count, 100 * shared_count / labels[0].total()]
    print_table(["Labels from lines", "From paragraphs", "Identical", "%"], [row])


@cache
def get_stub_vectors() -> np.ndarray:
    """Return a random vector for each word of the synthetic language."""
    return np.random.default_rng(0).standard_normal((STUB_VOCABULARY_SIZE, STUB_WIDTH), np.float32)


def encode_with_stub(sentences: list[list[str]]) -> list[EncodedSentence]:
    """Return vectors for ``sentences``, whose words are a letter and an index into the stub's vectors."""
    ids = ([int(word[1:] or 0) for word in words] for words in sentences)
    return [EncodedSentence(get_stub_vectors()[word_ids], np.arange(len(word_ids))) for word_ids in ids]


def measure_synthetic_book(sentence_count: int, word_count: int, directory: Path) -> list[object]:
    """Align a book whose translation changes a third of the words. A side lacks 2% at the start, middle and end."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(word_count // 2, word_count * 3 // 2 + 1, sentence_count)
    sources = [rng.integers(1, STUB_VOCABULARY_SIZE, length) for length in lengths]
    targets = [
        np.where(rng.random(len(ids)) < 1 / 3, rng.integers(1, STUB_VOCABULARY_SIZE, len(ids)), ids) for ids in sources
    ]
    chapters = np.arange(sentence_count) * 50 // sentence_count
    is_present = ~np.isin(chapters, (0, 30)), ~np.isin(chapters, (20, 49))
    lines = [
        [" ".join(f"{letter}{word_id}" for word_id in ids) + "." for ids in sentences]
        for letter, sentences in (("S", sources), ("T", targets))
    ]
    for name, side_lines, mask in zip(("a.txt", "b.txt"), lines, is_present, strict=True):
        (directory / name).write_text("\n".join(side_lines[index] for index in np.flatnonzero(mask)))
    expected = {(lines[0][index], lines[1][index]) for index in np.flatnonzero(is_present[0] & is_present[1])}
    stub = SimpleNamespace(encode_sentences=encode_with_stub)
    with patch("rolecast.alignment.sentences.aligner.load_encoder", return_value=stub):
        start = time.process_time()
        pairs = align_files(directory, "fr", segmented=True, aligner="encoder", workers=1)
        seconds = time.process_time() - start
    predicted = {(pair["source"], pair["target"]) for pair in pairs}
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return [sentence_count, seconds, megabytes, len(expected - predicted), len(predicted - expected)]


def measure_scale(arguments: argparse.Namespace, directory: Path) -> None:
    # The first size only compiles the kernels. Peak memory is valid for each size, since they increase.
    rows = [measure_synthetic_book(count, arguments.words, directory) for count in (200, *sorted(arguments.sizes))]
    print_table(["Sentences", "CPU seconds", "Peak MB", "Missed pairs", "False pairs"], rows[1:])


def main() -> None:
    tasks = {"ntrex": measure_ntrex, "pud": measure_pud, "scale": measure_scale}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--sentences", type=int, default=2000, help="ntrex, pud: the number of lines to use")
    parser.add_argument("--start", type=int, default=0, help="ntrex: the first line to use")
    parser.add_argument("--languages", nargs="+", default=NTREX_LANGUAGES, help="ntrex: the codes in its file names")
    parser.add_argument("--aligner", default="auto", help="ntrex")
    parser.add_argument("--cache", type=Path, help="ntrex: a directory that keeps the encoder's vectors between runs")
    parser.add_argument("--sizes", type=int, nargs="+", default=(5000, 50_000), help="scale: sentences on each side")
    parser.add_argument("--words", type=int, default=24, help="scale: the mean sentence length")
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        arguments.cache = arguments.cache or Path(directory, "vectors")
        tasks[arguments.task](arguments, Path(directory))


if __name__ == "__main__":
    main()
