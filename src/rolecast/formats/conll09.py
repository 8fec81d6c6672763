"""Writer for CoNLL-2009: a gold and a predicted version of each syntax column, FILLPRED, PRED and the role columns."""

from collections.abc import Iterable

from rolecast.formats.head_columns import build_flag_column, build_proposition_columns
from rolecast.formats.losses import LABEL_CAPABILITIES, SYNTAX_CAPABILITIES, Capability
from rolecast.formats.streams import Sink
from rolecast.formats.tables import build_head_column, build_id_column, format_rows, get_word_column, write_block
from rolecast.model import Sentence

CAPABILITIES = SYNTAX_CAPABILITIES | LABEL_CAPABILITIES | {Capability.WORDS, Capability.HEADS}
_PREDICTED_COLUMN_NAMES = ("PLEMMA", "PPOS", "PFEAT", "PHEAD", "PDEPREL")


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink``. A predicted column repeats the gold one, unless the input had its own."""
    for sentence in sentences:
        words = get_word_column(sentence)
        # The format stores one tag set. Universal tags are preferred, because other tools accept them in any language.
        use_fine_tags = bool(sentence.fine_tags) and sentence.analyzer is None and sink.info.format == "conll09"
        tags = sentence.fine_tags if use_fine_tags else sentence.tags
        lost_tags = Capability.TAGS if tags is sentence.fine_tags else Capability.FINE_TAGS
        sink.losses[lost_tags.value] += bool(sentence.tags and sentence.fine_tags)
        gold_columns = (
            sentence.lemmas,
            tags or sentence.fine_tags,
            sentence.features,
            build_head_column(sentence),
            sentence.relations,
        )
        syntax_columns = [
            column
            for name, gold in zip(_PREDICTED_COLUMN_NAMES, gold_columns, strict=True)
            for column in (gold, sentence.columns.get(name, gold))
        ]
        senses, role_columns = build_proposition_columns(sentence, sink, mark_predicate=False)
        ids, flags = build_id_column(1, len(words)), build_flag_column(senses)
        write_block(format_rows([ids, words, *syntax_columns, flags, senses, *role_columns], len(words), sink), sink)
