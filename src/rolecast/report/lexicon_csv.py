"""``lexicon.csv``: the lexicon as a spreadsheet."""

import csv
from collections.abc import Iterable
from pathlib import Path

from rolecast.inventory import Inventory
from rolecast.report.lexicon import LemmaEntry
from rolecast.utils.files import write_text
from rolecast.utils.spreadsheets import BYTE_ORDER_MARK, escape_formula

# Users' scripts select columns by these released names.
_COLUMNS = "lemma,tag,lemma count,sense,meaning,count,percent,carried by a link,role patterns,example,example 2"


def write_lexicon(path: Path, entries: Iterable[LemmaEntry], inventory: Inventory | None) -> None:
    """Write ``entries`` to ``path``, a row per lemma and sense. ``inventory`` supplies the senses' definitions."""
    with write_text(path) as file:
        file.write(BYTE_ORDER_MARK)
        writer = csv.writer(file)
        writer.writerow(_COLUMNS.split(","))
        for lemma, tag, lemma_count, senses in entries:
            for sense, count, projected_count, patterns, examples in senses:
                meaning, percent = inventory.describe(sense) if inventory else None, round(100 * count / lemma_count)
                pattern_text = "; ".join(f"{pattern or 'no roles'} ×{frequency}" for pattern, frequency in patterns)
                cells = lemma, tag, lemma_count, sense, meaning, count, percent, projected_count, pattern_text
                writer.writerow(map(escape_formula, (*cells, *[*examples, ""][:2])))
