"""Rejection of a corpus whose text is not in its declared language."""

from collections.abc import Iterable
from itertools import islice

from rolecast.errors import InputError
from rolecast.model import Sentence
from rolecast.syntax.identification import identify_wrong_language
from rolecast.syntax.languages import check_language, get_language_name
from rolecast.utils.files import PathLike

SAMPLE_SENTENCE_COUNT = 500


def find_language_error(path: PathLike, texts: Iterable[str], language: str, origin: str) -> InputError | None:
    """Return an error if ``texts``, which were read from ``path``, are clearly not in ``language``.

    ``origin`` names where ``language`` comes from, such as ``--target-lang``.
    """
    if (likely := identify_wrong_language(texts, language)) is None:
        return None
    cause = (
        f"the text appears to be in {get_language_name(likely)} ({likely}), "
        f"but {origin} is {get_language_name(check_language(language))} ({language})"
    )
    return InputError(
        path, None, cause, "Check the file and the language. If both are right, pass --skip-language-check."
    )


def require_language(path: PathLike, sentences: Iterable[Sentence], language: str, origin: str) -> None:
    """Raise the error that :func:`find_language_error` finds in the first non-empty ``sentences``, if there is one."""
    texts = islice((sentence.text for sentence in sentences if sentence.words), SAMPLE_SENTENCE_COUNT)
    if error := find_language_error(path, texts, language, origin):
        raise error
