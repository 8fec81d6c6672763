"""How a corpus uses each lemma in each sense: counts, valency patterns and the best examples, from one pass."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from rolecast.annotations.overlay import GROUP_METHOD, REVIEW_METHOD
from rolecast.corpus.headwords import Headwords
from rolecast.corpus.predicate_records import (
    Pattern,
    PredicateRecord,
    describe_predicate,
    get_pattern,
)
from rolecast.model import Proposition, Record, Sentence, get_confidence
from rolecast.model.lexical_entries import LexicalEntry, get_lexical_entry

_PREFERRED_TOKEN_COUNTS = range(5, 21)
_MAX_SHOWN_PATTERNS = 5
_DEFECT_PENALTY, _UNREVIEWED_PENALTY = 100, 20


class Example(Record, frozen=True, array_like=True):
    """A sentence without its syntax, whose only proposition is the one that ``record`` describes."""

    sentence: Sentence
    record: PredicateRecord


class UsageKey(NamedTuple):
    lemma: str
    tag: str
    sense: str


_ENCODER, _DECODER = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(Example)


@dataclass(slots=True)
class Usage:
    """The occurrences of a lemma in one sense, or in several that are merged."""

    count: int = 0
    projected_count: int = 0
    validated_count: int = 0
    """The occurrences that a reviewer accepted, or that are gold annotation."""
    group_decided_count: int = 0
    """The occurrences that a decision on a whole lexicon entry covers. Nobody checked them one by one."""
    confidence_sum: float = 0.0
    patterns: Counter[Pattern] = field(default_factory=Counter)
    candidates: dict[Pattern, list[tuple[int, bytes]]] = field(default_factory=dict)
    """Each pattern's best examples with their ranks, best first. Encoded, they take a tenth of the memory."""

    @property
    def mean_confidence(self) -> float:
        return self.confidence_sum / self.count

    def list_patterns(self, max_count: int) -> list[tuple[Pattern, int]]:
        """Return the ``max_count`` most frequent patterns that have a role, with their counts."""
        return [item for item in self.patterns.most_common(max_count + 1) if item[0]][:max_count]

    def count_slots(self) -> dict[str, Counter[tuple[str, str]]]:
        """Return, by role, how often it has each relation and preposition."""
        counts: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for pattern, count in self.patterns.items():
            for role, relation, preposition in pattern:
                counts[role][relation, preposition] += count
        return dict(sorted(counts.items()))

    def select_examples(self, max_count: int) -> list[Example]:
        """Return the best ``max_count`` examples, with frequent and complete patterns represented most."""
        scored = [
            (-self.patterns[pattern] * _count_dependents(pattern) / (2 * index + 1), candidate)
            for pattern, candidates in self.candidates.items()
            for index, candidate in enumerate(candidates)
        ]
        # An example with a doubtful label, or with no roles, is used only if there is no other.
        scored.sort(key=lambda item: (item[1][0] // _DEFECT_PENALTY, item[0], item[1]))
        examples: dict[tuple[str, object], Example] = {}
        for _, (_, encoded_example) in scored:
            example = _DECODER.decode(encoded_example)
            examples.setdefault((example.sentence.text, example.record.characters), example)
            if len(examples) == max_count:
                break
        return list(examples.values())


def merge_usages(usages: list[Usage]) -> Usage:
    """Return the sum of ``usages``, which are not modified."""
    if len(usages) == 1:
        return usages[0]
    total = Usage()
    for usage in usages:
        total.count += usage.count
        total.projected_count += usage.projected_count
        total.validated_count += usage.validated_count
        total.group_decided_count += usage.group_decided_count
        total.confidence_sum += usage.confidence_sum
        total.patterns.update(usage.patterns)
        for pattern, candidates in usage.candidates.items():
            total.candidates[pattern] = sorted(total.candidates.get(pattern, []) + candidates)
    return total


class UsageCollector:
    """Counts the predicates that have a sense, keeping ``examples_per_pattern`` examples of each pattern."""

    def __init__(self, examples_per_pattern: int) -> None:
        self._examples_per_pattern = examples_per_pattern
        self._usages: defaultdict[tuple[LexicalEntry, str | None], Usage] = defaultdict(Usage)

    def observe_sentences(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yield ``sentences`` unchanged, counting their predicates."""
        for sentence in sentences:
            for proposition in sentence.propositions:
                if proposition.sense and proposition.predicate:
                    self._add_proposition(sentence, proposition)
            yield sentence

    def build_usages(self) -> tuple[dict[UsageKey, Usage], Headwords]:
        """Return the usages by headword, in sorted order, and the headwords."""
        headwords = Headwords({key: usage.count for key, usage in self._usages.items()})
        groups: defaultdict[UsageKey, list[Usage]] = defaultdict(list)
        for (entry, sense), usage in self._usages.items():
            groups[UsageKey(headwords.get_lemma(entry), entry.tag, sense or "")].append(usage)
        return {key: merge_usages(groups[key]) for key in sorted(groups)}, headwords

    def _add_proposition(self, sentence: Sentence, proposition: Proposition) -> None:
        usage = self._usages[get_lexical_entry(sentence, proposition), proposition.sense]
        usage.count += 1
        if provenance := proposition.provenance:
            usage.confidence_sum += provenance.confidence
            usage.projected_count += provenance.source is not None
            usage.validated_count += provenance.method == REVIEW_METHOD
            usage.group_decided_count += provenance.method == GROUP_METHOD
        else:
            usage.confidence_sum += 1
            usage.validated_count += 1
        pattern = get_pattern(sentence, proposition)
        pattern_count = usage.patterns[pattern] = usage.patterns.get(pattern, 0) + 1
        # A pattern that is rare for its sense would not get one of the examples that are shown.
        if pattern_count * self._examples_per_pattern * _MAX_SHOWN_PATTERNS < usage.count:
            return
        candidates, rank = usage.candidates.setdefault(pattern, []), _rank_form(sentence, proposition, pattern)
        max_rank = candidates[-1][0] if len(candidates) == self._examples_per_pattern else inf
        if rank < max_rank and (rank := rank + _rank_labels(proposition, pattern)) < max_rank:
            insort(candidates, (rank, _encode_example(sentence, proposition)))
            del candidates[self._examples_per_pattern :]


def _count_dependents(pattern: Pattern) -> float:
    """A role that is expressed elsewhere in the sentence shows less about the predicate, and counts a quarter."""
    return sum(1 if relation else 0.25 for _, relation, _ in pattern)


def _rank_form(sentence: Sentence, proposition: Proposition, pattern: Pattern) -> int:
    """The part of an example's rank that is cheap to compute. Modifiers distract, and are wrong more often."""
    is_unreviewed = proposition.provenance is not None and proposition.provenance.method != REVIEW_METHOD
    modifier_count = min(len(proposition.arguments) - len(pattern), 3)
    return (
        is_unreviewed * _UNREVIEWED_PENALTY
        + 3 * (len(sentence.words) not in _PREFERRED_TOKEN_COUNTS)
        + 2 * modifier_count
    )


def _rank_labels(proposition: Proposition, pattern: Pattern) -> int:
    """The rest of the rank, in which lower is better. No roles, a doubtful label and a repeated role are defects."""
    confidence = min(map(get_confidence, proposition.labels))
    defect_count = (not pattern) + (confidence < 0.5) + (len({slot[0] for slot in pattern}) < len(pattern))
    return defect_count * _DEFECT_PENALTY + round(10 * (1 - confidence))


def _encode_example(sentence: Sentence, proposition: Proposition) -> bytes:
    columns = sentence.id, sentence.text, sentence.words, sentence.starts, sentence.ends
    reduced = Sentence(
        *columns, tags=sentence.tags, propositions=(replace(proposition, layers=()),), document=sentence.document
    )
    return _ENCODER.encode(Example(reduced, describe_predicate(sentence, proposition, lemma="")))
