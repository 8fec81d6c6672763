"""What review gains on the French and Latvian gold sets, and the review server's latency.

    python benchmarks/review.py accuracy RUN
    python benchmarks/review.py replay fr|lv GOLD_RUN
    python benchmarks/review.py speed RUN

RUN is a transfer of europarl/. `accuracy` transfers onto the words of each gold set, the French `--using` RUN, and
replays the gold labels as decisions. `replay` does that for such a run that already exists. No run is modified.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, print_table, run_rolecast
from review_labels import NO_ROLESET, judge_labels, measure_entry_gain, print_label_queue_gain
from review_speed import benchmark_speed

from rolecast.annotations.edits import Accept, Add, LabelEdit, Reject, Rename, SetHead
from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.annotations.rules.actions import BOUNDARY_ACTIONS, RuleAction
from rolecast.evaluation import Evaluation, score_labels
from rolecast.formats import read_corpus, write_corpus
from rolecast.model import Proposition, Sentence, normalize_role
from rolecast.review_server.session import ReviewSession
from rolecast.runs.directory import RunDirectory
from rolecast.syntax import find_content_head

GOLD_PATHS = {"fr": DATA / "french-gold" / "dev.conll09", "lv": DATA / "propbank-gold" / "lv.dev.conll09"}
MEASURES = ("predicates_labelled", "heads_labelled")
REVIEWER = "gold"


def symlink_run(run: Path, directory: Path) -> RunDirectory:
    """Return a run in ``directory`` that links to the files of ``run``, but has its own review decisions."""
    directory.mkdir()
    for name in ("run.json", "corpus.jsonl", "pairs", "models"):
        (directory / name).symlink_to(run.resolve() / name)
    return RunDirectory.open(directory)


def replay_gold_edits(session: ReviewSession, pair_index: int, gold: Sentence) -> None:
    """Apply the edits that turn the automatic labels of the pair ``pair_index`` into those of ``gold``."""

    def apply_edit(edit: LabelEdit) -> None:
        session.submit_edit(pair_index, REVIEWER, session.get_pair_state(pair_index, REVIEWER).version, edit)

    def correct_arguments(proposition_index: int, proposition: Proposition) -> None:
        state = session.get_pair_state(pair_index, REVIEWER).pair_overlay
        unmatched_gold = {
            (normalize_role(argument.role), argument.head) for argument in proposition.arguments if argument.expressed
        }
        unmatched_labels = {
            argument_index: decision.label
            for argument_index, decision in enumerate(state.decisions[proposition_index].arguments)
            if decision.label.tokens
        }
        for is_match in (
            lambda label, role, head: (label.name, label.head) == (role, head),
            lambda label, role, head: label.head == head,
            lambda label, role, head: label.head == find_content_head(state.pair.target, head, proposition.anchor),
        ):
            for argument_index, label in list(unmatched_labels.items()):
                if match := next((entry for entry in sorted(unmatched_gold) if is_match(label, *entry)), None):
                    unmatched_gold.remove(match)
                    del unmatched_labels[argument_index]
                    role, head = match
                    if label.name != role:
                        apply_edit(Rename((proposition_index, argument_index), role))
                    if label.head != head:
                        apply_edit(SetHead((proposition_index, argument_index), head))
        for argument_index in unmatched_labels:
            apply_edit(Reject((proposition_index, argument_index)))
        for role, head in sorted(unmatched_gold):
            apply_edit(Add(role, (head,), proposition_index))

    gold_by_anchor = {proposition.anchor: proposition for proposition in gold.propositions}
    predicted_labels = [
        decision.label for decision in session.get_pair_state(pair_index, REVIEWER).pair_overlay.decisions
    ]
    for proposition_index, label in enumerate(predicted_labels):
        if (proposition := gold_by_anchor.pop(label.head, None)) is None:
            apply_edit(Reject((proposition_index,)))
        elif proposition.sense != NO_ROLESET:
            apply_edit(Rename((proposition_index,), proposition.sense))
            correct_arguments(proposition_index, proposition)
    missing = (proposition for proposition in gold_by_anchor.values() if proposition.sense != NO_ROLESET)
    for proposition_index, proposition in enumerate(missing, len(predicted_labels)):
        apply_edit(Add(proposition.sense, (proposition.anchor,)))
        correct_arguments(proposition_index, proposition)
    apply_edit(Accept())


def count_errors(counts: dict) -> int:
    """Return the number of false positives and false negatives in ``counts``, which is keyed by measure."""
    return sum(counts[name].gold + counts[name].system - 2 * counts[name].right for name in MEASURES if name in counts)


def compute_f1(totals: Counter) -> float:
    return 100 * (1 - totals["errors"] / totals["labels"])


def sum_counts(evaluation: Evaluation) -> Counter:
    scores = [evaluation.scores[name] for name in MEASURES]
    return Counter(
        errors=count_errors(evaluation.scores),
        false_positives=sum(score.system - score.right for score in scores),
        labels=sum(score.gold + score.system for score in scores),
    )


def score_rules(session: ReviewSession, rules: list, held_out: list[Sentence]) -> Counter:
    """Enable only ``rules`` in ``session``, and return the run's error counts on the gold sentences ``held_out``."""
    session.set_rules_enabled(session.enabled_rule_set.rules, False, REVIEWER)
    session.set_rules_enabled(rules, True, REVIEWER)
    return sum_counts(score_labels(held_out, read_reviewed_corpus(session.run), inventory="propbank"))


