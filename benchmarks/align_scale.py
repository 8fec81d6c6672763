"""The statistical aligner on two million pairs, and on one worker compared with two.

Repeating a corpus would not grow its vocabulary. So each of ten copies of Hansards adds a prefix to a different third
of its rare words, on both sides, which makes them new word types for the aligner.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from common import print_table, run_rolecast
from link_sets import HANSARDS, prepare_english_french, read_lines

COPY_COUNT, RARE_WORD_THRESHOLD = 10, 200


def write_enlarged_corpus(path: Path, output: Path) -> int:
    """Write the copies of ``path`` to ``output``, and return their vocabulary size."""
    tokens = "\n".join(read_lines(path)).replace("\n", " \n ").split(" ")
    counts, vocabulary = Counter(tokens), set()
    with output.open("w", encoding="utf-8") as stream:
        for copy_index in range(COPY_COUNT):
            prefixed_words = (
                word
                for word in counts
                if counts[word] < RARE_WORD_THRESHOLD and crc32(f"{copy_index}{word}".encode()) % 3 == 0
            )
            surface_forms = {word: word for word in counts} | {
                word: chr(0x3B1 + copy_index) + word for word in prefixed_words if copy_index
            }
            vocabulary.update(surface_forms.values())
            stream.write(" ".join(map(surface_forms.__getitem__, tokens)).replace(" \n ", "\n") + "\n")
    return len(vocabulary)


def main(work_directory: Path) -> None:
    gold, files = prepare_english_french(work_directory), [work_directory / "large.en", work_directory / "large.fr"]
    vocabulary_sizes = [write_enlarged_corpus(*paths) for paths in zip(HANSARDS, files, strict=True)]
    options = "--tokenized", "--aligner", "statistical", "-o", work_directory / "links"
    run_rolecast("align", gold.source, gold.target, *options)  # Compiles the kernels, if they are not cached.
    rows = []
    for name, inputs, workers in (("200,120", HANSARDS, 1), ("200,120", HANSARDS, 2), ("2,001,200", files, 2)):
        measurement = run_rolecast("align", *inputs, *options, "--workers", workers)
        rows.append([name, workers, measurement.seconds, f"{measurement.gigabytes:.2f}"])
    print_table(["Pairs", "Workers", "Seconds", "Peak memory, GB"], rows)
    print(
        f"The large input has {vocabulary_sizes[0]:,} distinct English words and {vocabulary_sizes[1]:,} French ones."
    )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
