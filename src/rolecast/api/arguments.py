"""Derives the argument heads or spans that an output format requires."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from rolecast.errors import RolecastError
from rolecast.formats.losses import Capability
from rolecast.formats.registry import FORMATS, get_corpus_format
from rolecast.model import Sentence
from rolecast.model.limits import exceeds_limits
from rolecast.syntax import add_argument_heads, add_argument_spans, load_analyzer, load_installed_analyzer
from rolecast.syntax.pipelines import get_default_pipeline
from rolecast.utils.workers import split_into_batches

_BATCH_SIZE = 500
_NO_TREE_LOSS = "sentences with no dependency tree, whose heads or spans were guessed (pass --lang to parse them)"
_PARTS_BY_OPTION = {
    "heads": {Capability.HEADS},
    "spans": {Capability.SPANS},
    "both": {Capability.HEADS, Capability.SPANS},
}


def get_required_parts(format: str, arguments: str | None = None) -> set[Capability]:
    """Return the parts, heads or spans or both, that every argument must have in the output.

    ``arguments`` is the value of ``--arguments``. Without it, a part is required only if it is the single
    representation of arguments that ``format`` supports.
    """
    if arguments is None and format not in FORMATS:  # A table or a lexicon takes either.
        return set()
    if arguments is None:
        supported_parts = {Capability.HEADS, Capability.SPANS} & get_corpus_format(format).capabilities
        return supported_parts if len(supported_parts) == 1 else set()
    if arguments not in _PARTS_BY_OPTION:
        raise RolecastError(f"--arguments is {arguments!r}. Choose from {', '.join(_PARTS_BY_OPTION)}.")
    return _PARTS_BY_OPTION[arguments]


def _has_missing_parts(sentence: Sentence, required_parts: Collection[Capability]) -> bool:
    return any(
        (argument.head is None and Capability.HEADS in required_parts)
        or (not argument.spans and Capability.SPANS in required_parts)
        for argument in sentence.arguments
        if argument.expressed
    )


def derive_missing_parts(
    sentences: Iterable[Sentence],
    required_parts: set[Capability],
    language: str | None,
    losses: Counter[str],
    *,
    parse_all: bool = False,
) -> Iterator[Sentence]:
    """Yield ``sentences`` with the missing heads or spans of their arguments derived from the dependency tree.

    Args:
        sentences: The sentences to be written.
        required_parts: The parts that every expressed argument must have.
        language: The language in which to parse sentences with no tree, or ``None`` to parse nothing.
        losses: Updated with the count of sentences whose parts were derived without a tree.
        parse_all: Parse every sentence with no tree, even if no part is missing. The language's spaCy pipeline must
            then be installed.
    """
    for batch in split_into_batches(sentences, _BATCH_SIZE):
        unparsed_indices = [
            index
            for index, sentence in enumerate(batch)
            if not sentence.heads
            and not exceeds_limits(sentence)
            and (parse_all or _has_missing_parts(sentence, required_parts))
        ]
        if language and unparsed_indices:
            analyzer = (
                load_analyzer(language, get_default_pipeline(language))
                if parse_all
                else load_installed_analyzer(language)
            )
            parsed_sentences = analyzer.analyze([batch[index] for index in unparsed_indices])
            for index, parsed_sentence in zip(unparsed_indices, parsed_sentences, strict=True):
                batch[index] = parsed_sentence
        for sentence in batch:
            if required_parts and _has_missing_parts(sentence, required_parts):
                if not sentence.heads:
                    losses[_NO_TREE_LOSS] += 1
                sentence = add_argument_heads(sentence) if Capability.HEADS in required_parts else sentence
                sentence = add_argument_spans(sentence) if Capability.SPANS in required_parts else sentence
            yield sentence
