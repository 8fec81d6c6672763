"""``rolecast.translate``."""

from rolecast.errors import RolecastError, check_choice
from rolecast.formats import read_corpus
from rolecast.model.options import Device
from rolecast.syntax import check_language
from rolecast.translation.output_file import TranslationResult, write_translation
from rolecast.translation.settings import DEFAULT_BEAM, TranslationSettings, get_default_model
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log


def translate(
    source: PathLike,
    *,
    source_lang: str,
    target_lang: str,
    output: PathLike,
    model: PathLike | None = None,
    prompt: str | None = None,
    beam: int = DEFAULT_BEAM,
    device: Device = "auto",
    from_: str | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    skip_language_check: bool = False,
    workers: int | None = None,
) -> TranslationResult:
    """Machine-translate a corpus or a text, and write a line per sentence.

    A repeated call resumes from the translation memory. A file that a user wrote or edited is never overwritten.

    Args:
        source: The corpus or text to translate.
        source_lang: The language code of ``source``.
        target_lang: The language code of the translation, with a script subtag if the model needs one.
        output: The file to write, or ``-`` for standard output.
        model: A Hugging Face hub name or a model directory. The default is the OPUS-MT model for the language pair.
        prompt: Text to put before each sentence, such as a T5 task prefix.
        beam: The beam size.
        device: The device that runs the model.
        from_: The format of ``source``, or None to detect it.
        encoding: The text encoding of ``source``.
        skip_damaged: Whether to skip malformed sentences instead of raising an error.
        skip_language_check: Whether to accept text that appears to be in another language.
        workers: The number of threads, or None for the default.

    Returns:
        The sentence count, and the numbers of the lines that need review.
    """
    check_choice("--device", device, Device)
    if beam < 1:
        raise RolecastError(f"--beam is {beam}, but it must be at least 1.")
    model_name = str(model or get_default_model(check_language(source_lang), check_language(target_lang)))
    settings = TranslationSettings(model_name, source_lang, target_lang, prompt, beam)
    corpus = read_corpus(source, from_, encoding=encoding, skip_damaged=skip_damaged)
    result = write_translation(corpus, output, settings, workers, device, skip_language_check=skip_language_check)
    log.info(f"{output} has {result.sentence_count:,} lines.")
    return result
