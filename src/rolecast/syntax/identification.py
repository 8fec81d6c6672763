"""Identification of text that is not in its declared language. When in doubt, the declaration is believed."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from rolecast.model import is_punctuation
from rolecast.model.normalization import normalize_text
from rolecast.model.segmentation import iter_provisional_tokens
from rolecast.syntax.languages import get_canonical_language, get_macrolanguage

_MIN_WORD_COUNT = 16
_MAX_TEXT_LENGTH = 400
_MIN_LIKELY_PROBABILITY, _MAX_DECLARED_PROBABILITY = 0.6, 0.2
_NO_LANGUAGE = "zxx"
# The members of a macrolanguage are close relatives too.
_RELATIVE_GROUPS = (
    "af fy nl; de lb; en pcm; da no sv; fo is; ga gd; el grc; hbo he; an ca es ext gl pt; ca oc; fr oc wa; "
    "fr gcf gcr ht; it lij vec; be ru uk; bg mk; mk sh; sh sl; cs sk; as bn; hi kok mr ne sa; pa ur; "
    "az crh tk tr; ba crh kk ky tt uz; ace jv ms; bcl tl; nso st; xh zu"
)
_CLOSE_RELATIVES = [frozenset(group.split()) for group in _RELATIVE_GROUPS.split(";")]


def identify_wrong_language(texts: Iterable[str], language: str) -> str | None:
    """Return the code of the language that ``texts`` are clearly in, if it is not ``language`` or a close relative.

    Return None if the identifier lacks ``language``, or if ``texts`` are too short or too mixed to tell.
    """
    samples = list(dict.fromkeys(normalize_text(text[:_MAX_TEXT_LENGTH]) for text in texts))
    word_counts = [_count_distinct_words(text) for text in samples]
    if (total_word_count := sum(word_counts)) < _MIN_WORD_COUNT:
        return None
    identifier, language = _load_identifier(), get_canonical_language(language)
    if not any(language in (get_canonical_language(label), _get_family(label)) for label in identifier.labels):
        return None
    probabilities: dict[str, float] = dict.fromkeys(identifier.labels, 0.0)
    for text, word_count in zip(samples, word_counts, strict=True):
        for label, probability in identifier.rank(text):
            probabilities[label] += probability * word_count / total_word_count

    def sum_relatives(code: str) -> float:
        return sum(probability for label, probability in probabilities.items() if _are_close_relatives(label, code))

    likely = max(probabilities, key=probabilities.__getitem__)
    is_clear = sum_relatives(likely) >= _MIN_LIKELY_PROBABILITY and sum_relatives(language) < _MAX_DECLARED_PROBABILITY
    return get_canonical_language(likely) if is_clear and likely != _NO_LANGUAGE else None


def _count_distinct_words(text: str) -> int:
    """A repeated word is no further evidence of a language."""
    words = {text[start:end] for start, end in iter_provisional_tokens(text)}
    return sum(not is_punctuation(word) and not word.isdigit() for word in words)


@cache
def _get_family(code: str) -> str:
    language = get_canonical_language(code)
    return get_macrolanguage(language) or language


def _are_close_relatives(first: str, second: str) -> bool:
    families = {_get_family(first), _get_family(second)}
    return len(families) == 1 or any(families <= group for group in _CLOSE_RELATIVES)


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
