"""A suffix-rule lemmatizer for predicates, so that *blogging* finds the senses of *blog* without a tagger."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from itertools import takewhile
from operator import eq

from msgspec import field

from rolecast.labellers.lexicon import get_lemma_and_form
from rolecast.model import Record, Sentence

_MAX_SUFFIX_LENGTH = 4
_MAX_RULES_PER_SUFFIX = 5


class Lemmatizer(Record, frozen=True):
    """Learned from the lemmas of a training corpus. If that has none, every word is its own lemma."""

    lemmas_by_form: dict[str, str] = field(name="forms")
    suffix_rules: dict[str, tuple[tuple[int, str], ...]] = field(name="endings")
    """For each suffix, the number of characters to strip and the text to append, most frequent first."""

    def predict_lemma(self, word: str, *vocabularies: Container[str]) -> str:
        """Return the lemma of ``word``, preferring a candidate that is in one of ``vocabularies``."""
        if word in self.lemmas_by_form:
            return self.lemmas_by_form[word]
        suffixes = (word[-length:] for length in range(min(_MAX_SUFFIX_LENGTH, len(word) - 1), 0, -1))
        candidates = [
            word[: len(word) - strip_count] + replacement
            for suffix in suffixes
            for strip_count, replacement in self.suffix_rules.get(suffix, ())
        ]
        candidates.append(word)
        attested = (lemma for lemma in candidates if any(lemma in vocabulary for vocabulary in vocabularies))
        return next(attested, candidates[0])

    def merge_base(self, base: "Lemmatizer") -> "Lemmatizer":
        """Return a lemmatizer that falls back on the forms and rules of ``base``."""
        return Lemmatizer(base.lemmas_by_form | self.lemmas_by_form, self.suffix_rules | base.suffix_rules)


def fit_lemmatizer(sentences: Iterable[Sentence]) -> Lemmatizer:
    """Return a lemmatizer learned from the predicates of ``sentences``. Every proposition must have a predicate."""
    counts = Counter(
        get_lemma_and_form(sentence, proposition.require_anchor())
        for sentence in sentences
        if sentence.lemmas
        for proposition in sentence.propositions
    )
    lemmas_by_form = {word: lemma for (lemma, word), _ in reversed(counts.most_common())}
    rule_counts: defaultdict[str, Counter[tuple[int, str]]] = defaultdict(Counter)
    for word, lemma in lemmas_by_form.items():
        prefix_length = sum(takewhile(bool, map(eq, word, lemma)))
        strip_count = len(word) - prefix_length
        for length in range(max(strip_count, 1), min(_MAX_SUFFIX_LENGTH, len(word) - 1) + 1):
            rule_counts[word[-length:]][strip_count, lemma[prefix_length:]] += 1
    suffix_rules = {
        suffix: tuple(dict(rules.most_common(_MAX_RULES_PER_SUFFIX))) for suffix, rules in rule_counts.items()
    }
    return Lemmatizer(lemmas_by_form, suffix_rules)
