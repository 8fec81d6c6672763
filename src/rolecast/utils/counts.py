"""Named count tables that are computed per shard and then merged."""

from collections import Counter, defaultdict
from collections.abc import Iterable

CountKey = tuple[str, ...]
"""The counted values. In a row, the table's name precedes them."""
CountRow = tuple[CountKey, int]
CountTables = defaultdict[str, Counter[CountKey]]


def to_count_rows(**tables: Counter[CountKey]) -> list[CountRow]:
    """Return ``tables`` as serializable rows, with each key prefixed by its table's name."""
    return [((name, *key), count) for name, table in tables.items() for key, count in table.items()]


def merge_counts(shards: Iterable[Iterable[CountRow]]) -> CountTables:
    """Return the tables that result from summing the rows of all ``shards``."""
    totals: Counter[CountKey] = Counter()
    for shard in shards:
        for key, count in shard:
            totals[key] += count
    tables: CountTables = defaultdict(Counter)
    for key, count in totals.items():
        tables[key[0]][key[1:]] = count
    return tables


def group_by_prefix(table: Counter[CountKey]) -> dict[CountKey, dict[str, int]]:
    """Return ``table`` as ``{key[:-1]: {key[-1]: count}}``, with each group in descending order of count."""
    groups: dict[CountKey, dict[str, int]] = {}
    for key, count in sorted(table.items(), key=lambda row: (-row[1], row[0])):
        groups.setdefault(key[:-1], {})[key[-1]] = count
    return groups
