"""Memoized matching for spaCy's attribute ruler, which otherwise tests every rule on every token.

Nearly all rules match a single token by its form, tags and relation, so their matches are cached by those values.
"""

from typing import Any

from spacy.language import Language
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler
from spacy.tokens import Doc

_KEY_ATTRIBUTES: list[int | str] = ["ORTH", "TAG", "POS", "DEP"]
_CACHEABLE_ATTRIBUTES = frozenset((*_KEY_ATTRIBUTES, "TEXT", "LOWER", "IS_SPACE"))
"""The pattern attributes whose values follow from ``_KEY_ATTRIBUTES``."""
_MAX_CACHE_SIZE = 1 << 17


class _CachedRuleMatcher:
    """A replacement for ``ruler.match`` that returns the same matches."""

    def __init__(self, ruler: AttributeRuler) -> None:
        self._token_matcher, self._context_matcher = Matcher(ruler.vocab), Matcher(ruler.vocab)
        self._rule_indices: dict[int, int] = {}
        self._cache: dict[tuple[int, ...], tuple[int, ...]] = {}
        rules: list[Any] = ruler.patterns
        for index, rule in enumerate(rules):
            is_cacheable = all(
                len(pattern) == 1 and pattern[0].keys() <= _CACHEABLE_ATTRIBUTES for pattern in rule["patterns"]
            )
            match_id = ruler.vocab.strings.add(str(index))
            self._rule_indices[match_id] = index
            (self._token_matcher if is_cacheable else self._context_matcher).add(match_id, rule["patterns"])

    def __call__(self, doc: Doc) -> list[tuple[int, int, int, int]]:
        """Return the rule index, match id, start and end of each match in ``doc``, sorted."""
        if len(self._cache) > _MAX_CACHE_SIZE:
            self._cache.clear()
        matches = _find_matches(self._context_matcher, doc)
        for token, key in enumerate(map(tuple, doc.to_array(_KEY_ATTRIBUTES).tolist())):
            if (match_ids := self._cache.get(key)) is None:
                token_matches = _find_matches(self._token_matcher, doc[token : token + 1])
                match_ids = self._cache[key] = tuple(match_id for match_id, _, _ in token_matches)
            matches += [(match_id, token, token + 1) for match_id in match_ids]
        return sorted((self._rule_indices[match[0]], *match) for match in matches)


def _find_matches(matcher: Matcher, tokens: Any) -> list[tuple[int, int, int]]:
    """A matcher with no patterns warns when it is called."""
    return matcher(tokens, allow_missing=True) if len(matcher) else []


def cache_attribute_rules(nlp: Language) -> None:
    """Make the attribute rulers of the pipeline ``nlp`` cache their matches. Results are identical."""
    for _, component in nlp.pipeline:
        if isinstance(component, AttributeRuler):
            component.match = _CachedRuleMatcher(component)  # type: ignore[method-assign]
