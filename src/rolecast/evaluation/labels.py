"""Scoring of predicates and arguments. docs/evaluating.md defines each metric."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from collections.abc import Set as AbstractSet

from rolecast.errors import RolecastError
from rolecast.evaluation.proposition_matching import (
    LabelSet,
    NormalizedProposition,
    match_propositions,
    normalize_propositions,
)
from rolecast.evaluation.scores import (
    RESAMPLE_COUNT,
    Bootstrap,
    Counts,
    Evaluation,
    Rate,
    SentenceCounts,
    compute_score,
)
from rolecast.evaluation.sentence_matching import build_unit_mappers, match_sentences
from rolecast.model import Coverage, Sentence, is_core_role
from rolecast.utils.version import __version__

_DUMMY_ROLESET = "dummy"
"""The French gold set's sense for a predicate that no English roleset fits."""
_EMPTY_PROPOSITION = NormalizedProposition()


class _CountAccumulator:
    """Sums ``Counts`` by metric or by role."""

    def __init__(self) -> None:
        self.counts: defaultdict[str, Counts] = defaultdict(Counts)

    def add_counts(self, name: str, correct: int, gold: int, system: int) -> None:
        total = self.counts[name]
        self.counts[name] = Counts(total.right + correct, total.gold + gold, total.system + system)

    def compare_sets(self, name: str, gold: AbstractSet[object], system: AbstractSet[object]) -> None:
        self.add_counts(name, len(gold & system), len(gold), len(system))


def score_labels(gold: Iterable[Sentence], system: Iterable[Sentence], *, inventory: str | None = None) -> Evaluation:
    """Score a system's labels on every annotated gold sentence.

    Args:
        gold: The gold sentences. If the system lacks one, its labels count as missed.
        system: The system's sentences, in any order and with any tokenization.
        inventory: ``propbank``, ``framenet``, or None for plain spans.

    Returns:
        An evaluation with the metrics that apply to these corpora.

    Raises:
        RolecastError: No gold sentence is annotated, or the system has none of those that are.
    """
    is_framenet = inventory == "framenet"
    totals = Counter(scored=0, missing_from_system=0, tokenized_differently=0, unannotated_in_gold=0, not_in_gold=0)
    sentences, roles_by_kind = [], {"heads": _CountAccumulator(), "spans": _CountAccumulator()}
    for expected, predicted in match_sentences(gold, system):
        if expected is None or (expected.coverage is Coverage.NONE and not expected.propositions):
            totals["unannotated_in_gold" if expected else "not_in_gold"] += 1
            continue
        totals["scored"] += 1
        totals["missing_from_system"] += predicted is None
        totals["tokenized_differently"] += predicted is not None and predicted.words != expected.words
        sentences.append(SentenceCounts(expected.id, _count_sentence(expected, predicted, inventory, roles_by_kind)))
    if not sentences:
        raise RolecastError("The gold corpus has no annotated sentence. Pass the gold file first, then the system's.")
    if totals["missing_from_system"] == len(sentences):
        raise RolecastError(
            f"The system corpus has none of the annotated gold sentences ({len(sentences):,}). "
            "Pass two corpora of the same text."
        )

    kinds = _find_comparable_kinds(roles_by_kind)
    has_predicates = any("predicates_found" in sentence.counts for sentence in sentences)
    metrics = _select_metrics(kinds, has_predicates, is_framenet)
    bootstrap = Bootstrap(sentences, metrics)
    scores = {name: bootstrap.score_metric(name) for name in metrics}
    word_accuracy = scores.pop("word_accuracy", None)
    role_counts = roles_by_kind[kinds[-1]].counts if kinds else {}
    roles = sorted(role_counts, key=lambda role: (-role_counts[role].gold, role))
    settings = {
        "inventory": inventory or "none",
        "arguments": "+".join(kinds) or "none",
        "predicates": "overlap" if is_framenet else "head" if has_predicates else "none",
        "units": "words" if is_framenet else "tokens+words" if totals["tokenized_differently"] else "tokens",
        "bootstrap": RESAMPLE_COUNT,
        "rolecast": __version__,
    }
    return Evaluation(
        signature="|".join(f"{name}:{value}" for name, value in settings.items()),
        sentences=dict(totals),
        scores=scores,
        rates={"word_accuracy": Rate(word_accuracy.f1, word_accuracy.interval)} if word_accuracy else {},
        roles={role: compute_score(role_counts[role]) for role in roles},
        per_sentence=[
            SentenceCounts(sentence.id, {name: sentence.counts[name] for name in metrics if name in sentence.counts})
            for sentence in sentences
        ],
    )


