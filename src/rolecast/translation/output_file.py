"""Translation of a corpus into a text file, preserving the user's manual corrections to that file."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from rolecast.corpus.language_check import require_language
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus
from rolecast.model.options import Device
from rolecast.syntax import check_language
from rolecast.translation.detokenization import detokenize_text
from rolecast.translation.memory import OutputDigests, TranslationMemory, open_memory
from rolecast.translation.settings import TranslationSettings
from rolecast.translation.subwords import REPLACEMENT_CHARACTER
from rolecast.utils.files import PathLike, is_stream, read_lines, reject_input_overwrite, reject_read_only, write_text
from rolecast.utils.hashing import compute_digest
from rolecast.utils.model_hub import get_model_fingerprint
from rolecast.utils.progress import log, show_progress
from rolecast.utils.workers import open_thread_pool, split_into_batches

_CHUNK_SIZE = 20_000
"""The number of sentences in memory at a time. This many are needed to fill batches of uniform length."""
_MAX_LISTED_LINES = 10


class TranslationResult(NamedTuple):
    """A summary of a translated file. Line numbers start at 1."""

    sentence_count: int
    failed_lines: list[int]
    """The lines that are empty although their source is not."""
    unknown_character_lines: list[int]
    """The lines with a ``�`` for a character that is not in the model's vocabulary."""


def write_translation(
    corpus: Corpus,
    output: PathLike,
    settings: TranslationSettings,
    workers: int | None,
    device: Device = "auto",
    *,
    skip_language_check: bool = False,
) -> TranslationResult:
    """Translate a corpus, unless the output is up to date. A file that a user wrote or edited is never overwritten.

    Args:
        corpus: The sentences to translate.
        output: The file to write, with a line per sentence, or ``-`` for standard output.
        settings: The model, the languages and the decoding options.
        workers: The number of threads, or None for the default.
        device: The device that runs the model.
        skip_language_check: Whether to accept text that appears to be in another language.

    Returns:
        The sentence count, and the lines that need review.
    """
    _validate_arguments(corpus, output, settings)
    language = check_language(settings.source_lang)
    if not skip_language_check:
        require_language(corpus.path, corpus, settings.source_lang, "--source-lang")
    settings_digest = compute_digest(replace(settings, model=get_model_fingerprint(settings.model)))
    path = None if is_stream(output) else Path(output).resolve()
    with open_memory(path and path.with_name(f".{path.name}.memory"), settings_digest) as memory:
        sentence_count = memory.set_source(detokenize_text(sentence.text, language) for sentence in corpus)
        if not any(memory.iter_source_texts()):
            raise InputError(corpus.path, None, "the corpus has no sentences", "Check the path.")
        input_digest = compute_digest(settings_digest, _hash_lines(memory.iter_source_texts()))
        if path and _check_existing_output(path, memory, input_digest):
            _check_line_count(path, memory.iter_source_texts(), sentence_count)
            log.info("Reusing the translation in %s, including any corrections.", output)
            return _report_result(output, memory.iter_source_texts(), read_lines(path), sentence_count)
        reject_read_only(output)
        if untranslated_count := sum(1 for _ in memory.iter_untranslated_texts()):
            _fill_memory(memory, untranslated_count, settings, workers, device)
        if path:
            _check_existing_output(path, memory, input_digest)  # It may have been edited during translation.
            path.unlink(missing_ok=True)  # First, so that a crash cannot leave the old file with the new digests.
            memory.set_output_digests(OutputDigests(input_digest, _hash_lines(memory.iter_translations())))
        with write_text(output) as stream:
            stream.writelines(f"{line}\n" for line in memory.iter_translations())
        return _report_result(output, memory.iter_source_texts(), memory.iter_translations(), sentence_count)


