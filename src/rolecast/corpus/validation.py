"""Checks of a source corpus and its translation that are fast enough to precede every run."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path

from rolecast.corpus.drift import detect_drift
from rolecast.corpus.language_check import SAMPLE_SENTENCE_COUNT, find_language_error
from rolecast.corpus.parallel_text import ParallelText
from rolecast.corpus.word_sequences import MAX_SENTENCE_LENGTH
from rolecast.errors import InputError, RolecastError
from rolecast.inventory import Inventory
from rolecast.model import Links, Sentence, split_tokens, to_lookup_form
from rolecast.syntax import check_language
from rolecast.utils.files import PathLike

_MAX_WORD_OVERLAP = 0.85
_MAX_LISTED_ITEMS = 5
_MIN_MISMATCHED_SENTENCES = 3


@dataclass
class CorpusStatistics:
    """Summary statistics of one side of a parallel text."""

    sentence_lengths: "array[int]" = field(default_factory=lambda: array("i"))
    """The length of each sentence in characters, or 0 if it has no words."""
    word_count: int = 0
    sense_counts: Counter[str] = field(default_factory=Counter)
    argument_count: int = 0
    too_long_count: int = 0
    """The number of sentences that are too long to align."""
    sample_texts: list[str] = field(default_factory=list)
    """The first non-empty sentences."""
    sample_word_counts: Counter[str] = field(default_factory=Counter)
    """The frequencies of the normalized words in those sentences."""
    needs_tokenization: bool = False
    needs_parsing: bool = False

    def add_sentence(self, sentence: Sentence) -> None:
        """Update the statistics with ``sentence``."""
        self.sentence_lengths.append(len(sentence.text) if sentence.words else 0)
        if not sentence.words:
            return
        self.word_count += len(sentence.words)
        self.too_long_count += len(sentence.words) > MAX_SENTENCE_LENGTH
        self.needs_tokenization |= not sentence.tokenized
        self.needs_parsing |= not (sentence.heads and sentence.tags and sentence.lemmas)
        if len(self.sample_texts) < SAMPLE_SENTENCE_COUNT:
            self.sample_texts.append(sentence.text)
            self.sample_word_counts.update(map(to_lookup_form, sentence.words))
        for proposition in sentence.propositions:
            self.argument_count += len(proposition.arguments)
            if proposition.sense:
                self.sense_counts[proposition.sense] += 1

    @property
    def is_annotated(self) -> bool:
        """Whether any sentence has a sense or an argument."""
        return bool(self.sense_counts or self.argument_count)


def collect_language_errors(text: ParallelText, sides: Sequence[CorpusStatistics]) -> list[RolecastError]:
    """Return an error if the ``sides`` of ``text`` are swapped, or else one for each side that is in another language.

    ``sides`` has the statistics of the source, and of the target if there is one.
    """
    source_lang, target_lang = text.languages
    message = (
        len(sides) == 2
        and source_lang
        and target_lang
        and _detect_swapped_sides(sides[0], sides[1], source_lang, target_lang)
    )
    if message:
        return [RolecastError(message)]
    paths, options = (text.source, text.target or text.source), ("--source-lang", "--target-lang")
    return [
        error
        for side, language, path, option in zip(sides, text.languages, paths, options, strict=False)
        if language and (error := find_language_error(path, side.sample_texts, language, option))
    ]


def _detect_swapped_sides(
    source: CorpusStatistics, target: CorpusStatistics, source_lang: str, target_lang: str
) -> str | None:
    """Return an error message if ``source`` appears to be in ``target_lang`` and ``target`` in ``source_lang``.

    That is the case if each language's stop words are much more frequent on the opposite side. Otherwise, return None.
    """
    source_stop_words, target_stop_words = _load_stop_words(source_lang), _load_stop_words(target_lang)
    comparisons = (
        (source_stop_words - target_stop_words, source.sample_word_counts, target.sample_word_counts),
        (target_stop_words - source_stop_words, target.sample_word_counts, source.sample_word_counts),
    )
    is_swapped = [
        sum(opposite_counts[word] for word in stop_words) > 3 * sum(declared_counts[word] for word in stop_words) + 10
        for stop_words, declared_counts, opposite_counts in comparisons
        if stop_words
    ]
    if not is_swapped or not all(is_swapped):
        return None
    return (
        f"The source appears to be in {target_lang!r} and the translation in {source_lang!r}. "
        "Swap the files, or --source-lang and --target-lang."
    )


def detect_untranslated_target(
    source: CorpusStatistics, target: CorpusStatistics, source_lang: str, target_lang: str
) -> list[str]:
    """Return a warning if ``target`` is almost a copy of ``source``, unless ``source_lang`` equals ``target_lang``.

    A copy aligns perfectly with its source, so its statistics would look better than those of any translation.
    """
    overlap_count = (source.sample_word_counts & target.sample_word_counts).total()
    if source_lang == target_lang or overlap_count <= _MAX_WORD_OVERLAP * target.sample_word_counts.total():
        return []
    return ["The translation has nearly the same words as the source. Check that it is the correct file."]


def _load_stop_words(language: str) -> set[str]:
    """Read spaCy's stop words directly from their file, since importing spaCy takes longer than all the checks."""
    spec = find_spec("spacy")
    package_directory = Path(spec.origin if spec and spec.origin else "").parent
    path = package_directory / "lang" / check_language(language) / "stop_words.py"
    return set(map(to_lookup_form, run_path(str(path))["STOP_WORDS"])) if path.is_file() else set()


