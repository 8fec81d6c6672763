"""Tables 1 and 2 of van der Plas, Apidianaki and Chen (2014), with Rolecast's figures next to the published ones.

    python benchmarks/paper_tables.py [RUN]

RUN is a finished transfer of the Europarl pairs. Without it, one is run first. Every French figure is from the
independent scorer, on french-gold/dev.conll09, with the 95% interval of 1,000 resamples of its sentences.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DATA, print_table
from english_roles import ROLE_COUNTS_PATH, load_verbal_sentences
from msgspec.structs import replace

import rolecast
from rolecast.formats import read_corpus, write_corpus
from rolecast.global_model.keys import get_lemma_keys
from rolecast.global_model.model import GlobalModel
from rolecast.global_model.partial_annotation import PLACEHOLDER_ROLE, merge_with_given
from rolecast.global_model.role_model import RoleModel
from rolecast.model import Proposition, Sentence, is_core_role
from rolecast.pipeline.on_demand import resolve_global_model
from rolecast.syntax import load_analyzer
from rolecast.utils.model_files import read_header

sys.path.append(str(DATA.parent / "tools"))
import score_french

GOLD, ENGLISH = DATA / "french-gold" / "dev.conll09", DATA / "french-gold" / "dev.en.txt"
LANGUAGES = {"source_lang": "en", "target_lang": "fr"}
PUBLISHED = {  # Labelled and unlabelled predicates, roles, and roles with gold predicates.
    "`direct`": ("51 / 29 / 37", "93 / 57 / 71", "35", ""),
    "`global`": ("45 / 39 / 42", "95 / 83 / 89", "68", "71"),
    "`combined`": ("45 / 45 / 45", "92 / 91 / 91", "73", "75"),
    "Always A1": ("", "", "48", ""),
}


class BootstrapScores:
    """The independent scorer's counts for one system's sentences, with bootstrap confidence intervals."""

    def __init__(self, sentences: Iterable[Sentence], work_directory: Path) -> None:
        write_corpus(sentences, work_directory / "system.conll09")
        rows = (score_french.sentences(str(path)) for path in (GOLD, work_directory / "system.conll09"))
        self._counts = list(map(score_french.count, *rows))

    def _resample_counts(self, measure: str) -> np.ndarray:
        """Return the correct, gold and system counts of ``measure``: for the whole set, then for each resample."""
        counts = np.array([[row[measure, key] for key in ("right", "gold", "system")] for row in self._counts])
        resample_indices = np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))
        return np.vstack([counts.sum(axis=0), counts[resample_indices].sum(axis=1)]).T

    def format_f1(self, measure: str) -> str:
        """Return the precision, recall and F1 of ``measure`` as a table cell."""
        correct, gold, system = self._resample_counts(measure)
        rates = f"{100 * correct[0] / max(system[0], 1):.1f} / {100 * correct[0] / gold[0]:.1f}"
        return f"{rates} / {format_interval(200 * correct / (gold + system))}"

    def format_accuracy(self) -> str:
        """Return the accuracy on core roles as a table cell."""
        correct, gold, _ = self._resample_counts("core_roles")
        return format_interval(100 * correct / gold)


def format_interval(values: np.ndarray) -> str:
    """Return ``values[0]`` with the 95% interval of the remaining ``values``."""
    return "**{:.1f}** ({:.1f}–{:.1f})".format(values[0], *np.percentile(values[1:], (2.5, 97.5)))


def replace_propositions(
    sentences: Iterable[Sentence], build_propositions: Callable[[Sentence], Iterable[Proposition]]
) -> list[Sentence]:
    return [replace(sentence, propositions=tuple(build_propositions(sentence))) for sentence in sentences]


def replace_roles(proposition: Proposition, role: str) -> Proposition:
    return replace(proposition, arguments=tuple(replace(argument, role=role) for argument in proposition.arguments))


def mask_labels(proposition: Proposition) -> Proposition:
    """Return ``proposition`` with a dummy sense and dummy roles, so that only its positions are informative."""
    return replace_roles(replace(proposition, sense="x.01"), "A9")


def print_french_tables(run: Path, work_directory: Path) -> None:
    gold = list(read_corpus(GOLD))
    unlabelled = [Sentence.from_words(sentence.id, sentence.words) for sentence in gold]
    positions_only = [
        replace(sentence, propositions=tuple(map(mask_labels, gold_sentence.propositions)))
        for sentence, gold_sentence in zip(unlabelled, gold, strict=True)
    ]
    inputs = {None: work_directory / "words.conll09", "positions": work_directory / "positions.conll09"}
    for path, sentences in zip(inputs.values(), (unlabelled, positions_only), strict=True):
        write_corpus(sentences, path)

    def run_transfer(method: str, given: str | None) -> list[Sentence]:
        options = {"using": run, "method": method, "given": given, "output": work_directory / f"run-{given}"}
        return [pair.target for pair in rolecast.transfer(ENGLISH, inputs[given], **LANGUAGES, **options).pairs()]

    def run_labeller(method: str, given: str | None) -> list[Sentence]:
        rolecast.label(
            inputs[given], model=run, method=method, given=given, output=work_directory / "out.jsonl", workers=1
        )
        return list(read_corpus(work_directory / "out.jsonl"))

    systems = {
        "`direct`": (run_transfer, "direct"),
        "`global`": (run_labeller, "global"),
        "`combined`": (run_transfer, "combined"),
        "`best`, French alone": (run_labeller, "best"),
        "`best`, with the English": (run_transfer, "best"),
    }
    end_to_end, with_positions = (
        {name: run_system(method, condition) for name, (run_system, method) in systems.items()} for condition in inputs
    )

    model = GlobalModel.from_file(resolve_global_model(run))
    most_frequent_senses = {entry.key: next(iter(entry.senses)) for entry in model.senses.entries}
    end_to_end["Most frequent roleset"] = replace_propositions(
        end_to_end["`global`"],
        lambda sentence: (
            replace(proposition, sense=most_frequent_senses[get_lemma_keys(sentence)[proposition.require_anchor()]])
            for proposition in sentence.propositions
        ),
    )
    with_positions["Always A1"] = replace_propositions(
        positions_only, lambda sentence: (replace_roles(proposition, "A1") for proposition in sentence.propositions)
    )

    def label_with_gold_senses(projected: Iterable[Sentence]) -> Iterator[Sentence]:
        """No command keeps both senses and positions, so this condition calls the model directly."""
        for gold_sentence, sentence in zip(gold, load_analyzer("fr").analyze(projected), strict=True):
            partial_propositions = merge_with_given(sentence, gold_sentence.propositions, "positions")
            partial_propositions = [
                replace(proposition, sense=expected.sense)
                for proposition, expected in zip(partial_propositions, gold_sentence.propositions, strict=True)
            ]
            yield replace(
                sentence, propositions=tuple(model.complete_propositions(sentence, partial_propositions, "positions"))
            )

    with_gold_senses = {
        "`global`": label_with_gold_senses(unlabelled),
        "`combined`": label_with_gold_senses(with_positions["`direct`"]),
    }
    predicate_rows, role_rows = [], []
    for name, sentences in end_to_end.items():
        scores, published = BootstrapScores(sentences, work_directory), PUBLISHED.get(name, ("",) * 4)
        predicate_rows.append(
            [
                name,
                published[0],
                scores.format_f1("predicates_labelled"),
                published[1],
                scores.format_f1("predicates_found"),
            ]
        )
    for name, sentences in with_positions.items():
        published = PUBLISHED.get(name, ("",) * 4)
        role_rows.append(
            [name, published[2], BootstrapScores(sentences, work_directory).format_accuracy(), published[3]]
        )
        role_rows[-1].append(
            BootstrapScores(with_gold_senses[name], work_directory).format_accuracy()
            if name in with_gold_senses
            else ""
        )
        role_rows[-1].append(
            BootstrapScores(end_to_end[name], work_directory).format_f1("roles") if name in end_to_end else ""
        )
    print_table(
        ["Table 1: precision / recall / F1", "Labelled, paper", "Labelled", "Found, paper", "Found"], predicate_rows
    )
    header = ["Table 2", "Core roles, paper", "Core roles", "Gold predicates, paper", "Gold predicates"]
    print_table([*header, "All roles, nothing given: P / R / F1"], role_rows)


def print_monolingual_table() -> None:
    """Section 6.2: equation 5 on English verbs, given gold senses and the positions of core roles."""
    model = RoleModel([row for row in read_header(ROLE_COUNTS_PATH, RoleModel).triples if is_core_role(row[0][2])])
    rows = []
    for name, file_name, published in (("Held out", "dev.conllu.gz", 79), ("Training data", "train.conllu.gz", 86)):
        outcomes = []
        for sentence in load_verbal_sentences(DATA / "ewt" / file_name):
            for proposition in sentence.propositions:
                core_arguments = tuple(argument for argument in proposition.arguments if is_core_role(argument.role))
                core = replace(proposition, arguments=core_arguments)
                predicted = model.assign_roles(sentence, replace_roles(core, PLACEHOLDER_ROLE))
                outcomes += [
                    expected.role == actual.role
                    for expected, actual in zip(core.arguments, predicted.arguments, strict=True)
                ]
        rows.append([name, published, 100 * float(np.mean(outcomes)), f"{len(outcomes):,}"])
    print_table(["English core roles, accuracy", "Paper (CoNLL-2009)", "Rolecast (EWT)", "Arguments"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        europarl = Path(sys.argv[1]) if sys.argv[1:] else Path(temporary_directory, "europarl")
        if not sys.argv[1:]:
            sides = DATA / "europarl" / "en.txt.gz", DATA / "europarl" / "fr.txt.gz"
            rolecast.transfer(*sides, **LANGUAGES, output=europarl)
        print_french_tables(europarl, Path(temporary_directory))
    print_monolingual_table()
