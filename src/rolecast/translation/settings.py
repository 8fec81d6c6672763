"""Machine translation options."""

from dataclasses import dataclass

DEFAULT_MODEL = "Helsinki-NLP/opus-mt-{source}-{target}"
DEFAULT_BEAM = 2

_LARGE_MODEL = "Helsinki-NLP/opus-mt-tc-big-{source}-{target}"
_MULTILINGUAL_MODEL = "facebook/m2m100_418M"
# The common pairs for which no model has the default name. opus-mt-tc-big-en-ko lacks its source vocabulary.
_UNCOVERED_TARGETS = "am be bn bs fa gu hr ja ka kk km kn ko lo mn ms my nb ne no pa pl si sl sr ta th"
_UNCOVERED_SOURCES = "bs el fa he hr lt ms nb no pt ro sl sr"
_MODELS_BY_PAIR = {
    **{("en", target): _LARGE_MODEL for target in ("lt", "lv", "pt", "tr")},
    **{("en", target): _MULTILINGUAL_MODEL for target in _UNCOVERED_TARGETS.split()},
    **{(source, "en"): _MULTILINGUAL_MODEL for source in _UNCOVERED_SOURCES.split()},
}


@dataclass(frozen=True)
class TranslationSettings:
    """Everything that determines a translation, apart from the source text.

    The field names and values are hashed into the translation memory's keys. Adding or renaming a field invalidates
    every stored translation, and makes manually corrected outputs stale.
    """

    model: str
    source_lang: str
    target_lang: str
    """Not normalized, since a model may need the script subtag, as in ``zho_Hant``."""
    prompt: str | None = None
    beam: int = DEFAULT_BEAM


def get_default_model(source_lang: str, target_lang: str) -> str:
    """Return the hub name of the model from ``source_lang`` to ``target_lang``: OPUS-MT, or else M2M-100."""
    return _MODELS_BY_PAIR.get((source_lang, target_lang), DEFAULT_MODEL).format(source=source_lang, target=target_lang)
