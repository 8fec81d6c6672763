"""Projection accuracy for spans and frames, measured with the installed command and the independent scorers."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, print_table, run_rolecast, run_scorer

from rolecast.formats import read_corpus
from rolecast.runs.directory import RunDirectory

SPAN_SETS = {"names": ("europarl-ner", "de"), "opinions": ("opinions", "fr")}
CONDITIONS = {
    "`direct`": ["--method", "direct"],
    "`best`": [],
    "`best`, tokens only": ["--source-pipeline", "none", "--target-pipeline", "none"],
}


def run_transfer(source: Path, target: Path, language: str, run: Path, options: list[str]) -> RunDirectory:
    run_rolecast("transfer", source, target, "--source-lang", "en", "--target-lang", language, "-o", run, *options)
    return RunDirectory.open(run)


def score_spans(work_directory: Path, name: str, language: str, options: list[str]) -> tuple[float, float, float]:
    """Return the F1 on the span set ``name``, and the error rates of all spans and of the more confident half."""
    gold, unlabelled = DATA / "spans" / f"{name}.{language}.bio", work_directory / f"{name}.bio"
    unlabelled.write_text(re.sub(r"(?m)^(\S+)[ \t].*$", r"\1\tO", gold.read_text(encoding="utf-8")), encoding="utf-8")
    run = run_transfer(DATA / "spans" / f"{name}.en.bio", unlabelled, language, work_directory / name, options)
    outcomes = []
    for expected, predicted in zip(read_corpus(gold), read_corpus(run.corpus_path), strict=True):
        gold_spans = {(argument.role, argument.spans) for argument in expected.arguments}
        outcomes += [
            (argument.provenance.confidence, (argument.role, argument.spans) not in gold_spans)
            for argument in predicted.arguments
        ]
    error_flags = [is_error for _, is_error in sorted(outcomes, key=lambda outcome: -outcome[0])]
    rates = (100 * sum(flags) / len(flags) for flags in (error_flags, error_flags[: len(error_flags) // 2]))
    return run_scorer("score_spans", gold, run.export_path)["f1"], *rates


def main(work_directory: Path) -> None:
    rows, error_rows = [], []
    for condition, options in CONDITIONS.items():
        spans = {name: score_spans(work_directory, *span_set, options) for name, span_set in SPAN_SETS.items()}
        run = run_transfer(DATA / "ted" / "en.xml", DATA / "ted" / "pt.txt", "pt", work_directory / "ted", options)
        run_rolecast("convert", run.path, work_directory / "ted.xml", "--to", "framenet")
        frames = run_scorer("score_frames", DATA / "ted" / "pt.xml", work_directory / "ted.xml")
        frame_scores = (frames[key] for key in ("frames_joined", "exact_elements_f1", "element_words_f1"))
        rows.append([condition, *(f1 for f1, *_ in spans.values()), *frame_scores])
        error_rows += [[name, *rates] for name, (_, *rates) in spans.items() if not options]
    print_table(["Method", "Names", "Opinions", "Frames joined", "Exact elements", "Element words"], rows)
    print_table(["Spans", "Errors, % of all", "Errors, % of the more confident half"], error_rows)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
