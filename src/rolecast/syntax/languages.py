"""Validation and normalization of language codes. ``iso639`` loads its tables on import, so it is imported on use."""

import re
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING

from rolecast.errors import RolecastError

if TYPE_CHECKING:
    from iso639 import Lang

_CODE_PATTERN = re.compile(r"([a-z]{2,3})([-_][a-z0-9]{2,8})*")
_PRIVATE_USE_PATTERN = re.compile(r"q[a-t][a-z]")
_MAX_SUGGESTIONS = 5
_ALIASES = (
    "als=sq arb=ar azj=az cmn=zh ekk=et fil=tl gaz=om khk=mn kmr=ku lvs=lv nb=no npi=ne ory=or pes=fa plt=mg "
    "swh=sw uzn=uz ydd=yi zlm=ms zsm=ms"
)
CANONICAL_CODES: dict[str, str] = dict(entry.split("=") for entry in _ALIASES.split())
"""The standard written variety of a macrolanguage, and other second codes of one language."""


@cache
def check_language(code: str) -> str:
    """Return the shortest ISO 639 code for ``code``: ``pt`` for any of ``pt``, ``por`` and ``pt-BR``.

    Raises ``RolecastError``, with suggestions, for an unknown code.
    """
    from iso639 import Lang, is_language

    if match := _CODE_PATTERN.fullmatch(code.lower()):
        if _PRIVATE_USE_PATTERN.fullmatch(match[1]):
            return match[1]
        if is_language(match[1], ("pt1", "pt2b", "pt2t", "pt3")):
            return _get_shortest_code(Lang(match[1]))
    suggestions = ", ".join(
        f"{_get_shortest_code(language)} ({language.name})" for language in _suggest_languages(code.lower())
    )
    raise RolecastError(
        f"{code!r} is not a language code. {f'The nearest are: {suggestions}. ' if suggestions else ''}"
        "Pass an ISO 639 code such as fr, or qaa for a language that has none."
    )


def get_canonical_language(code: str) -> str:
    """Return one code for all that name the same written language as ``code``: ``ar`` for ``ara`` and ``arb``."""
    language = check_language(code)
    return CANONICAL_CODES.get(language, language)


def get_macrolanguage(code: str) -> str | None:
    """Return the shortest code of the macrolanguage that the language ``code`` belongs to, if there is one."""
    from iso639 import Lang, is_language

    macrolanguage = Lang(code).macro() if is_language(code, ("pt1", "pt3")) else None
    return _get_shortest_code(macrolanguage) if macrolanguage else None


def get_language_name(code: str) -> str:
    """Return the English name of the language ``code``, or ``code`` itself if it has none."""
    from iso639 import Lang, is_language

    return Lang(code).name.partition(" (")[0] if is_language(code) else code


def _get_shortest_code(language: "Lang") -> str:
    return language.pt1 or language.pt3 or language.pt2t or language.pt5


def _suggest_languages(code: str) -> "list[Lang]":
    from iso639 import iter_langs

    languages = [language for language in iter_langs() if language.pt3]
    major_languages = [language for language in languages if language.pt1]
    by_alias = {
        alias.lower(): language
        for language in major_languages
        for alias in (language.pt1, language.pt2b, language.pt3, language.name)
    }
    exact_matches = [language for language in languages if language.name.lower() == code]
    prefix_matches = [language for language in major_languages if code and language.name.lower().startswith(code)]
    fuzzy_matches = [by_alias[alias] for alias in get_close_matches(code, by_alias, n=6, cutoff=0.5)]
    by_name = {language.name: language for language in exact_matches + prefix_matches + fuzzy_matches}
    return list(by_name.values())[:_MAX_SUGGESTIONS]
