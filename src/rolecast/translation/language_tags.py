"""Selection of a translation model's tag for a language code. A sibling language is never substituted.

ar      arb_Arab      the macrolanguage's standard variety, not arz_Arab
zh-TW   zho_Hant      the region's script, not zh_CN
sr      an error      not hr_HR, although both belong to Serbo-Croatian
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from iso639 import is_language

from rolecast.errors import RolecastError
from rolecast.syntax.languages import CANONICAL_CODES, get_canonical_language, get_macrolanguage
from rolecast.utils.progress import log

LANGUAGE_TAG = re.compile(
    r">>([a-z]{2,3}(?:_\w+)?)<<|<2([a-z]{2,3}(?:_\w+)?)>|__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})"
)
_NONSTANDARD_CODES = {"pob": "pt_br"}
"""OPUS's own codes."""
_LIKELY_SCRIPTS = {
    **dict.fromkeys(("ar", "fa"), "arab"),
    **dict.fromkeys(("zh", "zh_cn", "zh_sg"), "hans"),
    **dict.fromkeys(("zh_hk", "zh_mo", "zh_tw"), "hant"),
}


class _Variety(NamedTuple):
    language: str
    script: str
    """The script that the code states or implies, or empty if it is unknown."""
    subtags: frozenset[str]


def find_language_tag(tags: Sequence[str], requested_code: str, model: str) -> str:
    """Return the one of ``tags`` that matches ``requested_code`` most specifically.

    Raises ``RolecastError``, which names ``model``, if none matches or if several match equally.
    """
    requested = _parse_code(requested_code)
    varieties = {tag: _parse_code("".join(match.groups(""))) for tag in tags if (match := LANGUAGE_TAG.fullmatch(tag))}
    same_language = {tag: variety for tag, variety in varieties.items() if variety.language == requested.language} or {
        tag: variety for tag, variety in varieties.items() if _is_variety_of(variety.language, requested.language)
    }
    ranks = {
        tag: _rank_variety(variety, requested)
        for tag, variety in same_language.items()
        if not (variety.script and requested.script) or variety.script == requested.script
    }
    if not ranks:
        raise RolecastError(f"{model} has no code for the language {requested_code!r}. Choose another model.")
    best_tags = [tag for tag, rank in ranks.items() if rank == max(ranks.values())]
    if len(best_tags) > 1:
        raise RolecastError(
            f"{model} has several codes for {requested_code!r}. Pass one of these as the language: "
            f"{', '.join(tag.removeprefix('<2').strip('<>_') for tag in best_tags)}."
        )
    if requested.script and not varieties[best_tags[0]].script:
        log.warning("%s has no tag for the script of %r. Check the script of its output.", model, requested_code)
    return best_tags[0]


def is_same_language(model_code: str, requested_code: str) -> bool:
    """Return whether a model for the language ``model_code`` is a model for ``requested_code``."""
    declared, requested = _parse_code(model_code).language, _parse_code(requested_code).language
    return declared == requested or _is_variety_of(declared, requested)


def _parse_code(code: str) -> _Variety:
    code = code.lower().replace("-", "_")
    language, *subtags = _NONSTANDARD_CODES.get(code, code).split("_")
    if is_language(language, ("pt1", "pt2b", "pt3")):
        language = get_canonical_language(language)
    scripts = [subtag for subtag in subtags if len(subtag) == 4 and subtag.isalpha()]
    scripts += [_LIKELY_SCRIPTS.get(key, "") for key in (*(f"{language}_{subtag}" for subtag in subtags), language)]
    return _Variety(language, next(filter(None, scripts), ""), frozenset(subtags))


def _is_variety_of(language: str, macrolanguage: str) -> bool:
    """Return whether ``language`` can stand for a ``macrolanguage`` that has no standard variety, such as Quechua."""
    has_standard = macrolanguage in CANONICAL_CODES.values()
    return not has_standard and len(language) == 3 and get_macrolanguage(language) == macrolanguage


def _rank_variety(variety: _Variety, requested: _Variety) -> tuple[int, bool]:
    """Prefer a tag that states the requested script and region, and then one that states nothing else."""
    requested_subtags = requested.subtags | {requested.script}
    return len(variety.subtags & requested_subtags), variety.subtags <= requested_subtags
