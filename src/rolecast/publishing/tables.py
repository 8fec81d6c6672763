"""A corpus as a table, with a row per argument and a row for each predicate that has none."""

import csv
from collections.abc import Iterable, Iterator

from rolecast.annotations.overlay import GROUP_METHOD, REVIEW_METHOD, RULE_METHOD
from rolecast.corpus.predicate_records import get_realization
from rolecast.errors import build_missing_extra_error
from rolecast.model import Argument, Proposition, Sentence, get_label_ids
from rolecast.model.lexical_entries import get_lexical_entry
from rolecast.utils.files import PathLike, is_stream, write_bytes, write_text
from rolecast.utils.spreadsheets import BYTE_ORDER_MARK, escape_formula
from rolecast.utils.workers import split_into_batches

TABLE_FORMATS = ("csv", "tsv", "parquet")
COLUMN_TYPES = {
    **{"sentence_id": str, "document": str, "sentence": str},
    **{"predicate_id": str, "lemma": str, "tag": str, "sense": str},
    **{"predicate": str, "predicate_start": int, "predicate_end": int, "predicate_spans": str},
    **{"predicate_confidence": float, "predicate_method": str, "predicate_status": str},
    **{"argument_id": str, "role": str, "argument": str, "start": int, "end": int, "spans": str},
    **{"head": str, "head_index": int, "relation": str, "preposition": str, "instantiation": str},
    **{"confidence": float, "method": str, "status": str},
}
_STATUS_BY_METHOD = {REVIEW_METHOD: "validated", RULE_METHOD: "rule", GROUP_METHOD: "group"}
_ROW_GROUP_SIZE = 50_000
_NO_ARGUMENT = (None,) * 11

Row = tuple[str | int | float | None, ...]


def iter_rows(sentences: Iterable[Sentence]) -> Iterator[Row]:
    """Yield the rows of ``sentences``, with the columns of ``COLUMN_TYPES``. A missing value is None."""
    for sentence in sentences:
        for proposition, label_ids in zip(sentence.propositions, get_label_ids(sentence), strict=True):
            entry, provenance = get_lexical_entry(sentence, proposition), _describe_provenance(proposition)
            predicate_cells = (
                *(sentence.id, sentence.document, sentence.text),
                *(label_ids.proposition, entry.lemma or None, entry.tag or None, proposition.sense),
                *_locate_label(sentence, proposition),
                *provenance,
            )
            if not proposition.arguments:
                yield predicate_cells + _NO_ARGUMENT + provenance
            for argument, argument_id in zip(proposition.arguments, label_ids.arguments, strict=True):
                relation, preposition, _ = get_realization(sentence, proposition, argument)
                yield (
                    *predicate_cells,
                    *(argument_id, argument.role, *_locate_label(sentence, argument)),
                    *(None if argument.head is None else sentence.words[argument.head], argument.head),
                    *(relation or None, preposition or None),
                    argument.null_kind or ("overt" if argument.expressed else "unexpressed"),
                    *_describe_provenance(argument),
                )


def is_table_header(line: str) -> bool:
    """Return whether ``line`` is the first line of a table that ``write_table`` wrote."""
    return {"sentence_id", "predicate_id", "argument_id"} <= set(line.replace("\t", ",").split(","))


def check_table_dependencies(format: str) -> None:
    """Raise ``RolecastError`` if a library that ``format`` needs is not installed."""
    if format == "parquet":
        try:
            import pyarrow.parquet  # noqa: F401
        except ImportError:
            raise build_missing_extra_error("Parquet output", "parquet") from None


def write_table(sentences: Iterable[Sentence], path: PathLike, format: str) -> None:
    """Write the rows of ``sentences`` to ``path`` atomically, in ``format``, which is one of ``TABLE_FORMATS``."""
    if format == "parquet":
        _write_parquet(iter_rows(sentences), path)
        return
    with write_text(path) as stream:
        stream.write("" if is_stream(path) else BYTE_ORDER_MARK)
        writer = csv.writer(stream, delimiter="," if format == "csv" else "\t")
        writer.writerow(COLUMN_TYPES)
        writer.writerows(map(escape_formula, row) for row in iter_rows(sentences))


def _write_parquet(rows: Iterable[Row], path: PathLike) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    arrow_types = {str: pyarrow.string(), int: pyarrow.int32(), float: pyarrow.float64()}
    schema = pyarrow.schema([(name, arrow_types[column_type]) for name, column_type in COLUMN_TYPES.items()])
    with write_bytes(path) as stream, ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in split_into_batches(rows, _ROW_GROUP_SIZE):
            writer.write_table(pyarrow.table(list(zip(*batch, strict=True)), schema=schema))


def _locate_label(sentence: Sentence, label: Argument | Proposition) -> Row:
    """The spans are JSON, because a spreadsheet would read ``3-8`` as a date."""
    if not (spans := sentence.get_label_character_spans(label)):
        return None, None, None, None
    text = " … ".join([sentence.text[start:end] for start, end in spans])
    return text, spans[0].start, spans[-1].end, str([[start, end] for start, end in spans])


def _describe_provenance(label: Argument | Proposition) -> Row:
    if (provenance := label.provenance) is None:
        return 1.0, "input", "input"
    return provenance.confidence, provenance.method, _STATUS_BY_METHOD.get(provenance.method, "unreviewed")