def _count_sentence(
    gold: Sentence, system: Sentence | None, inventory: str | None, roles_by_kind: dict[str, _CountAccumulator]
) -> dict[str, Counts]:
    """Return one sentence's counts by metric, and add its counts by role to ``roles_by_kind``."""
    is_framenet = inventory == "framenet"
    gold_mapper, system_mapper = build_unit_mappers(gold, system or gold, by_words=is_framenet)
    gold_propositions = normalize_propositions(gold_mapper, is_framenet=is_framenet)
    system_propositions = normalize_propositions(system_mapper, is_framenet=is_framenet) if system else []
    matches = list(match_propositions(gold_propositions, system_propositions))
    if not matches and not inventory:  # Plain spans are also scored on a sentence that has none.
        matches = [(_EMPTY_PROPOSITION, _EMPTY_PROPOSITION)]
    metrics = _CountAccumulator()
    for expected, predicted in matches:
        if expected.sense == _DUMMY_ROLESET if expected else gold.coverage is Coverage.PARTIAL:
            continue
        expected, predicted = expected or _EMPTY_PROPOSITION, predicted or _EMPTY_PROPOSITION
        is_sense_correct = expected.sense == predicted.sense and bool(expected.predicate) == bool(predicted.predicate)
        if expected.predicate or predicted.predicate:
            _count_predicate(metrics, expected, predicted)
        if not expected.arguments_annotated:
            continue
        for kind, gold_labels, system_labels in (
            ("heads", expected.heads, predicted.heads),
            ("spans", expected.spans, predicted.spans),
        ):
            # A frame element is defined only within its frame, whereas ARG0 is scored under any roleset.
            correct = gold_labels & system_labels if is_sense_correct or not is_framenet else frozenset()
            _count_arguments(metrics, kind, correct, gold_labels, system_labels, roles_by_kind[kind])
        if is_sense_correct:
            _count_words(metrics, expected.spans, predicted.spans, gold_mapper.unit_count)
    return metrics.counts


def _count_predicate(metrics: _CountAccumulator, gold: NormalizedProposition, system: NormalizedProposition) -> None:
    in_gold, in_system = bool(gold.predicate), bool(system.predicate)
    in_both = in_gold and in_system
    sense_numbers = {(sense or "").rpartition(".")[2].lstrip("0") for sense in (gold.sense, system.sense)}
    metrics.add_counts("predicates_found", in_both, in_gold, in_system)
    metrics.add_counts("predicates_labelled", in_both and gold.sense == system.sense, in_gold, in_system)
    for name in ("predicates_conll09", "semantic_conll09"):
        metrics.add_counts(name, in_both and len(sense_numbers) == 1, in_gold, in_system)


def _count_arguments(
    metrics: _CountAccumulator, kind: str, correct: LabelSet, gold: LabelSet, system: LabelSet, roles: _CountAccumulator
) -> None:
    if not gold and not system:
        return
    metrics.compare_sets(f"{kind}_found", {units for _, units in gold}, {units for _, units in system})
    for name in ("heads_labelled", "semantic_conll09") if kind == "heads" else ("spans_labelled",):
        metrics.add_counts(name, len(correct), len(gold), len(system))
    for label in gold | system:
        role, counts = label[0], (label in correct, label in gold, label in system)
        roles.add_counts(role, *counts)
        if is_core_role(role):
            metrics.add_counts(f"core_{kind}_labelled", *counts)


def _count_words(metrics: _CountAccumulator, gold: LabelSet, system: LabelSet, word_count: int) -> None:
    gold_words, system_words = ({(role, unit) for role, units in side for unit in units} for side in (gold, system))
    metrics.compare_sets("spans_given_sense", gold, system)
    metrics.compare_sets("span_words_given_sense", gold_words, system_words)
    error_count = len({unit for _, unit in gold_words ^ system_words})
    metrics.add_counts("word_accuracy", word_count - error_count, word_count, word_count)


def _find_comparable_kinds(roles_by_kind: dict[str, _CountAccumulator]) -> list[str]:
    """Return the argument kinds, ``heads`` or ``spans``, that the gold has, unless the system has only the other."""
    in_gold = [kind for kind, roles in roles_by_kind.items() if any(total.gold for total in roles.counts.values())]
    in_system = [kind for kind, roles in roles_by_kind.items() if any(total.system for total in roles.counts.values())]
    return [kind for kind in in_gold if kind in in_system or not in_system]


def _select_metrics(kinds: list[str], has_predicates: bool, is_framenet: bool) -> list[str]:
    is_propbank = has_predicates and not is_framenet
    applicability = {
        "predicates_found": has_predicates,
        "predicates_labelled": has_predicates,
        "predicates_conll09": is_propbank,
        "heads_found": "heads" in kinds,
        "heads_labelled": "heads" in kinds,
        "core_heads_labelled": "heads" in kinds and is_propbank,
        "semantic_conll09": "heads" in kinds and is_propbank,
        "spans_found": "spans" in kinds,
        "spans_labelled": "spans" in kinds,
        "core_spans_labelled": "spans" in kinds and is_propbank,
        "spans_given_sense": "spans" in kinds and has_predicates,
        "span_words_given_sense": "spans" in kinds,
        "word_accuracy": "spans" in kinds,
    }
    return [name for name, is_applicable in applicability.items() if is_applicable]