def collect_drift_warnings(source_lengths: Sequence[int], target_lengths: Sequence[int]) -> list[str]:
    """Return warnings about line drift, given the ``source_lengths`` and ``target_lengths`` in characters."""
    warnings = [str(drift) for drift in detect_drift(source_lengths, target_lengths)]
    if (omitted_count := len(warnings) - _MAX_LISTED_ITEMS) > 0:
        warnings[_MAX_LISTED_ITEMS:] = [f"The line offset appears to change at {omitted_count:,} more positions."]
    return warnings


def collect_input_warnings(
    source: CorpusStatistics, target: CorpusStatistics | None, inventory: Inventory | None
) -> list[str]:
    """Return warnings about drift between ``source`` and ``target``, and about source senses not in ``inventory``.

    Both checks can give false positives, so neither stops a run. A check is skipped if its argument is None.
    """
    warnings = collect_drift_warnings(source.sentence_lengths, target.sentence_lengths) if target else []
    if inventory and (
        unknown := [sense for sense, _ in source.sense_counts.most_common() if sense not in inventory.senses]
    ):
        warnings.append(
            f"{len(unknown):,} of the source's {len(source.sense_counts):,} senses are not in {inventory.name} "
            f"{inventory.version}, such as {', '.join(unknown[:_MAX_LISTED_ITEMS])}. "
            "Check that the source was annotated with that version."
        )
    return warnings


def check_link_tokenization(path: PathLike, links: Iterable[Links], sentences: Iterable[Sentence], side: int) -> None:
    """Raise ``InputError`` if link indices refer to the whitespace tokens of a side that was retokenized.

    Such indices pass a bounds check, because retokenization adds tokens. Correct links, however, soon include an index
    beyond the last whitespace token.

    Args:
        path: The links file, for the error message.
        links: The links of each sentence pair.
        sentences: The retokenized sentences of one side.
        side: 0 for the source, or 1 for the target.
    """
    mismatch_count = 0
    for pair_links, sentence in zip(links, sentences, strict=False):
        whitespace_tokens = split_tokens(sentence.text)
        indices = [(link.source, link.target)[side] for link in pair_links]
        if max(indices, default=-1) >= len(whitespace_tokens):
            return
        mismatch_count += any(not whitespace_tokens[index].startswith(sentence.words[index]) for index in indices)
    if mismatch_count >= _MIN_MISMATCHED_SENTENCES:
        cause = f"link indices refer to whitespace tokens, but the {('source', 'translation')[side]} was retokenized"
        raise InputError(path, None, cause, "Pass --tokenized.")
