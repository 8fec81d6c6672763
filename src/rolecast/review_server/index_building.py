"""Building the review index from a run's shards."""

import io
import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from rolecast.annotations.audit import hash_sentence
from rolecast.annotations.groups import (
    format_pattern,
    format_slot,
    get_entry_lemma,
    get_syntactic_function,
    hash_pair_text,
)
from rolecast.annotations.reviewed_run import detect_label_scheme
from rolecast.annotations.rules.features import get_lemma
from rolecast.corpus.query import split_search_words
from rolecast.errors import InputError
from rolecast.execution.shards import read_shard, reduce_gc_frequency
from rolecast.model import DropReason, Pair, Provenance, Sentence
from rolecast.rendering import describe_sentence_link
from rolecast.review_server.label_table import (
    NAME_COLUMNS,
    NUMBER_COLUMNS,
    PREDICATE_INDEX,
    LabelTable,
)
from rolecast.review_server.uncertainty import estimate_missing_count, estimate_uncertainty
from rolecast.runs.directory import RunDirectory
from rolecast.utils.files import stage_output
from rolecast.utils.progress import log, show_progress, track_progress
from rolecast.utils.workers import open_process_pool, split_into_batches

NOT_ONE_TO_ONE = "merged or unmatched sentence"
DROP_BITS = {str(reason): 1 << bit for bit, reason in enumerate((NOT_ONE_TO_ONE, *DropReason))}
"""The drop filter also finds the pairs that sentence alignment merged or left unmatched."""
_NO_PROVENANCE = Provenance("", 1.0)
_BLOCK_SIZE = 8
"""Pairs are compressed in blocks of this size. Reading one from its shard would decompress thousands."""
_SIDE_SEPARATOR = "\ue000"
"""A private-use token, which keeps a phrase search from matching across the two languages."""
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE metadata (cache_key, scheme, vocabularies);
CREATE TABLE arrays (name TEXT PRIMARY KEY, content);
CREATE TABLE blocks (first_index INTEGER PRIMARY KEY, content);
CREATE TABLE pairs (pair_index INTEGER PRIMARY KEY, sentence_id, source_hash);
CREATE VIRTUAL TABLE search USING fts5(text, content = '', columnsize = 0, tokenize = ascii);
"""
_BUILD_INDEXES = """
INSERT INTO search (search) VALUES ('optimize');
CREATE INDEX by_sentence_id ON pairs (sentence_id);
CREATE INDEX by_source_hash ON pairs (source_hash);
"""


class _ShardEntries(NamedTuple):
    blocks: list[bytes]
    pair_rows: list[tuple[str, int, str]]
    """Each pair's sentence id, source hash and search text."""
    columns: dict[str, np.ndarray]
    """The columns of the labels and of the pairs. Ids and pair indices are local to the shard."""
    vocabularies: dict[str, list[str]]


def build_index(run: RunDirectory, path: Path, cache_key: str, workers: int | None) -> None:
    """Write the index of ``run`` to ``path`` under ``cache_key``, with ``workers`` processes."""
    log.info("Building the run's search index. Later reviews reuse it.")
    try:
        with stage_output(path) as temporary_path, closing(sqlite3.connect(temporary_path)) as database:
            database.executescript(_SCHEMA)
            with open_process_pool(workers) as pool, show_progress("Indexing", len(run.shard_paths)) as advance:
                table = _merge_shards(database, track_progress(pool.map(_index_shard, run.shard_paths), advance))
            for name, array in _derive_arrays(table).items():
                np.save(stream := io.BytesIO(), array)
                database.execute("INSERT INTO arrays VALUES (?, ?)", (name, stream.getvalue()))
            metadata = map(msgspec.json.encode, (detect_label_scheme(run), table.vocabularies))
            database.execute("INSERT INTO metadata VALUES (?, ?, ?)", (cache_key, *metadata))
            database.executescript(_BUILD_INDEXES)
    except sqlite3.Error as error:
        cause = f"the search index cannot be written ({error})"
        raise InputError(path, None, cause, "Check the free disk space and the directory's permissions.") from error


def _merge_shards(database: sqlite3.Connection, shards: Iterator[_ShardEntries]) -> LabelTable:
    ids: dict[str, dict[str, int]] = {name: {} for name in NAME_COLUMNS}
    parts, start = defaultdict[str, list[np.ndarray]](list), 0
    for blocks, pair_rows, columns, vocabularies in shards:
        block_rows = ((start + index * _BLOCK_SIZE, block) for index, block in enumerate(blocks))
        database.executemany("INSERT INTO blocks VALUES (?, ?)", block_rows)
        numbered_rows = list(enumerate(pair_rows, start))
        database.executemany("INSERT INTO pairs VALUES (?, ?, ?)", ((index, *row[:2]) for index, row in numbered_rows))
        database.executemany(
            "INSERT INTO search (rowid, text) VALUES (?, ?)", ((index, row[2]) for index, row in numbered_rows)
        )
        for name, values in vocabularies.items():
            global_ids = np.array([ids[name].setdefault(value, len(ids[name])) for value in values], np.int32)
            columns[name] = global_ids[columns[name]]
        columns["pair_index"] += start
        for name, array in columns.items():
            parts[name].append(array)
        start += len(pair_rows)
    merged = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    for name in (*NAME_COLUMNS, *NUMBER_COLUMNS):
        if merged[name].max(initial=0) <= np.iinfo(np.int16).max:
            merged[name] = merged[name].astype(np.int16)
    return LabelTable(merged, {name: list(values) for name, values in ids.items()})


