"""The lexicon of a corpus: each target lemma's senses, with their role patterns and examples."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple
from zlib import crc32

from rolecast.corpus.headwords import Headwords
from rolecast.corpus.predicate_records import format_pattern, get_pattern
from rolecast.corpus.predicate_records import is_participant as is_participant
from rolecast.model import Argument, Proposition, Sentence
from rolecast.model.lexical_entries import LexicalEntry, get_lexical_entry
from rolecast.utils.counts import CountKey, group_by_prefix

_MAX_EXAMPLES, _MAX_PATTERNS = 2, 5
_PREFERRED_TOKEN_COUNTS, _MAX_EXAMPLE_CHARACTERS = range(5, 19), 400

RankedExample = tuple[int, str]
"""A rank (lower is better), and a sentence with one proposition's labels marked up."""
ExamplesBySense = dict[CountKey, list[RankedExample]]


class SenseEntry(NamedTuple):
    sense: str
    occurrence_count: int
    projected_count: int
    """The occurrences that were projected over a link. A model added the others."""
    patterns: list[tuple[str, int]]
    examples: list[str]


class LemmaEntry(NamedTuple):
    lemma: str
    tag: str
    occurrence_count: int
    senses: list[SenseEntry]


def count_entries(sentences: Iterable[Sentence]) -> tuple[Counter[CountKey], Counter[CountKey], ExamplesBySense]:
    """Return the pattern counts, projected counts and best examples of ``sentences``, by entry and sense."""
    pattern_counts, projected_counts = Counter[CountKey](), Counter[CountKey]()
    candidates: dict[CountKey, list[tuple[int, Sentence, Proposition]]] = {}
    for sentence in sentences:
        for proposition in sentence.propositions:
            if proposition.sense and proposition.predicate:
                key = (*get_lexical_entry(sentence, proposition), proposition.sense)
                pattern_counts[*key, format_pattern(get_pattern(sentence, proposition))] += 1
                projected_counts[key] += bool(proposition.provenance and proposition.provenance.source)
                candidates.setdefault(key, []).append((_rank_example(sentence, proposition), sentence, proposition))
    examples = {
        key: [
            (rank, _format_example(sentence, proposition))
            for rank, sentence, proposition in sorted(sense_candidates, key=itemgetter(0))[:_MAX_EXAMPLES]
        ]
        for key, sense_candidates in candidates.items()
    }
    return pattern_counts, projected_counts, examples


def merge_examples(examples: ExamplesBySense, new_examples: Iterable[tuple[CountKey, list[RankedExample]]]) -> None:
    """Add ``new_examples`` to ``examples`` in place, retaining only each sense's best."""
    for key, candidates in new_examples:
        examples[key] = sorted({*examples.get(key, ()), *candidates})[:_MAX_EXAMPLES]


def build_lexicon(
    pattern_counts: Counter[CountKey], projected_counts: Counter[CountKey], examples: ExamplesBySense
) -> list[LemmaEntry]:
    """Return the entries for the merged results of ``count_entries``. Lemmas and senses are ordered by frequency."""
    pattern_counts, projected_counts, examples = _merge_by_headword(pattern_counts, projected_counts, examples)
    senses_by_lemma: dict[CountKey, list[SenseEntry]] = {}
    for key, patterns in group_by_prefix(pattern_counts).items():
        top_patterns, texts = list(patterns.items())[:_MAX_PATTERNS], [text for _, text in examples[key]]
        sense_entry = SenseEntry(key[2], sum(patterns.values()), projected_counts[key], top_patterns, texts)
        senses_by_lemma.setdefault(key[:2], []).append(sense_entry)
    entries = []
    for (lemma, tag), senses in senses_by_lemma.items():
        senses.sort(key=lambda entry: (-entry.occurrence_count, entry.sense))
        entries.append(LemmaEntry(lemma, tag, sum(entry.occurrence_count for entry in senses), senses))
    return sorted(entries, key=lambda entry: (-entry.occurrence_count, entry.lemma, entry.tag))


def _merge_by_headword(
    pattern_counts: Counter[CountKey], projected_counts: Counter[CountKey], examples: ExamplesBySense
) -> tuple[Counter[CountKey], Counter[CountKey], ExamplesBySense]:
    """Return the same tables with a lemma and a tag in place of each key's entry."""
    patterns_by_key = group_by_prefix(pattern_counts)
    entries = {key: LexicalEntry(*key[:-1]) for key in patterns_by_key}
    headwords = Headwords({(entries[key], key[-1]): sum(counts.values()) for key, counts in patterns_by_key.items()})
    merged_patterns, merged_projected, merged_examples = Counter[CountKey](), Counter[CountKey](), ExamplesBySense()
    for key, counts in patterns_by_key.items():
        merged_key = headwords.get_lemma(entries[key]), entries[key].tag, key[-1]
        merged_patterns.update({(*merged_key, pattern): count for pattern, count in counts.items()})
        merged_projected[merged_key] += projected_counts[key]
        merge_examples(merged_examples, [(merged_key, examples[key])])
    return merged_patterns, merged_projected, merged_examples


def _rank_example(sentence: Sentence, proposition: Proposition) -> int:
    """Orders by sentence length, then by confidence, then by a hash of the text."""
    uncertainty = 1 - proposition.provenance.confidence if proposition.provenance else 0
    length_penalty = len(sentence.words) not in _PREFERRED_TOKEN_COUNTS
    return length_penalty << 40 | round(uncertainty * 10) << 32 | crc32(sentence.text.encode())


def _format_example(sentence: Sentence, proposition: Proposition) -> str:
    """For example ``[L'idée]ARG1 a *plu* [à Marie]ARG0``."""
    labels: list[tuple[Argument | Proposition, str, str]] = [
        (argument, "[", f"]{argument.role}") for argument in proposition.arguments if is_participant(argument)
    ]
    delimiters = []
    for label, prefix, suffix in (*labels, (proposition, "*", "*")):
        for start, end in sentence.get_label_character_spans(label):
            delimiters += [(start, 1, -end, prefix), (end, 0, -start, suffix)]
    segments, previous_offset = [], 0
    for offset, _, _, delimiter in sorted(delimiters):
        segments += [sentence.text[previous_offset:offset], delimiter]
        previous_offset = offset
    text = " ".join("".join([*segments, sentence.text[previous_offset:]]).split())
    return text if len(text) <= _MAX_EXAMPLE_CHARACTERS else f"{text[:_MAX_EXAMPLE_CHARACTERS]}…"
