"""The feature labeller's accuracy, calibration and cost.

python benchmarks/labellers.py [english] [tokens] [framenet] [speed] [training]
"""

import gzip
import sys
import tarfile
import tempfile
import time
from itertools import islice, pairwise
from pathlib import Path

from common import DATA, print_table, run_rolecast, run_scorer

from rolecast.evaluation import score_labels
from rolecast.formats import read_corpus, write_corpus
from rolecast.labellers import load_labeller
from rolecast.labellers.calibration import collect_outcomes
from rolecast.labellers.corpus import is_annotated
from rolecast.model import Coverage, Sentence

EWT = DATA / "ewt"
TRAINING_ARGUMENTS = EWT / "train.conllu.gz", EWT / "train.gold_conll.gz", "--lang", "en"
INVENTORY_OPTIONS = "--inventory", DATA / "propbank-frames" / "v3.1.tar.gz"


def compute_f1(gold: list[Sentence], system: Path, name: str) -> float:
    """Return the F1 of the corpus ``system`` against ``gold``, for the measure ``name``."""
    return score_labels(gold, list(read_corpus(system))).scores[name].f1


def evaluate_on_dev(model: object, work_directory: Path) -> list[Sentence]:
    """Print the scores of ``model`` on EWT dev, given only its tokens, and return the gold sentences."""
    heads, spans = (list(read_corpus(EWT / name)) for name in ("dev.conllu.gz", "dev.gold_conll.gz"))
    for gold, output in ((heads, "dev.jsonl"), (spans, "dev.gold_conll")):
        write_corpus(
            (Sentence.from_words(sentence.id, sentence.words) for sentence in gold), work_directory / "words.jsonl"
        )
        run_rolecast("label", work_directory / "words.jsonl", "--model", model, "-o", work_directory / output)
    write_corpus(read_corpus(work_directory / "dev.jsonl"), work_directory / "dev.conll09")
    (work_directory / "gold.conllu").write_bytes(gzip.decompress((EWT / "dev.conllu.gz").read_bytes()))
    scores = run_scorer("score_english", work_directory / "gold.conllu", work_directory / "dev.conll09")
    rows = [
        [name, scores["all"][key], scores["verbs"][key]]
        for name, key in (("Predicates", "predicates_f1"), ("Argument heads", "arguments_f1"))
    ]
    print_table(
        ["F1, found and labelled", "All", "Verbs"],
        [*rows, ["Argument spans", compute_f1(spans, work_directory / "dev.gold_conll", "spans_labelled"), ""]],
    )
    return heads


def benchmark_english(work_directory: Path) -> None:
    sense_and_argument_outcomes = collect_outcomes(
        evaluate_on_dev("en", work_directory), list(read_corpus(work_directory / "dev.jsonl"))
    )
    rows = []
    for low, high in pairwise((0, 0.55, 0.65, 0.75, 0.85, 0.95, 1.001)):
        rows.append([f"{low:.2f} to {min(high, 1):.2f}"])
        for labels in sense_and_argument_outcomes:
            in_bin = [(confidence, is_correct) for confidence, is_correct in labels if low <= confidence < high]
            rows[-1] += [f"{len(in_bin):,}", *(100 * sum(column) / len(in_bin) for column in zip(*in_bin, strict=True))]
    print_table(["Confidence", "Senses", "Mean, %", "Correct, %", "Arguments", "Mean, %", "Correct, %"], rows)


def benchmark_tokens_only(work_directory: Path) -> None:
    run_rolecast("train", *TRAINING_ARGUMENTS, "--pipeline", "none", "-o", work_directory / "tokens")
    evaluate_on_dev(work_directory / "tokens", work_directory)