def print_rule_gains(run: Path, work_directory: Path, gold: list[Sentence]) -> None:
    rows = []
    midpoint = len(gold) // 2
    for name, training_indices in (("First half", range(midpoint)), ("Second half", range(midpoint, len(gold)))):
        session = ReviewSession(symlink_run(run, work_directory / name))
        for pair_index in training_indices:
            replay_gold_edits(session, pair_index, gold[pair_index])
        held_out = [sentence for pair_index, sentence in enumerate(gold) if pair_index not in training_indices]
        rules = session.get_rule_learner().learn_rules()
        before = score_rules(session, [], held_out)
        position_actions = (RuleAction.HEAD, *BOUNDARY_ACTIONS)
        for subset_name, enabled_rules in (
            ("all", rules),
            ("no heads or boundaries", [rule for rule in rules if rule.action not in position_actions]),
        ):
            after = score_rules(session, enabled_rules, held_out)
            rows.append(
                [
                    name,
                    f"{len(enabled_rules)} ({subset_name})",
                    f"{before['errors']:,} → {after['errors']:,}",
                    *(100 * (1 - after[key] / before[key]) for key in ("errors", "false_positives")),
                    f"{compute_f1(before):.1f} → {compute_f1(after):.1f}",
                ]
            )
    print_table(
        ["Replayed", "Rules", "Errors in the other half", "Removed, %", "False positives removed, %", "F1"], rows
    )


def benchmark_replay(work_directory: Path, language: str, run: Path) -> None:
    gold, is_complete = list(read_corpus(GOLD_PATHS[language])), language == "fr"
    session = ReviewSession(symlink_run(run, work_directory / f"{language} queue"))
    print_label_queue_gain(session, judge_labels(session, gold, is_complete))
    midpoint, rows = len(gold) // 2, []
    for name, replayed in {
        "First half": range(midpoint),
        "Second half": range(midpoint, len(gold)),
        "All": range(len(gold)),
    }.items():
        session = ReviewSession(symlink_run(run, work_directory / f"{language} entries {name}"))
        rows.append([name, *measure_entry_gain(session, gold, replayed)])
    print_table(
        ["Replayed", "Sense errors that 100 entries remove there", "In the other half", "That 100 labels remove"], rows
    )
    if is_complete:
        print_rule_gains(run, work_directory, gold)


def benchmark_accuracy(work_directory: Path, using: Path) -> None:
    for language, gold_path in GOLD_PATHS.items():
        run, words = work_directory / language, work_directory / f"{language}.jsonl"
        write_corpus((Sentence.from_words(sentence.id, sentence.words) for sentence in read_corpus(gold_path)), words)
        options = (
            "--source-lang",
            "en",
            "--target-lang",
            language,
            "-o",
            run,
            *(("--using", using) if language == "fr" else ()),
        )
        run_rolecast("transfer", gold_path.with_suffix(".en.txt"), words, *options)
        benchmark_replay(work_directory, language, run)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        match sys.argv[1:]:
            case ["accuracy", run_path]:
                benchmark_accuracy(Path(temporary_directory), Path(run_path))
            case ["replay", "fr" | "lv" as gold_language, run_path]:
                benchmark_replay(Path(temporary_directory), gold_language, Path(run_path))
            case ["speed", run_path]:
                benchmark_speed(symlink_run(Path(run_path), Path(temporary_directory, "run")).path)
            case _:
                sys.exit(__doc__)
