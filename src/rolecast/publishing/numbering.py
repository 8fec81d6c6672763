"""``rolesets.tsv``: the native roleset of each lemma and source roleset. Rows are only added, so ids stay stable."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from rolecast.errors import InputError
from rolecast.model import to_lookup_form
from rolecast.utils.files import read_lines, write_text
from rolecast.utils.spreadsheets import BYTE_ORDER_MARK, escape_formula, unescape_formula

NUMBERS_FILE = "rolesets.tsv"
UNLISTED_SUFFIX = "XX"
"""PropBank's number for a sense that the frame file does not list."""
_COLUMNS = ["lemma", "number", "source_roleset"]


def format_roleset_id(lemma: str, number: int | None) -> str:
    """Return ``se_souvenir.01`` for the ``lemma`` *se souvenir* and the ``number`` 1, or ``.XX`` for None."""
    return f"{'_'.join(lemma.split())}.{UNLISTED_SUFFIX if number is None else f'{number:02}'}"


class RolesetNumbers:
    """The numbers in those of the files ``paths`` that exist. For each lemma, the first file that has it applies."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._rows: dict[str, dict[str, tuple[str, int]]] = {}
        for path in filter(Path.is_file, paths):
            self._rows = _read_rows(path) | self._rows

    def get_number(self, lemma: str, sense: str) -> int | None:
        """Return the native number of the source roleset ``sense`` of ``lemma``, or None if it has none."""
        row = self._rows.get(_get_lemma_key(lemma), {}).get(sense)
        return row and row[1]

    def assign_number(self, lemma: str, sense: str, number: int | None) -> int:
        """Give ``sense`` of ``lemma`` the ``number``, or one that was never used if that is None, and return it."""
        rows = self._rows.setdefault(_get_lemma_key(lemma), {})
        if number is None:
            number = max((used_number for _, used_number in rows.values()), default=0) + 1
        rows[sense] = lemma, number
        return number

    def save(self, path: Path) -> None:
        """Write all rows to ``path`` atomically."""
        rows = sorted((*row, sense) for lemma_rows in self._rows.values() for sense, row in lemma_rows.items())
        with write_text(path) as stream:
            stream.write(BYTE_ORDER_MARK)
            writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
            writer.writerows(map(escape_formula, row) for row in (_COLUMNS, *rows))


def _get_lemma_key(lemma: str) -> str:
    """A rerun may change which spelling is the most frequent."""
    return to_lookup_form("_".join(lemma.split()))


def _read_rows(path: Path) -> dict[str, dict[str, tuple[str, int]]]:
    rows: dict[str, dict[str, tuple[str, int]]] = {}
    reader = csv.reader((f"{line}\n" for line in read_lines(path)), delimiter="\t")
    for cells in reader:
        if cells == _COLUMNS or not any(cells):
            continue
        if len(cells) != len(_COLUMNS) or not re.fullmatch("[0-9]{1,6}", cells[1].strip()):
            cause = "expected a lemma, a number and a source roleset, separated by tabs"
            raise InputError(path, reader.line_num, cause, "Correct the row.")
        lemma, number, sense = map(unescape_formula, cells)
        rows.setdefault(_get_lemma_key(lemma), {})[sense.strip()] = lemma, int(number)
    return rows