def benchmark_framenet(work_directory: Path) -> None:
    """Every fifth document with frames, in order of name, is held out."""
    with tarfile.open(DATA / "framenet" / "framenet-1.7.tar.gz") as archive:
        archive.extractall(work_directory, filter="data")
    release = next(work_directory.rglob("fulltext")).parent
    corpus = read_corpus(release)
    sentences = [sentence for sentence in corpus if is_annotated(sentence) and sentence.coverage != Coverage.NONE]
    held_out = set(sorted({sentence.document or "" for sentence in sentences})[4::5])
    gold = [sentence for sentence in sentences if sentence.document in held_out]
    write_corpus(gold, work_directory / "gold.jsonl", info=corpus.info)
    training_sentences = (sentence for sentence in sentences if sentence.document not in held_out)
    write_corpus(training_sentences, work_directory / "train.jsonl", info=corpus.info)
    target_count = sum(len(sentence.propositions) for sentence in gold)
    print(f"{len(held_out)} documents held out, with {target_count:,} targets\n")
    rows = []
    for name, options in (("With the frame files", ("--inventory", release)), ("Without", ())):
        run_rolecast("train", work_directory / "train.jsonl", "--lang", "en", *options, "-o", work_directory / "frames")
        labeller = load_labeller(work_directory / "frames")
        parsed_sentences = labeller.analyzer.analyze(gold, keep_existing=False)
        with_given_targets, with_given_frames, end_to_end = (
            labeller.label(parsed_sentences, given) for given in ("positions", "predicates", None)
        )
        frame_matches = [
            expected.sense == predicted.sense
            for gold_sentence, system_sentence in zip(gold, with_given_targets, strict=True)
            for expected, predicted in zip(
                [proposition for proposition in gold_sentence.propositions if proposition.predicate],
                system_sentence.propositions,
                strict=True,
            )
        ]
        given_frame_scores, end_to_end_scores = (
            score_labels(parsed_sentences, system, inventory="framenet").scores
            for system in (with_given_frames, end_to_end)
        )
        rows.append(
            [
                name,
                100 * sum(frame_matches) / len(frame_matches),
                given_frame_scores["spans_labelled"].f1,
                end_to_end_scores["predicates_labelled"].f1,
                end_to_end_scores["spans_labelled"].f1,
            ]
        )
    print_table(
        [
            "",
            "Frame accuracy, targets given",
            "Element F1, frames given",
            "Frame F1, nothing given",
            "Element F1, nothing given",
        ],
        rows,
    )


def benchmark_speed(work_directory: Path) -> None:
    """spaCy runs with its defaults but for entity recognition, which Rolecast does not use."""
    import spacy

    with gzip.open(DATA / "europarl" / "en.txt.gz", "rt", encoding="utf-8") as file:
        lines = [line.strip() for line in islice(file, 100_000, 112_000)]
    nlp, labeller = spacy.load("en_core_web_sm", exclude=["ner"]), load_labeller("en")
    raw_sentences = [Sentence.from_line("1", line, tokenized=False) for line in lines[:4000]]
    labeller.label(raw_sentences[:200])
    list(nlp.pipe(lines[:200]))
    timestamps = [time.perf_counter()]
    token_count = sum(map(len, nlp.pipe(lines[200:4000])))
    timestamps.append(time.perf_counter())
    parsed_sentences = labeller.analyzer.analyze(raw_sentences[200:])
    timestamps.append(time.perf_counter())
    labeller.label(parsed_sentences)
    timestamps.append(time.perf_counter())
    spacy_seconds, parsing_seconds, labelling_seconds = (end - start for start, end in pairwise(timestamps))
    steps = {
        "spaCy alone": spacy_seconds,
        "Rolecast's analyzer": parsing_seconds,
        "Labelling analyzed text": labelling_seconds,
        "Both": parsing_seconds + labelling_seconds,
    }
    print_table(
        ["One core", "Words a second", "Time, % of spaCy's"],
        [
            [name, f"{round(token_count / seconds, -2):,.0f}", 100 * seconds / spacy_seconds]
            for name, seconds in steps.items()
        ],
    )
    rows = []
    text_path, output_path = work_directory / "text.txt", work_directory / "out.jsonl"
    for size, workers in ((1, 1), (len(lines), 1), (len(lines), 2)):
        text_path.write_text("\n".join(lines[:size]), encoding="utf-8")
        measurement = run_rolecast("label", text_path, "--model", "en", "-o", output_path, "--workers", workers)
        rows.append([f"{size:,}", workers, measurement.seconds])
    print_table(["`rolecast label`, sentences", "Workers", "Seconds"], rows)


def benchmark_training(work_directory: Path) -> None:
    measurement = run_rolecast("train", *TRAINING_ARGUMENTS, *INVENTORY_OPTIONS, "-o", work_directory / "en")
    print_table(["", "Seconds", "GB"], [["`rolecast train` on EWT", *measurement]])


if __name__ == "__main__":
    benchmarks = {
        "english": benchmark_english,
        "tokens": benchmark_tokens_only,
        "framenet": benchmark_framenet,
        "speed": benchmark_speed,
        "training": benchmark_training,
    }
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as temporary_directory:
            benchmarks[name](Path(temporary_directory))
