"""Accuracy, calibration and cost of a multilingual labeller, with the installed command and the independent scorers.

python benchmarks/pretrained.py MODEL propbank|framenet|framenet-test|speed ...
"""

import gzip
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DATA, print_table, run_rolecast, run_scorer
from msgspec.structs import replace

from rolecast.formats import read_corpus, write_corpus
from rolecast.formats.text import build_raw_sentence
from rolecast.labellers import find_labeller
from rolecast.labellers.loading import load_prepared_labeller
from rolecast.model import Sentence, get_confidence, normalize_role
from rolecast.pretraining.corpora import FRAMENET_ARCHIVE, read_framenet_files, read_split
from rolecast.utils.workers import open_thread_pool

PARTIAL_GOLD = {"lv": "Latvian", "fi": "Finnish", "vi": "Vietnamese"}
SPEED_SENTENCE_COUNT = 512


def label_gold(gold: Path, model: str, language: str, directory: Path, *options: str) -> tuple[Path, Path]:
    """Label the words of ``gold``, or its text if it is FrameNet XML. Return it uncompressed, and the labels."""
    is_xml = ".xml" in gold.suffixes
    sentences = [
        build_raw_sentence(sentence.id, sentence.text) if is_xml else Sentence.from_words(sentence.id, sentence.words)
        for sentence in read_corpus(gold)
        if sentence.propositions or not is_xml
    ]
    words, labels = directory / "words.jsonl", directory / "labels.jsonl"
    system = directory / ("system.xml" if is_xml else "system.conll09")
    write_corpus(sentences, words)
    run_rolecast("label", words, "--model", model, "--lang", language, "-o", labels, *options)
    write_corpus(read_corpus(labels), system, "framenet" if is_xml else "conll09")
    if gold.suffix == ".gz":
        (directory / gold.stem).write_bytes(gzip.decompress(gold.read_bytes()))
        gold = directory / gold.stem
    return gold, system


def compute_calibration_errors(gold: Path, labels: Path) -> list[float]:
    """Return the expected calibration error, in points and over ten bins, of senses and roles on gold predicates."""
    senses, roles = [], []
    for expected, predicted in zip(read_corpus(gold), read_corpus(labels), strict=True):
        by_anchor = {proposition.anchor: proposition for proposition in expected.propositions}
        for proposition in predicted.propositions:
            if match := by_anchor.get(proposition.anchor):
                senses.append((get_confidence(proposition), proposition.sense == match.sense))
                gold_roles = {(argument.head, normalize_role(argument.role)) for argument in match.arguments}
                roles += [
                    (get_confidence(item), (item.head, item.role) in gold_roles) for item in proposition.arguments
                ]
    errors = []
    for confidences, is_correct in (np.array(outcomes).T for outcomes in (senses, roles)):
        gaps = np.bincount(np.minimum(confidences * 10, 9).astype(int), confidences - is_correct)
        errors.append(float(100 * abs(gaps).sum() / len(confidences)))
    return errors


def score_partial_gold(name: str, gold: Path, model: str, language: str, directory: Path) -> list[object]:
    scores = run_scorer("score_heads", *label_gold(gold, model, language, directory))
    errors = compute_calibration_errors(gold, directory / "labels.jsonl")
    return [name, scores["senses"], scores["roles_f1"], str(scores["system_predicate_ratio"]), *errors]


def print_scores(rows: list[list[object]]) -> None:
    print_table(["Set", "Senses", "Roles", "Predicates per gold", "Calibration error, senses", "Roles"], rows)


def benchmark_propbank(model: str, directory: Path) -> None:
    ewt = DATA / "ewt" / "dev.conllu.gz"
    english = run_scorer("score_english", *label_gold(ewt, model, "en", directory))["all"]
    rows = [["EWT dev", *english.values(), "", *compute_calibration_errors(ewt, directory / "labels.jsonl")]]
    files = label_gold(DATA / "french-gold" / "dev.conll09", model, "fr", directory, "--predicates", "verbs")
    french = run_scorer("score_french", *files)
    rows.append(["French", french["predicates_labelled"]["f1"], french["roles"]["f1"], "", "", ""])
    for language, name in PARTIAL_GOLD.items():
        gold = DATA / "propbank-gold" / f"{language}.dev.conll09"
        rows.append(score_partial_gold(name, gold, model, language, directory))
    print_scores(rows)


def score_framenet_split(split: str, model: str, directory: Path) -> list[object]:
    names = frozenset(name for name, part in read_split(DATA).items() if part == split)
    sentences = read_framenet_files(DATA / FRAMENET_ARCHIVE, "fulltext", names, only_names=True)
    gold = directory / f"{split}.xml"
    write_corpus([replace(sentence, document=None) for sentence in sentences], gold, "framenet")
    scores = run_scorer("score_frame_labeller", *label_gold(gold, model, "en", directory))
    return [f"FrameNet {split}", scores["frame_f1"], scores["element_f1"], str(scores["system_frame_ratio"]), "", ""]


def benchmark_framenet(model: str, directory: Path) -> None:
    rows = [score_framenet_split("dev", model, directory)]
    files = label_gold(DATA / "portuguese-framenet" / "pt.xml.gz", model, "pt", directory)
    scores = run_scorer("score_frame_labeller", *files)
    ratio = str(scores["system_frame_ratio"])
    rows.append(["Portuguese", scores["frame_recall"], scores["gold_target_element_f1"], ratio, "", ""])
    rows.append(score_partial_gold("Latvian", DATA / "latvian-framenet" / "lv.conll09", model, "lv", directory))
    print_scores(rows)


def benchmark_framenet_test(model: str, directory: Path) -> None:
    print_scores([score_framenet_split("test", model, directory)])


def benchmark_speed(model: str, directory: Path) -> None:
    with gzip.open(DATA / "europarl" / "en.txt.gz", "rt", encoding="utf-8") as file:
        lines = list(islice(file, 100_000, 100_000 + SPEED_SENTENCE_COUNT))
    labeller = load_prepared_labeller(find_labeller(model), "en", "cpu")
    sentences = labeller.analyzer.tokenize(build_raw_sentence("", line.strip()) for line in lines)
    seconds = np.zeros(2)
    with open_thread_pool(1):
        for start in range(0, len(sentences), 128):
            batch, times = sentences[start : start + 128], [time.process_time()]
            labeller.encoder.encode_sentences([sentence.words for sentence in batch])
            times.append(time.process_time())
            labeller.label(batch)
            seconds += np.diff([*times, time.process_time()])
    print_table(
        ["Encoder alone, CPU seconds", "Labelling", "Ratio"], [[*seconds.tolist(), f"{seconds[1] / seconds[0]:.2f}"]]
    )
    rows, text = [], directory / "text.txt"
    for line_count, name in ((1, "en"), (1, model), (len(lines), model)):
        text.write_text("".join(lines[:line_count]), encoding="utf-8")
        command = "label", text, "--model", name, "-o", directory / "out.jsonl"
        seconds, gigabytes = min(run_rolecast(*command) for _ in range(3 if line_count == 1 else 1))
        rows.append([Path(name).name, line_count, seconds, f"{gigabytes:.2f}"])
    print_table(["Model", "Sentences", "Seconds, whole process", "GB"], rows)


if __name__ == "__main__":
    benchmarks = {
        "propbank": benchmark_propbank,
        "framenet": benchmark_framenet,
        "framenet-test": benchmark_framenet_test,
        "speed": benchmark_speed,
    }
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with TemporaryDirectory() as temporary_directory:
        for benchmark_name in sys.argv[2:]:
            benchmarks[benchmark_name](sys.argv[1], Path(temporary_directory))