def _derive_arrays(table: LabelTable) -> dict[str, np.ndarray]:
    """Return the columns of ``table``, with the orders and counts that would be too slow to compute per request."""

    def sort_indices(keys: np.ndarray) -> np.ndarray:
        return np.argsort(keys, kind="stable").astype(np.int32)

    def find_starts(ids: np.ndarray, id_count: int) -> np.ndarray:
        return np.concatenate([[0], np.bincount(ids, minlength=id_count).cumsum()])

    arrays, uncertainty = dict(table.columns), estimate_uncertainty(table)
    missing_counts, audit_keys = arrays.pop("missing_count"), arrays.pop("audit_key")
    expected_errors = missing_counts + np.bincount(table["pair_index"], uncertainty, len(missing_counts))
    audit_order = sort_indices(audit_keys)
    for name, mask in (("lemma", table.is_predicate), ("sense", table.is_predicate), ("role", ...), ("method", ...)):
        arrays[f"{name}_counts"] = np.bincount(table[name][mask], minlength=len(table.vocabularies[name]))
    return arrays | {
        "uncertainty": uncertainty,
        "expected_errors": expected_errors.astype(np.float32),
        "label_order": sort_indices(-uncertainty),
        "pair_order": sort_indices(-expected_errors.round(3)),
        "audit_order": audit_order[audit_keys[audit_order] >= 0],
        "lemma_errors": np.bincount(table["lemma"], uncertainty, len(table.vocabularies["lemma"])),
        "lemma_order": sort_indices(table["lemma"]),
        "lemma_starts": find_starts(table["lemma"], len(table.vocabularies["lemma"])),
        "pair_starts": find_starts(table["pair_index"], len(missing_counts)),
    }


def _index_shard(path: Path) -> _ShardEntries:
    lines, decoder = read_shard(path, msgspec.Raw), msgspec.json.Decoder(Pair)
    blocks = [zlib.compress(b"\n".join(batch), 1) for batch in split_into_batches(lines, _BLOCK_SIZE)]
    with reduce_gc_frequency():
        pairs = list(map(decoder.decode, lines))
        label_rows = [row for index, pair in enumerate(pairs) for row in _iter_label_rows(pair.target, index)]
    names = (*NAME_COLUMNS, *NUMBER_COLUMNS, "confidence")
    values = dict(zip(names, zip(*label_rows, strict=True) if label_rows else [()] * len(names), strict=True))
    vocabularies = {name: list(Counter(values[name])) for name in NAME_COLUMNS}
    columns = {name: np.array(values[name], np.int32) for name in NUMBER_COLUMNS}
    for name, vocabulary in vocabularies.items():
        ids = {value: id for id, value in enumerate(vocabulary)}
        columns[name] = np.fromiter(map(ids.__getitem__, values[name]), np.int32)
    audit_keys = [hash_sentence(pair.target.id, pair.target.text) if pair.target.propositions else -1 for pair in pairs]
    columns |= {
        "confidence": np.array(values["confidence"], np.float32),
        "audit_key": np.array(audit_keys, np.int64),
        "text_hash": np.fromiter(map(hash_pair_text, pairs), np.int64),
        "missing_count": np.fromiter(map(estimate_missing_count, pairs), np.float32),
        "drop_bits": np.fromiter(map(_compute_drop_bits, pairs), np.int32),
    }
    pair_rows = [(pair.target.id, hash_sentence("", pair.source.text), _build_search_text(pair)) for pair in pairs]
    return _ShardEntries(blocks, pair_rows, columns, vocabularies)


def _compute_drop_bits(pair: Pair) -> int:
    link_bit = DROP_BITS[NOT_ONE_TO_ONE] if describe_sentence_link(pair) else 0
    return link_bit + sum({DROP_BITS[drop.reason] for drop in pair.drops})


def _build_search_text(pair: Pair) -> str:
    return " ".join([*split_search_words(pair.source.text), _SIDE_SEPARATOR, *split_search_words(pair.target.text)])


def _iter_label_rows(sentence: Sentence, pair_index: int) -> Iterator[tuple[object, ...]]:
    """Yield the values of ``NAME_COLUMNS`` and ``NUMBER_COLUMNS``, and the confidence, for each label."""
    for index, proposition in enumerate(sentence.propositions):
        anchor, arguments = proposition.anchor, proposition.arguments
        functions = [get_syntactic_function(sentence, proposition, argument) for argument in arguments]
        slots = list(map(format_slot, arguments, functions))
        lemma, offset = ("", 0) if anchor is None else (get_lemma(sentence, anchor), sentence.starts[anchor])
        names = get_entry_lemma(sentence, proposition), lemma, proposition.sense or "", format_pattern(slots)
        if anchor is not None:
            provenance = proposition.provenance or _NO_PROVENANCE
            numbers = pair_index, index, PREDICATE_INDEX, offset, False, provenance.source is not None
            yield *names, "", "", provenance.method, *numbers, provenance.confidence
        for argument_index, (argument, function, slot) in enumerate(zip(arguments, functions, slots, strict=True)):
            provenance = argument.provenance or _NO_PROVENANCE
            numbers = pair_index, index, argument_index, offset, slot is not None, provenance.source is not None
            yield *names, argument.role, function, provenance.method, *numbers, provenance.confidence
