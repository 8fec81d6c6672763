"""Conversion between heads and spans. This is the only module that depends on head conventions.

Rolecast follows Universal Dependencies: the head of *into the wagon* is *wagon*. CoNLL-2009 and the French Treebank
use *into*, and likewise complementizers, copulas and auxiliaries; :func:`find_content_head` converts from those.
"""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from rolecast.model import ROOT, Argument, Proposition, Sentence, Span, build_spans, get_token_indices, is_punctuation

_FUNCTIONAL_HEAD_RELATIONS = frozenset(("case", "mark", "cop", "aux", "fixed"))
"""The relations of function words that other conventions treat as heads."""
_FUNCTION_RELATIONS = _FUNCTIONAL_HEAD_RELATIONS | {"det", "cc", "punct"}
_CLAUSE_RELATIONS = frozenset(("nsubj", "csubj", "expl", "aux", "cop", "mark", "cc", "advcl", "parataxis", "discourse"))
_CONTENT_TAGS = frozenset(("NOUN", "PROPN", "PRON", "VERB"))


def _get_ancestors(sentence: Sentence, token: int) -> list[int]:
    ancestors: list[int] = []
    # The length bound guards against a cycle in an input file's tree.
    while (token := sentence.heads[token]) != ROOT and len(ancestors) < len(sentence.heads):
        ancestors.append(token)
    return ancestors


def find_span_head(sentence: Sentence, spans: Iterable[Span]) -> int:
    """Return the token of ``sentence`` that the rest of ``spans`` depends on.

    With no tree, return their first noun or verb, or else their longest token.
    """
    tokens = get_token_indices(spans)
    if len(tokens) == 1:
        return tokens[0]
    words = sentence.words
    if not sentence.heads:
        if content_tokens := [token for token in tokens if sentence.get_tag(token) in _CONTENT_TAGS]:
            return content_tokens[0]
        return max(tokens, key=lambda token: (not is_punctuation(words[token]), len(words[token])))
    token_set = set(tokens)
    roots = [token for token in tokens if sentence.heads[token] not in token_set] or tokens
    if len(roots) == 1:
        return roots[0]
    return min(
        roots,
        key=lambda root: (
            is_punctuation(words[root]),
            sentence.get_relation(root) in _FUNCTION_RELATIONS,
            len(_get_ancestors(sentence, root)),
        ),
    )


def find_content_head(sentence: Sentence, token: int, predicate: int | None = None) -> int:
    """Return the content word for a ``token`` that may be a preposition, complementizer, copula or auxiliary.

    ``predicate`` is the predicate's token in ``sentence``. Its own function words are returned unchanged: *will* is
    itself an argument of *go* in *will go*.
    """
    if not sentence.heads or token == predicate or sentence.get_relation(token) not in _FUNCTIONAL_HEAD_RELATIONS:
        return token
    ancestors = _get_ancestors(sentence, token)
    head = next(
        (parent for parent in ancestors if sentence.get_relation(parent) not in _FUNCTIONAL_HEAD_RELATIONS), token
    )
    if predicate is not None and (head == predicate or head in _get_ancestors(sentence, predicate)):
        return token
    return head


def find_argument_spans(sentence: Sentence, head: int, proposition: Proposition) -> tuple[Span, ...]:
    """Return the phrase of ``sentence`` around an argument's ``head``, or only the head if there is no tree.

    The phrase excludes the predicate and the other arguments of ``proposition``.
    """
    anchor = proposition.anchor
    is_modal = any(argument.head == head and argument.role.endswith("M-MOD") for argument in proposition.arguments)
    if not sentence.heads or is_modal or head in proposition.tokens:
        return (Span(head, head + 1),)
    children: list[list[int]] = [[] for _ in range(len(sentence.heads) + 1)]
    for token, parent in enumerate(sentence.heads):
        children[parent].append(token)
    excluded = {head, *proposition.tokens, *(argument.head for argument in proposition.arguments)}
    if anchor is not None and head in (ancestors := _get_ancestors(sentence, anchor)):
        excluded.update(ancestors)
        if sentence.get_relation(anchor) in ("cop", "aux"):  # The head governs the whole clause.
            excluded_relations = _CLAUSE_RELATIONS
        else:  # In "in the house that she built", the preposition belongs to another clause.
            excluded_relations = _CLAUSE_RELATIONS | {"case"}
        excluded.update(child for child in children[head] if sentence.get_relation(child) in excluded_relations)
    phrase = [head]
    for token in phrase:
        phrase += [child for child in children[token] if child not in excluded]
    start, end = next(span for span in build_spans(phrase) if span.start <= head < span.end)
    while start < head and (sentence.words[start] in ",;:.-–—" or sentence.get_relation(start) == "cc"):
        start += 1
    while end - 1 > head and sentence.words[end - 1] in ",;:.?!-–—":
        end -= 1
    return (Span(start, end),)


def add_argument_heads(sentence: Sentence) -> Sentence:
    """Return ``sentence`` with a head on each argument that has only spans."""

    def add_head(argument: Argument, proposition: Proposition) -> Argument:
        if argument.head is not None or not argument.spans:
            return argument
        return replace(argument, head=find_span_head(sentence, argument.spans))

    return _map_arguments(sentence, add_head)


def add_argument_spans(sentence: Sentence) -> Sentence:
    """Return ``sentence`` with a span on each argument that has only a head."""

    def add_span(argument: Argument, proposition: Proposition) -> Argument:
        if argument.head is None or argument.spans:
            return argument
        return replace(argument, spans=find_argument_spans(sentence, argument.head, proposition))

    return _map_arguments(sentence, add_span)


def _map_arguments(sentence: Sentence, transform: Callable[[Argument, Proposition], Argument]) -> Sentence:
    propositions = tuple(
        replace(proposition, arguments=tuple(transform(argument, proposition) for argument in proposition.arguments))
        for proposition in sentence.propositions
    )
    return replace(sentence, propositions=propositions)
