"""Writer for the CoNLL formats with a bracket column per predicate: CoNLL-2012, propbank-release and CoNLL-2005."""

from collections.abc import Iterable, Sequence

from rolecast.formats.brackets import build_bracket_column
from rolecast.formats.column_reader import is_whole_sense
from rolecast.formats.head_columns import format_sense, index_by_anchor
from rolecast.formats.layouts import CONLL_2005, CONLL_2012, PROPBANK_RELEASE
from rolecast.formats.losses import LABEL_CAPABILITIES, Capability
from rolecast.formats.streams import NO_SENSE, Sink
from rolecast.formats.tables import build_id_column, format_rows, get_word_column, write_block
from rolecast.model import Sentence

CAPABILITIES = LABEL_CAPABILITIES | {
    *(Capability.DOCUMENTS, Capability.WORDS, Capability.FINE_TAGS),
    *(Capability.SPANS, Capability.MULTIWORD_PREDICATES, Capability.PREDICATE_HEADS),
}
SENSE_NUMBER_LOSS = "sense numbers (a .props target is a bare lemma)"
_LAYOUT_BY_EXTENSION = {".gold_conll": PROPBANK_RELEASE, ".props": CONLL_2005, ".conll05": CONLL_2005}


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink``, in the layout that they were read in, or else in that of the file extension."""
    layout = sink.info.attributes.get("layout")
    if (
        sink.info.format != "conll12"
        or layout not in (CONLL_2012, *_LAYOUT_BY_EXTENSION.values())
        or sink.extension == ".props"
    ):
        layout = _LAYOUT_BY_EXTENSION.get(sink.extension, CONLL_2012)
    current_part: tuple[str, str] | None = None
    index_in_document = 0
    for sentence in sentences:
        document = "_".join((sentence.document or "-").split())
        index_in_document = index_in_document + 1 if current_part and current_part[0] == document else 0
        part = sentence.attributes.get(layout, str(index_in_document) if layout == PROPBANK_RELEASE else "0")
        if layout == CONLL_2012 and current_part != (document, part):
            terminator = "#end document\n" if current_part else ""
            sink.stream.write(f"{terminator}#begin document ({document}); part {part:0>3}\n")
        current_part = document, part
        columns = _build_columns(sentence, layout, document, part, sink)
        write_block(format_rows(columns, len(columns[0]), sink, allow_spaces=False), sink)
    if layout == CONLL_2012 and current_part:
        sink.stream.write("#end document\n")


def _build_columns(sentence: Sentence, layout: str, document: str, part: str, sink: Sink) -> list[Sequence[str]]:
    words, extra_columns = get_word_column(sentence), sentence.columns
    row_count = len(words)
    blank_column = ["-"] * row_count
    lemmas, senses, role_columns = list(extra_columns.get("PREDICATE_LEMMA", blank_column)), list(blank_column), []
    for anchor, proposition in index_by_anchor(sentence, sink).items():
        senses[anchor] = format_sense(proposition, sink, blank="-")
        lemma, _, frameset = senses[anchor].rpartition(".")
        if layout == CONLL_2012:
            is_roleset = lemma and frameset not in ("", lemma) and not is_whole_sense(frameset)
            lemmas[anchor], senses[anchor] = (lemma, frameset) if is_roleset else (senses[anchor], NO_SENSE)
        elif lemmas[anchor] == "-":
            # The lemma of a phrasal roleset, such as give_up.01, is its verb.
            lemmas[anchor] = lemma.partition("_")[0] or lemma or senses[anchor]
        role_columns.append(build_bracket_column(proposition, row_count, sink))
    if layout == CONLL_2005:
        sink.losses[Capability.FINE_TAGS.value] += bool(sentence.fine_tags)
        sink.losses[Capability.DOCUMENTS.value] += bool(sentence.document)
        if sink.extension != ".props":
            return [words, senses, *role_columns]
        sink.losses["sentences' words"] += 1
        # srl-eval.pl counts every argument as missed if the target differs from the gold's, which has no sense number.
        targets = ["-" if sense == "-" else lemma for lemma, sense in zip(lemmas, senses, strict=True)]
        sink.losses[SENSE_NUMBER_LOSS] += sum(map(str.__ne__, targets, senses))
        return [targets, *role_columns]
    flat_parse = ["(TOP*)"] if row_count == 1 else ["(TOP*", *"*" * (row_count - 2), "*)"]
    leading_columns = [
        [document] * row_count,
        [part] * row_count,
        build_id_column(0, row_count),
        words,
        sentence.fine_tags or blank_column,
        extra_columns.get("PARSE", flat_parse),
        lemmas,
        senses,
    ]
    if layout == PROPBANK_RELEASE:
        return [*leading_columns, *role_columns]
    return [
        *leading_columns,
        extra_columns.get("WORD_SENSE", blank_column),
        extra_columns.get("SPEAKER", blank_column),
        extra_columns.get("NAMES", ["*"] * row_count),
        *role_columns,
        extra_columns.get("COREFERENCE", blank_column),
    ]
