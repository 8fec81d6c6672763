"""The spaCy implementation of ``ParserBackend``. spaCy is imported when a tokenizer or parser is loaded."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rolecast.errors import RolecastError
from rolecast.model.segmentation import segment_words
from rolecast.syntax.chunks import find_tokens_by_chunk, find_tokens_by_window
from rolecast.syntax.parser import Parser, TokenOffsetFinder
from rolecast.syntax.pipelines import TOKENS_ONLY, PipelineInfo

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_ICU_LANGUAGES = frozenset(("ja", "ko", "th", "vi", "zh"))
"""spaCy's blank tokenizer for these needs another package, or splits words into characters."""
_TOKENIZER_PACKAGES = {"ja": "sudachipy sudachidict_core", "ko": "natto-py", "th": "pythainlp", "vi": "pyvi"}
_SPACY_LANGUAGE_CODES = {"no": "nb"}


class SpacyBackend:
    """Loads the spaCy pipeline that ``info`` describes. For ``none``, that is the blank pipeline of ``language``."""

    def __init__(self, language: str, info: PipelineInfo) -> None:
        self.name, self.pipeline = info.name, info.source
        self._language, self._components = language, info.components

    def load_tokenizer(self) -> TokenOffsetFinder:
        """See :meth:`ParserBackend.load_tokenizer`."""
        if self.name == TOKENS_ONLY and self._language in _ICU_LANGUAGES:
            return segment_words
        return self._wrap_tokenizer(self._load_pipeline(exclude=(*self._components, "vocab")))

    def load_parser(self) -> Parser | None:
        """See :meth:`ParserBackend.load_parser`."""
        if self.name == TOKENS_ONLY:
            return None
        from rolecast.syntax.spacy_parser import SpacyParser

        nlp = self._load_pipeline(exclude=("ner", "senter", "rolecast"))
        return SpacyParser(nlp, self._wrap_tokenizer(nlp))

    def _wrap_tokenizer(self, nlp: "Language") -> TokenOffsetFinder:
        from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]

        find_token_offsets = partial(_find_token_offsets, nlp.tokenizer)
        splits_at_spaces = isinstance(nlp.tokenizer, Tokenizer)
        return partial(find_tokens_by_chunk if splits_at_spaces else find_tokens_by_window, find_token_offsets)

    def _load_pipeline(self, exclude: tuple[str, ...]) -> "Language":
        import spacy

        try:
            if self.name != TOKENS_ONLY:
                return spacy.load(self.pipeline, exclude=exclude)
            code = _SPACY_LANGUAGE_CODES.get(self._language, self._language)
            return spacy.blank(code if find_spec(f"spacy.lang.{code}") else "xx")
        except ImportError as error:
            packages = _TOKENIZER_PACKAGES.get(self._language)
            remedy = f"Run `pip install {packages}`, or pass {TOKENS_ONLY!r} as the pipeline. " if packages else ""
            raise RolecastError(
                f"spaCy requires a missing package for language {self._language!r}. {remedy}spaCy reports: {error}"
            ) from None


def _find_token_offsets(tokenizer: Callable[[str], "Doc"], text: str) -> list[tuple[int, int]]:
    return [(start, start + length) for start, length in tokenizer(text).to_array(["IDX", "LENGTH"]).tolist()]
