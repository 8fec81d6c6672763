"""The errors that `retrain` removes after 200 corrected sentences, in French and Latvian.

    python benchmarks/retraining.py EUROPARL_RUN [DIRECTORY]

The French gold's words are transferred `--using` EUROPARL_RUN, and the Latvian gold's words alone. The gold labels of
200 sentences are imported as decisions, and the other sentences are scored. DIRECTORY keeps the two transfers, as fr/
and lv/, and a later call reuses them.
"""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, print_table, run_rolecast
from msgspec.structs import replace

import rolecast
from rolecast.evaluation import score_labels
from rolecast.formats import read_corpus, write_corpus
from rolecast.model import CorpusInfo, Coverage, Sentence
from rolecast.syntax import find_content_head

GOLD_PATHS = {"fr": DATA / "french-gold" / "dev.conll09", "lv": DATA / "propbank-gold" / "lv.dev.conll09"}
REPLAYED_COUNT = 200
MEASURES = ("predicates_labelled", "heads_labelled")
NO_ROLESET = "dummy"


def read_gold(language: str) -> list[Sentence]:
    """Return the gold of ``language`` without syntax. The Latvian set does not annotate every predicate."""
    coverage = Coverage.PARTIAL if language == "lv" else Coverage.FULL
    return [
        Sentence.from_words(sentence.id, sentence.words, propositions=sentence.propositions, coverage=coverage)
        for sentence in read_corpus(GOLD_PATHS[language])
    ]


def transfer_words(language: str, run: Path, options: list[object]) -> None:
    words = run.with_suffix(".words.jsonl")
    write_corpus((Sentence.from_words(sentence.id, sentence.words) for sentence in read_gold(language)), words)
    source = GOLD_PATHS[language].with_suffix(".en.txt")
    run_rolecast("transfer", source, words, "--source-lang", "en", "--target-lang", language, "-o", run, *options)


def replay_gold(run: Path, gold: list[Sentence]) -> None:
    """Import ``gold`` into ``run``. A predicate that no English roleset fits is left undecided."""
    sentences = []
    for sentence in gold:
        propositions = tuple(label for label in sentence.propositions if label.sense != NO_ROLESET)
        coverage = sentence.coverage if propositions == sentence.propositions else Coverage.PARTIAL
        sentences.append(replace(sentence, propositions=propositions, coverage=coverage))
    path = run.with_suffix(".gold.jsonl")
    write_corpus(sentences, path, info=CorpusInfo(inventory="propbank"))
    rolecast.review(run, import_=path, reviewer="gold", accept=True, allow_invalid=True)


def convert_heads(sentence: Sentence, parsed: Sentence) -> Sentence:
    """Return ``sentence`` with content heads by the tree of ``parsed``, so that head conventions are no errors."""
    propositions = []
    for proposition in sentence.propositions:
        arguments = tuple(
            replace(argument, head=find_content_head(parsed, argument.head, proposition.anchor), spans=())
            for argument in proposition.arguments
            if argument.head is not None
        )
        propositions.append(replace(proposition, arguments=arguments))
    return replace(sentence, propositions=tuple(propositions))


def count_errors(gold: list[Sentence], system: list[Sentence]) -> tuple[list[int], float]:
    """Return the false positives plus false negatives of predicates and of arguments, and F1 over both."""
    sides = list(map(convert_heads, gold, system)), list(map(convert_heads, system, system))
    scores = [score_labels(*sides, inventory="propbank").scores[name] for name in MEASURES]
    errors = [score.gold + score.system - 2 * score.right for score in scores]
    return errors, 100 * (1 - sum(errors) / sum(score.gold + score.system for score in scores))


def measure_gain(transfer: Path, run: Path, gold: list[Sentence], replayed: range) -> list[object]:
    """Return the table cells for a copy of ``transfer`` in ``run``, with the sentences ``replayed`` corrected."""

    def score_others() -> tuple[list[int], float]:
        system, others = list(rolecast.read(run)), [index for index in range(len(gold)) if index not in replayed]
        return count_errors([gold[index] for index in others], [system[index] for index in others])

    shutil.copytree(transfer, run, ignore=shutil.ignore_patterns("steps", "review"))
    replay_gold(run, [gold[index] for index in replayed])
    (before, f1_before), start = score_others(), time.process_time()
    estimate = rolecast.retrain(run, workers=1).score
    seconds, (after, f1_after) = time.process_time() - start, score_others()
    return [
        *(f"{old:,} → {new:,}" for old, new in zip(before, after, strict=True)),
        100 * (1 - sum(after) / sum(before)),
        100 * (1 - estimate.after.total / estimate.before.total),
        f"{f1_before:.1f} → {f1_after:.1f}",
        f"{seconds:.0f}",
    ]


def count_reverted_senses(transfer: Path, run: Path, gold: list[Sentence]) -> list[object]:
    """Return how many senses the ``gold`` corrects in ``transfer``, and how many of them ``train`` does not learn."""
    gold_path, language = run.with_suffix(".gold.jsonl"), transfer.name
    labeller = rolecast.train([transfer, gold_path], lang=language, output=run.with_suffix(".labeller"), workers=1)
    by_words = {sentence.words: sentence for sentence in rolecast.read(transfer)}
    transferred, is_reverted = [by_words[sentence.words] for sentence in gold], []
    for expected, automatic, predicted in zip(gold, transferred, labeller.label(gold), strict=True):
        old, new = ({label.anchor: label.sense for label in side.propositions} for side in (automatic, predicted))
        is_reverted += [
            new.get(label.anchor) != label.sense
            for label in expected.propositions
            if label.sense not in (NO_ROLESET, old.get(label.anchor, label.sense))
        ]
    return [len(is_reverted), sum(is_reverted)]


def main(europarl_run: Path, directory: Path, work_directory: Path) -> None:
    rows, training_rows = [], []
    for language, name, options in (("fr", "French", ["--using", europarl_run]), ("lv", "Latvian", [])):
        if not (directory / language).exists():
            directory.mkdir(parents=True, exist_ok=True)
            transfer_words(language, directory / language, options)
        gold = read_gold(language)
        for part, start in (("first", 0), ("last", len(gold) - REPLAYED_COUNT)):
            run, replayed = work_directory / f"{language}-{part}", range(start, start + REPLAYED_COUNT)
            rows.append([f"{name}, {part} {REPLAYED_COUNT}", *measure_gain(directory / language, run, gold, replayed)])
        reverted = count_reverted_senses(directory / language, run, [gold[index] for index in replayed])
        training_rows.append([name, *reverted])
    header = ["Corrected", "Predicate errors", "Argument errors", "Removed, %", "Its estimate, %", "F1", "CPU seconds"]
    print_table(header, rows)
    print_table(["`train RUN GOLD`", "Corrected senses", "Not learned"], training_rows)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else temporary), Path(temporary))