def _validate_arguments(corpus: Corpus, output: PathLike, settings: TranslationSettings) -> None:
    language = check_language(settings.source_lang)
    check_language(settings.target_lang)
    if settings.source_lang == settings.target_lang:
        raise RolecastError(f"--source-lang and --target-lang are both {language!r}. Pass a different --target-lang.")
    if corpus.info.language and check_language(corpus.info.language) != language:
        cause = f"the corpus language is {corpus.info.language!r}, but --source-lang is {language!r}"
        raise InputError(corpus.path, None, cause, f"Pass --source-lang {corpus.info.language}.")
    corpus.require_words()
    if Path(output).is_dir():
        raise InputError(output, None, "this is a directory", "Pass a file path as the output.")
    reject_input_overwrite(output, *corpus.files)


def _hash_lines(lines: Iterable[str]) -> str:
    hasher = sha256()
    for line in lines:
        hasher.update(f"{line}\n".encode())
    return hasher.hexdigest()


def _check_existing_output(path: Path, memory: TranslationMemory, input_digest: str) -> bool:
    """Return whether ``path`` is up to date for ``input_digest``. Raise if it is not, and must not be overwritten."""
    if not path.exists() or not path.stat().st_size:
        return False
    recorded = memory.get_output_digests()
    remedy = "To use it, pass it to `rolecast transfer` as TARGET. To translate again, move or delete it first."
    if recorded is None:
        raise InputError(path, None, "this file exists, and Rolecast has no record of writing it", remedy)
    if recorded.input_digest != input_digest and recorded.content_digest != _hash_lines(read_lines(path, "utf-8")):
        cause = "this translation was edited manually, and the source or the settings have changed since"
        raise InputError(path, None, cause, remedy)
    return recorded.input_digest == input_digest


def _check_line_count(path: Path, source_texts: Iterable[str], sentence_count: int) -> None:
    """Raise if a manual edit added or removed a line of ``path``. Trailing empty lines do not affect the pairing."""
    pairs = zip_longest(source_texts, read_lines(path))
    if any(None in pair and any(text.strip() for text in pair if text) for pair in pairs):
        cause = f"it has {sum(1 for _ in read_lines(path)):,} lines, but the source has {sentence_count:,} sentences"
        remedy = "Keep a line for each sentence, even an empty one. To translate again, move or delete the file."
        raise InputError(path, None, cause, remedy)


def _fill_memory(
    memory: TranslationMemory,
    untranslated_count: int,
    settings: TranslationSettings,
    workers: int | None,
    device: Device,
) -> None:
    from rolecast.translation.translator import Translator

    with open_thread_pool(workers) as pool:
        translator = Translator(settings, pool, device)
        with show_progress("Translating", untranslated_count) as advance:
            for chunk in split_into_batches(memory.iter_untranslated_texts(), _CHUNK_SIZE):
                for translations in translator.translate_texts(chunk):
                    memory.add_translations(translations)
                    advance(len(translations))


def _report_result(
    output: PathLike, source_texts: Iterable[str], translations: Iterable[str], sentence_count: int
) -> TranslationResult:
    """Return the lines that need review, and log a warning for each type of problem."""
    result = TranslationResult(sentence_count, [], [])
    for line_number, (text, translation) in enumerate(zip(source_texts, translations, strict=False), 1):
        if text and not translation.strip():
            result.failed_lines.append(line_number)
        elif REPLACEMENT_CHARACTER in translation and REPLACEMENT_CHARACTER not in text:
            result.unknown_character_lines.append(line_number)
    problems = {
        "are empty because their translation failed": result.failed_lines,
        f"have {REPLACEMENT_CHARACTER} for a character outside the model's vocabulary": result.unknown_character_lines,
    }
    for problem, line_numbers in problems.items():
        if line_numbers:
            listing = ", ".join(map(str, line_numbers[:_MAX_LISTED_LINES]))
            if len(line_numbers) > _MAX_LISTED_LINES:
                listing += " and more"
            log.warning(
                f"{output}: {len(line_numbers):,} of {sentence_count:,} lines {problem}: {listing}. "
                "You can correct them in that file."
            )
    return result
