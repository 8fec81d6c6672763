"""The units that the statistical aligner counts: whole words if they are frequent, and otherwise their prefixes.

*ratified*, *ratifies* and *ratification* are each too rare for a reliable estimate, but the stem *ratif* is not.
"""

import unicodedata
from collections import Counter, defaultdict
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.bitext import Wordlist
from rolecast.model import Record, to_lookup_form

_STEM_LENGTH = 5
_MIN_WHOLE_WORD_FREQUENCY = 200
_COGNATE_PREFIX_LENGTH = 4
_MAX_COGNATES_PER_PREFIX = 400  # A prefix shared by this many word pairs is uninformative.


class Vocabulary(Record, frozen=True):
    """The units of one language. The field names are keys in the aligner file."""

    whole_words: tuple[str, ...]
    """The words that are not stemmed."""
    units: tuple[str, ...]
    """Indexed by unit id, in descending order of frequency."""

    @classmethod
    def from_wordlist(cls, wordlist: Wordlist) -> Self:
        """Return the vocabulary of the words in ``wordlist``."""
        form_counts: Counter[str] = Counter()
        for surface_form, frequency in zip(wordlist.surface_forms, wordlist.frequencies.tolist(), strict=True):
            form_counts[to_lookup_form(surface_form)] += frequency
        whole_words = {form for form, frequency in form_counts.items() if frequency >= _MIN_WHOLE_WORD_FREQUENCY}
        unit_counts: Counter[str] = Counter()
        for form, frequency in form_counts.items():
            unit_counts[_get_unit(form, whole_words)] += frequency
        return cls(tuple(sorted(whole_words)), tuple(unit for unit, _ in unit_counts.most_common()))

    def map_words(self, wordlist: Wordlist) -> tuple[NDArray[np.int32], list[str]]:
        """Return the unit id of each word in ``wordlist``, and all units, with out-of-vocabulary ones appended."""
        whole_words, id_map = set(self.whole_words), {unit: unit_id for unit_id, unit in enumerate(self.units)}
        unit_ids = [
            id_map.setdefault(_get_unit(to_lookup_form(word), whole_words), len(id_map))
            for word in wordlist.surface_forms
        ]
        return np.array(unit_ids, np.int32), list(id_map)


def _get_unit(form: str, whole_words: set[str]) -> str:
    return form if form in whole_words else form[:_STEM_LENGTH]


def find_cognates(source_units: list[str], target_units: list[str]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the indices into ``source_units`` and ``target_units`` of the pairs with a common prefix.

    Accents are ignored. Such pairs are typically names, numerals, punctuation and loanwords.
    """
    ids_by_prefix: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, units in enumerate((source_units, target_units)):
        for unit_id, unit in enumerate(units):
            ids_by_prefix[get_cognate_key(unit)][side].append(unit_id)
    pairs = [
        (source_id, target_id)
        for source_ids, target_ids in ids_by_prefix.values()
        if len(source_ids) * len(target_ids) < _MAX_COGNATES_PER_PREFIX
        for source_id in source_ids
        for target_id in target_ids
    ]
    source, target = np.array(pairs, np.int32).reshape(-1, 2).T
    return source, target


def get_cognate_key(form: str) -> str:
    """Return the prefix of the lookup ``form``, without accents, that it shares with its cognates."""
    return _strip_accents(form)[:_COGNATE_PREFIX_LENGTH]


def _strip_accents(unit: str) -> str:
    if unit.isascii():
        return unit
    return "".join(letter for letter in unicodedata.normalize("NFD", unit) if not unicodedata.combining(letter))
