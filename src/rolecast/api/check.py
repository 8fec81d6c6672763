"""``rolecast.check``: validates a source, its translation and their word links."""

from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from rolecast.corpus.paragraphs import has_paragraphs
from rolecast.corpus.parallel_text import ParallelText
from rolecast.corpus.validation import (
    CorpusStatistics,
    check_link_tokenization,
    collect_input_warnings,
    collect_language_errors,
    detect_untranslated_target,
)
from rolecast.errors import RolecastError
from rolecast.formats import check_links, is_parallel, read_links
from rolecast.inventory import load_inventory
from rolecast.model import Sentence
from rolecast.syntax import load_installed_analyzer
from rolecast.utils.files import PathLike
from rolecast.utils.workers import split_into_batches

_BATCH_SIZE = 1000


class CheckResult(NamedTuple):
    counts: list[str]
    """One line of statistics for each side."""
    problems: list[str]
    """One message for each problem. Empty if the input is valid."""


def check(
    source: PathLike,
    target: PathLike | None = None,
    *,
    links: PathLike | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    inventory: PathLike | None = None,
    tokenized: bool = False,
    one_based: bool = False,
    from_: str | None = None,
    target_format: str | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    columns: str | None = None,
    sheet: str | None = None,
    skip_language_check: bool = False,
) -> CheckResult:
    """Validate a source, its translation and their word links.

    Args:
        source: A corpus, a text file, or a file of parallel text.
        target: The translation, unless ``source`` has both sides or is to be checked alone.
        links: A file of word links to check against both sides.
        source_lang: The source's language code, which its text is checked against. Both codes are required to
            detect swapped sides, and to check the links of untokenized text.
        target_lang: The translation's language code.
        inventory: Frame files, or a name from ``fetch``, to check the source's senses against.
        tokenized: Text files are already tokenized at spaces.
        one_based: The indices in ``links`` start at 1.
        from_: The source's format. Detected by default.
        target_format: The translation's format. Detected by default.
        encoding: The character encoding of both sides, or one for each, separated by a comma.
        skip_damaged: Read malformed sentences as empty instead of raising an error.
        columns: The source and target columns of a table, by heading or 1-based number: ``2,4``. Detected by default.
        sheet: The sheet of a workbook that has several tables.
        skip_language_check: Whether to accept text that appears to be in another language.

    Returns:
        The statistics of each side, and the problems detected.

    Raises:
        RolecastError: A file cannot be read at all.
    """
    languages = source_lang, target_lang
    text = ParallelText(
        source, target, languages, (from_, target_format), tokenized, encoding, skip_damaged, columns, sheet
    )
    source_only = target is None and not is_parallel(source, encoding=encoding)
    if links is not None and source_only:
        raise RolecastError("--links can be checked only against both sides. Pass the translation as TARGET.")

    def read_sentences(side: int) -> Iterable[Sentence]:
        if source_only:
            return text.read_source_corpus()
        sentences = text.iter_side(side)
        return sentences if links is None else _tokenize_sentences(sentences, languages[side])

    side_statistics = [CorpusStatistics() for _ in range(1 if source_only else 2)]
    token_counts = [array("i") for _ in side_statistics]
    for side, statistics in enumerate(side_statistics):
        for sentence in read_sentences(side):
            statistics.add_sentence(sentence)
            token_counts[side].append(len(sentence.words))
    counts = [
        f"{side_name}: {_format_statistics(statistics)}"
        for side_name, statistics in zip(("Source", "Target"), side_statistics, strict=False)
    ]
    source_statistics, target_statistics = side_statistics[0], None if source_only else side_statistics[1]
    problems = [] if skip_language_check else list(map(str, collect_language_errors(text, side_statistics)))
    if target_statistics is not None:
        problems += _find_parallel_text_problems(source_statistics, target_statistics, *languages)
    if corpora := [text.read_source_corpus()] if source_only else text.corpora:
        problems += [
            f"The lines of {corpus.path} are paragraphs, not sentences. Pass --documents to `transfer` or `label`."
            for corpus, language in zip(corpora, languages, strict=False)
            if has_paragraphs(corpus, language)
        ]
    problems += collect_input_warnings(
        source_statistics, target_statistics, load_inventory(str(inventory)) if inventory else None
    )
    if not source_statistics.word_count:
        problems.append("The source has no sentences.")
    if links is not None:
        pair_count, links_encoding = min(map(len, token_counts)), text.get_links_encoding(links)
        read_pair_links = partial(read_links, links, one_based=one_based, pairs=pair_count, encoding=links_encoding)
        try:
            check_links(links, read_pair_links(), zip(*token_counts, strict=False))
            for side in text.untokenized_sides:
                check_link_tokenization(links, read_pair_links(), read_sentences(side), side)
        except RolecastError as error:
            problems.append(str(error))
    return CheckResult(counts, problems)


def _tokenize_sentences(sentences: Iterable[Sentence], language: str | None) -> Iterator[Sentence]:
    """Tokenize raw text as ``transfer`` does, so that link indices are checked against the same tokens."""
    for batch in split_into_batches(sentences, _BATCH_SIZE):
        if all(sentence.tokenized or not sentence.words for sentence in batch):
            yield from batch
        elif language is None:
            raise RolecastError(
                "Link indices refer to tokens, and the tokenization of raw text depends on its language. "
                "Pass --source-lang and --target-lang, or --tokenized if spaces already separate the tokens."
            )
        else:
            yield from load_installed_analyzer(language).tokenize(batch)


def _format_statistics(statistics: CorpusStatistics) -> str:
    skipped_counts = {"empty": statistics.sentence_lengths.count(0), "too long to align": statistics.too_long_count}
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in skipped_counts.items() if count)
    sentences = f"{len(statistics.sentence_lengths):,} sentences" + (f" ({skipped})" if skipped else "")
    labels = f"{statistics.sense_counts.total():,} predicates, {statistics.argument_count:,} arguments"
    return f"{sentences}, {statistics.word_count:,} words, {labels if statistics.is_annotated else 'no annotation'}"


def _find_parallel_text_problems(
    source: CorpusStatistics, target: CorpusStatistics, source_lang: str | None, target_lang: str | None
) -> list[str]:
    problems = []
    shorter, longer = sorted((source.sentence_lengths, target.sentence_lengths), key=len)
    if any(longer[len(shorter) :]):
        problems.append(
            f"The source has {len(source.sentence_lengths):,} sentences, "
            f"but the target has {len(target.sentence_lengths):,}. "
            "To align their sentences, pass --documents to `transfer`."
        )
    if source_lang and target_lang:
        problems += detect_untranslated_target(source, target, source_lang, target_lang)
    elif target.is_annotated and not source.is_annotated:
        problems.append("Only the target is annotated, and its labels are not read. Are the sides swapped?")
    return problems
