"""Semantic roles in a spaCy pipeline: ``nlp.add_pipe("rolecast")`` sets ``doc._.propositions``.

spaCy imports this module whenever it builds a pipeline, so the labeller is imported only when the component is added.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from rolecast.model.options import Predicates

if TYPE_CHECKING:
    from rolecast import model
    from rolecast.labellers import Labeller

_KEY_PREFIX = "._.", "rolecast"
"""Prefix of this component's keys in ``Doc.user_data``.

The keys have the shape of spaCy's keys for token extensions, so spaCy shifts their character offset when a Doc is
sliced or concatenated.
"""


class Argument(NamedTuple):
    role: str
    span: Span
    head: Token
    confidence: float


class Proposition(NamedTuple):
    sense: str
    predicate: Token
    arguments: tuple[Argument, ...]
    confidence: float


class RoleLabeller:
    """A pipeline component that keeps the Doc's tokens and sentence boundaries.

    The labeller parses each sentence with the analyzer that it was trained with, and ignores the Doc's own parse.
    """

    def __init__(self, model: str, language: str | None, predicates: Predicates) -> None:
        self._model, self._language, self._predicates = model, language, predicates

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        """Yield ``docs`` with their propositions replaced, labelling ``batch_size`` Docs at a time."""
        labeller = _load_labeller(self._model, self._language)
        for batch in minibatch(docs, batch_size):  # type: ignore[no-untyped-call]
            token_lists = [tokens for doc in batch for tokens in _iter_sentence_tokens(doc)]
            sentences = labeller.label(map(_build_sentence, token_lists), predicates=self._predicates)
            for doc in batch:
                for key in _find_proposition_keys(doc):
                    del _get_user_data(doc)[key]
            for tokens, sentence in zip(token_lists, sentences, strict=True):
                for proposition in sentence.propositions:
                    predicate = tokens[proposition.require_anchor()]
                    serialized = _serialize_proposition(proposition, tokens, predicate.idx)
                    _get_user_data(predicate.doc)[*_KEY_PREFIX, predicate.idx, None] = serialized
            yield from batch


@Language.factory("rolecast", default_config={"model": "en", "predicates": "all"}, assigns=["doc._.propositions"])
def make_component(nlp: Language, name: str, model: str, predicates: Predicates) -> RoleLabeller:
    """Return the component for the pipeline ``nlp``.

    Args:
        nlp: The pipeline, whose language is the text's. If it is multilingual, the labeller's own is assumed.
        name: The component's name in the pipeline. spaCy passes it to every factory.
        model: ``en``, a labeller file, or a run directory.
        predicates: Whether to label all predicates or lexical verbs only.
    """
    language = None if nlp.lang in ("xx", "mul") else nlp.lang
    _load_labeller(model, language)  # Reject an unsuitable labeller now, and not on the first Doc.
    return RoleLabeller(model, language, predicates)


def _load_labeller(model: str, language: str | None) -> "Labeller":
    from rolecast.labellers.loading import load_prepared_labeller
    from rolecast.pipeline.on_demand import resolve_labeller

    return load_prepared_labeller(resolve_labeller(model), language)


def _iter_sentence_tokens(doc: Doc) -> Iterator[list[Token]]:
    for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
        if tokens := [token for token in sentence if not token.is_space]:
            yield tokens


def _build_sentence(tokens: list[Token]) -> "model.Sentence":
    from rolecast.model import Sentence

    starts = tuple(token.idx - tokens[0].idx for token in tokens)
    ends = tuple(start + len(token) for start, token in zip(starts, tokens, strict=True))
    text = tokens[0].doc[tokens[0].i : tokens[-1].i + 1].text
    return Sentence("", text, tuple(token.text for token in tokens), starts, ends)


def _serialize_proposition(proposition: "model.Proposition", tokens: list[Token], base_offset: int) -> list[Any]:
    """Return ``proposition`` as numbers and strings, which spaCy can serialize.

    Ranges are character offsets relative to ``base_offset``, because token indices change when tokens are merged.
    """
    from rolecast.model import get_confidence

    def get_character_range(token_indices: list[int]) -> list[int]:
        first_token, last_token = tokens[token_indices[0]], tokens[token_indices[-1]]
        return [first_token.idx - base_offset, last_token.idx + len(last_token) - base_offset]

    arguments = [
        [
            argument.role,
            get_character_range(argument.tokens),
            get_character_range(argument.tokens if argument.head is None else [argument.head]),
            get_confidence(argument),
        ]
        for argument in proposition.arguments
    ]
    predicate_range = get_character_range([proposition.require_anchor()])
    return [proposition.sense, predicate_range, arguments, get_confidence(proposition)]


def _get_user_data(doc: Doc) -> dict[Any, Any]:
    """Return ``doc.user_data`` with a wider type: spaCy's stubs allow only string keys."""
    return doc.user_data


def _find_proposition_keys(doc: Doc) -> list[Any]:
    return sorted(key for key in _get_user_data(doc) if isinstance(key, tuple) and key[:2] == _KEY_PREFIX)


def _deserialize_propositions(doc: Doc) -> list[Proposition]:
    text_length = len(doc.text)

    def find_span(base_offset: int, character_range: list[int]) -> Span | None:
        """Return ``None`` for a range outside the Doc, as in a Doc that was created from a Span."""
        start, end = base_offset + character_range[0], base_offset + character_range[1]
        return doc.char_span(start, end, alignment_mode="expand") if start >= 0 and end <= text_length else None

    propositions = []
    for key in _find_proposition_keys(doc):
        base_offset = key[2]
        sense, predicate_range, serialized_arguments, confidence = _get_user_data(doc)[key]
        if predicate := find_span(base_offset, predicate_range):
            arguments = tuple(
                Argument(role, span, head.root, argument_confidence)
                for role, span_range, head_range, argument_confidence in serialized_arguments
                if (span := find_span(base_offset, span_range)) and (head := find_span(base_offset, head_range))
            )
            propositions.append(Proposition(sense, predicate.root, arguments, confidence))
    return propositions


if not Doc.has_extension("propositions"):
    Doc.set_extension("propositions", getter=_deserialize_propositions)
