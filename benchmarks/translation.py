"""Translation with t5-small, compared with transformers running the same model. Both decode greedily."""

import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, measure_command, print_table, run_rolecast

MODEL, SENTENCE_COUNT, BATCH_SIZE = "google-t5/t5-small", 400, 32


def translate_with_transformers(source: Path) -> None:
    """Translate ``source`` with transformers, in length-sorted batches, which is its fastest configuration."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForSeq2SeqLM.from_pretrained(MODEL)
    lines = sorted((f"translate English to Romanian: {line}" for line in source.read_text().splitlines()), key=len)
    for start in range(0, len(lines), BATCH_SIZE):
        batch = tokenizer(lines[start : start + BATCH_SIZE], padding=True, return_tensors="pt")
        output_ids = model.generate(**batch, max_new_tokens=3 * batch.input_ids.shape[1])
        print(*tokenizer.batch_decode(output_ids, skip_special_tokens=True), sep="\n")


def main(work_directory: Path) -> None:
    from rolecast.translation.conversion import get_converted_model_directory
    from rolecast.utils.files import read_lines

    get_converted_model_directory(MODEL)  # Fetching and converting happen once, and are not timed.
    source = work_directory / "en.txt"
    source.write_text(
        "".join(f"{line}\n" for line in islice(read_lines(DATA / "romanian/news.en.txt"), SENTENCE_COUNT))
    )
    options = "--source-lang", "en", "--target-lang", "ro", "--model", MODEL, "--beam", 1, "--device", "cpu"
    rows = [
        ["Rolecast", *run_rolecast("translate", source, *options, "-o", work_directory / "ro.txt")],
        ["transformers", *measure_command(sys.executable, __file__, source)],
    ]
    print_table(["System", "Seconds", "GB"], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        translate_with_transformers(Path(sys.argv[1]))
    else:
        with TemporaryDirectory() as temporary_directory:
            main(Path(temporary_directory))
