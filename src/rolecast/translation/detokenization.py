"""Detokenization and segmentation, so that a corpus sentence resembles a translation model's training data.

`` We ca n't stay , '' she said ( twice ) .
"We can't stay," she said (twice).
"""

import re
import unicodedata

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPED_BRACKET = re.compile("|".join(_BRACKETS))
_ENGLISH_CLITIC = re.compile(r"(?i)(?<=[\w.)]) (?=(?:n['’]t|['’](?:s|re|ve|ll|d|m|t))\b)|(?<=s) (?=['’] \w)")
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,.;:!?%]+(?![\w,.;:!?%])|[)\]}”])")
_SPACE_AFTER_PUNCTUATION = re.compile(r"(?<=[(\[{¿¡]) |(?<=[$£€]) (?=\d)")
_SPLIT_COMPOUND = re.compile(r"(?<=[\w)]) (?=-[^\W\d]{2})")
# After a bracket, a year or a long lowercase word, a full stop rarely marks an abbreviation.
_SENTENCE_END = re.compile(r"((?<!\S)[^\W\d_]{4,}|\d{4}|\))[.!?]+[\"”)]* (?=[\"“(]?(\w))|[。！？](?=\w)")
# In descending order of priority.
_SPLIT_PATTERNS = tuple(map(re.compile, (r"[.!?;:][\"”)]* |[；：]| [-–—]+ ", r"[,)] |[，、]| (?=\()", r" ")))


def detokenize_text(text: str, language: str) -> str:
    """Return ``text`` with conventional spacing, quotes and brackets. Clitics are rejoined if ``language`` is "en"."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    text = _ESCAPED_BRACKET.sub(lambda match: _BRACKETS[match[0]], text)
    if language == "en":
        text = _ENGLISH_CLITIC.sub("", text)
    text = _SPACE_AFTER_PUNCTUATION.sub("", _SPACE_BEFORE_PUNCTUATION.sub("", _SPLIT_COMPOUND.sub("", text)))
    if text.count('"') % 2 == 0:
        text = re.sub(r'" ?([^"]*?) ?"', r'"\1"', text)
    text = re.sub(r"`` ?| ?''(?!\w)|''", '"', text)
    return re.sub(r"(?<!\S)` ?", "'", text)


def split_sentences(text: str) -> list[str]:
    """Return the sentences of ``text``. Models trained on single sentences tend to translate only one of several."""
    ends = [
        match.end()
        for match in _SENTENCE_END.finditer(text)
        if not match[1] or (match[1] == match[1].lower() and match[2].isupper())
    ]
    return [text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def bisect_text(text: str) -> list[str]:
    """Return ``text`` in two segments.

    It is split at the strongest punctuation in its middle 60%, or else at a space there, or else at its midpoint.
    """
    midpoint = split_offset = len(text) // 2
    for pattern in _SPLIT_PATTERNS:
        offsets = [match.end() for match in pattern.finditer(text) if abs(match.end() - midpoint) <= 0.3 * len(text)]
        if offsets:
            split_offset = min(offsets, key=lambda offset: abs(offset - midpoint))
            break
    return [text[:split_offset].strip(), text[split_offset:].strip()]
