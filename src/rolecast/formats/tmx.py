"""TMX translation memories, in which each translation unit has a segment per language."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from rolecast.errors import InputError
from rolecast.formats.language_tags import get_language_code, normalize_language_tag
from rolecast.formats.streams import Source
from rolecast.formats.tmx_recovery import recover_elements
from rolecast.formats.xml import Element, get_local_name, iter_elements

_ElementReader = Callable[[Source, str], Iterator[Element]]

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_LINE_BREAK = re.compile(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*")
_CODE_ELEMENTS = ("bpt", "ept", "it", "ph", "ut")
"""Their content is the original document's markup."""
_BREAK_TYPE = re.compile(r"(x-)?(lb|pb|cb|br|tab|nbsp|.*(break|return|space).*)", re.IGNORECASE)
_BREAK_CODE = re.compile(
    r"</?(\w+:)?(br|cr|tab|line-?break|p|div|li|t[dhr]|h[1-6r])\b|\\(line|par|tab|page|cell|[nt])\b|&nbsp;",
    re.IGNORECASE,
)
_INLINE_TYPE = re.compile(r"(x-)?(index|bold|italic|ulined|font|color|.*(bookmark|hyphen).*)", re.IGNORECASE)
_INLINE_CODE = re.compile(
    r"</?([abiu]|em|strong|span|font|su[bp]|cf|wbr)\b|bookmark|hyphen|&shy;|\\([biu]l?0?\b|c?fs?\d|-)", re.IGNORECASE
)
_BOUNDARY = "\0"  # XML cannot contain it.
_REDUNDANT_BOUNDARY = re.compile(r"(?<![^\s\0(\[])\0++|\0++(?![^\s.,;:!?)\]])")


def unwrap_lines(text: str) -> str:
    """Return ``text`` stripped, with one space for each line break and the whitespace around it."""
    return (_LINE_BREAK.sub(" ", text) if "\n" in text or "\r" in text else text).strip(" \t")


def _extract_text(segment: Element) -> str:
    """Return the text of ``segment`` without its native codes. ``_BOUNDARY`` replaces a code that separates words."""
    fragments = [segment.text or ""]
    for child in segment:
        if get_local_name(child) not in _CODE_ELEMENTS and (child.text or len(child)):
            fragments.append(_extract_text(child))
        elif _separates_words(child):
            fragments.append(_BOUNDARY)
        fragments.append(child.tail or "")
    return "".join(fragments)


def _separates_words(element: Element) -> bool:
    """A placeholder stands for a break, a variable or an image, unless it is known to be inline formatting."""
    code, code_type = element.text or "", element.get("type", "")
    if code.isspace() or _BREAK_CODE.search(code) or _BREAK_TYPE.fullmatch(code_type):
        return True
    is_placeholder = get_local_name(element) not in ("bpt", "ept", "it", "ut", "hi")
    return is_placeholder and not _INLINE_CODE.search(code) and not _INLINE_TYPE.fullmatch(code_type)


def _read_segment(segment: Element) -> str:
    return unwrap_lines(_REDUNDANT_BOUNDARY.sub("", _extract_text(segment)).replace(_BOUNDARY, " "))


def _read_unit(unit: Element) -> dict[str, str]:
    """Return the texts of a translation unit by language tag."""
    return {
        normalize_language_tag(variant.get(_XML_LANG) or variant.get("lang", "")): _read_segment(segment)
        for variant in unit.iterfind("{*}tuv")
        for segment in variant.iterfind("{*}seg")
    }


def _list_tags(units: Iterable[Element]) -> list[str]:
    return list(dict.fromkeys(tag for unit in units for tag in _read_unit(unit)))


def _scan_file(source: Source) -> tuple[list[str], _ElementReader]:
    """Return the language tags of ``source``, and the function that can read all its elements."""
    try:
        return _list_tags(iter_elements(source, "tu")), iter_elements
    except InputError as error:
        if error.line is None or (source.skipped_errors is None and "--encoding" in error.remedy):
            raise
        if source.skipped_errors is None:
            raise source.build_error(error.line, error.cause) from None
        if not (tags := _list_tags(recover_elements(replace(source, skipped_errors=[]), "tu"))):
            raise
        return tags, recover_elements


def read_tmx(
    source: Source, source_language: str | None, target_language: str | None
) -> Iterator[tuple[int, str, str]]:
    """Yield the line number and the texts in ``source_language`` and ``target_language`` of each unit of ``source``.

    A missing text is empty. A language may be None if the file has exactly two.
    """
    available_tags, read_elements = _scan_file(source)
    if not available_tags:
        return
    remedy = f"Choose --source-lang and --target-lang from {', '.join(available_tags)}."

    def match_tags(language: str | None, opposite_language: str | None) -> list[str]:
        """Return the file's tags for ``language``, with an exact match first."""
        if language is None:
            if len(available_tags) != 2:
                raise source.build_error(None, f"the translation memory has {len(available_tags)} languages", remedy)
            opposite_tags = [] if opposite_language is None else match_tags(opposite_language, None)[:1]
            return [tag for tag in available_tags if tag not in opposite_tags][:1]
        requested_tag, opposite_tag = normalize_language_tag(language), normalize_language_tag(opposite_language or "")
        code = get_language_code(requested_tag) or requested_tag
        matching_tags = [
            tag
            for tag in available_tags
            if tag == requested_tag or (tag != opposite_tag and get_language_code(tag) == code)
        ]
        if not matching_tags:
            raise source.build_error(None, f"the translation memory has no text in {language}", remedy)
        return sorted(matching_tags, key=requested_tag.__ne__)

    if source_language is None and target_language is None:
        headers = read_elements(replace(source, skipped_errors=[]), "header")
        declared_tags = (header.get("srclang", "") for header in headers)
        declared_tag = normalize_language_tag(next(declared_tags, ""))
        source_language = declared_tag if declared_tag in available_tags else available_tags[0]
    tags_by_side = match_tags(source_language, target_language), match_tags(target_language, source_language)
    for unit in read_elements(source, "tu"):
        texts = _read_unit(unit)
        source_text, target_text = (next((texts[tag] for tag in tags if tag in texts), "") for tags in tags_by_side)
        yield unit.sourceline or 1, source_text, target_text
