"""Word segmentation of Chinese and Thai with no pipeline, and the language check on the NTREX translations."""

import tarfile
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, print_table, run_scorer

import rolecast
from rolecast.encoders import SMALL_ENCODER
from rolecast.formats import read_corpus, write_corpus
from rolecast.formats.text import build_raw_sentence
from rolecast.model import Sentence
from rolecast.syntax import TOKENS_ONLY, load_analyzer

PAIR_COUNT = 150


def get_word_ranges(sentences: list[Sentence]) -> set[tuple[int, int, int]]:
    """Return each word's sentence index, and its character range in the text without whitespace."""
    return {
        (index, *word_range)
        for index, sentence in enumerate(sentences)
        for word_range in pairwise(accumulate((len("".join(word.split())) for word in sentence.words), initial=0))
    }


def score_segmentation(directory: Path, language: str) -> list[object]:
    """Return the word F1 on all of PUD, and the share and number of a transfer's predicates on whole words."""
    gold = list(read_corpus(DATA / "pud" / f"{language}.conllu.gz"))
    raw_sentences = [build_raw_sentence(sentence.id, sentence.text) for sentence in gold]
    expected, predicted = map(get_word_ranges, (gold, load_analyzer(language, TOKENS_ONLY).tokenize(raw_sentences)))
    source, target, gold_path = directory / "en.txt", directory / f"{language}.txt", directory / f"{language}.conllu"
    write_corpus(list(read_corpus(DATA / "pud" / "en.conllu.gz"))[:PAIR_COUNT], source, "text")
    write_corpus(gold[:PAIR_COUNT], target, "text")
    write_corpus(gold[:PAIR_COUNT], gold_path)
    options = {"source_lang": "en", "target_lang": language, "target_pipeline": TOKENS_ONLY, "encoder": SMALL_ENCODER}
    run = rolecast.transfer(source, target, output=directory / language, workers=1, **options)
    whole_words = run_scorer("check_constructions", gold_path, run.corpus_path)["predicates_on_whole_words"]
    return [language, 200 * len(expected & predicted) / (len(expected) + len(predicted)), *whole_words]


def score_language_check(directory: Path) -> None:
    """Print the NTREX files that `check` rejects under their own code, and those that it accepts under another."""
    with tarfile.open(DATA / "parallel" / "ntrex-128.tar.gz") as archive:
        archive.extractall(directory, filter="data")
    paths = {path: path.name.split(".")[-2] for path in sorted(directory.rglob("*-ref*.txt"))}
    rejected = [code for path, code in paths.items() if rolecast.check(path, source_lang=code).problems]
    accepted = [
        code
        for path, code in paths.items()
        if not rolecast.check(path, source_lang="hu" if code == "eus" else "eu").problems
    ]
    print(f"{len(paths)} files. Rejected under their own code: {rejected}. Accepted as Basque: {accepted}.")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        rows = [score_segmentation(Path(temporary_directory), language) for language in ("zh", "th")]
        print_table(["Language", "Word F1", "Predicates on whole words, %", "Predicates"], rows)
        score_language_check(Path(temporary_directory))
