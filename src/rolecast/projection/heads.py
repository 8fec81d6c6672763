"""Search for the single target token that corresponds to a predicate or to an argument's head."""

from typing import NamedTuple

from rolecast.model import ROOT, Argument, Pair, Proposition, Span, get_token_indices
from rolecast.projection.phrases import CONTENT, PUNCTUATION, PairArrays
from rolecast.projection.positions import ProjectedPosition
from rolecast.syntax import find_content_head, find_span_head

_MIN_LINK_WEIGHT = 0.15
_STRONG_LINK_THRESHOLD = 0.5
_CLASS_MISMATCH_FACTOR = 0.5
"""Scales the weight of a link between word classes, such as from a content word to a function word."""
_MAX_PRONOUN_LENGTH = 4
_MODIFIER_RELATIONS = ("amod", "compound", "nummod")
_AUXILIARY_RELATIONS = ("aux", "cop", "expl")
"""The relations of tokens that cannot be a predicate instead of their head."""


class AlignedToken(NamedTuple):
    """The index of a target token, and the confidence that it is the correct one."""

    token: int
    confidence: float


class HeadAligner:
    """Aligns the heads of source labels to target tokens in ``pair``, whose array form is ``arrays``."""

    def __init__(self, pair: Pair, arrays: PairArrays) -> None:
        self._source, self._target, self._arrays = pair.source, pair.target, arrays
        self._source_classes, self._target_classes = arrays.source_classes.tolist(), arrays.target_classes.tolist()
        self._link_weights: list[dict[int, float]] = [{} for _ in pair.source.words]
        for link in pair.links:
            self._link_weights[link.source][link.target] = arrays.link_weights.item(link.source, link.target)

    def _align_token(self, source_token: int) -> AlignedToken | None:
        weights, source_class = self._link_weights[source_token], self._source_classes[source_token]
        classes = self._target_classes
        best = max(
            weights,
            key=lambda token: weights[token] * (1 if classes[token] == source_class else _CLASS_MISMATCH_FACTOR),
            default=None,
        )
        if best is None or weights[best] < _MIN_LINK_WEIGHT:
            return None
        if classes[best] == PUNCTUATION and source_class != PUNCTUATION:
            return None
        return AlignedToken(best, weights[best])

    def _has_stronger_links(self, target_token: int, weight: float) -> bool:
        """Return whether the other links of ``target_token`` outweigh its link of this ``weight``."""
        return bool(self._arrays.target_totals[target_token] - weight > max(weight, _STRONG_LINK_THRESHOLD))

    def _is_dominant_link(self, target_token: int, weights: dict[int, float]) -> bool:
        weight = weights.get(target_token, 0)
        return weight > _STRONG_LINK_THRESHOLD and not self._has_stronger_links(target_token, weight)

    def align_predicate(self, proposition: Proposition) -> AlignedToken | None:
        """Return the target head for the predicate of ``proposition``, or None if it has no usable link."""
        source, target = self._source, self._target
        anchor = proposition.require_anchor()
        if proposition.head is None and source.heads:
            anchor = find_span_head(source, proposition.predicate)
        anchor = next((token for token in (anchor, *proposition.tokens) if self._align_token(token)), anchor)
        if (aligned := self._align_token(anchor)) is None:
            return None
        if not target.heads:
            return aligned
        (token, confidence), weights = aligned, self._link_weights[anchor]
        parent, is_content = target.heads[token], self._source_classes[anchor] == CONTENT
        # "liked", "a plu"; "worries", "se teme"; "should", "ar trebui"
        is_auxiliary = target.get_relation(token) in _AUXILIARY_RELATIONS and parent != ROOT
        if is_auxiliary and (is_content or source.get_tag(anchor) == "AUX"):
            parent_weight = weights.get(parent, 0)
            if self._has_stronger_links(parent, parent_weight) or not (is_content or parent_weight > _MIN_LINK_WEIGHT):
                return aligned
            return AlignedToken(parent, confidence)
        if not is_content:
            return aligned
        # "scientists", "oameni de știință"
        if target.get_relation(token) == "nmod" and self._is_dominant_link(parent, weights):
            return AlignedToken(parent, confidence)
        if target.get_tag(token) == "VERB":  # "decided", "pris une décision"
            for candidate in weights:
                is_object = target.heads[candidate] == token and target.get_relation(candidate) == "obj"
                if is_object and target.get_tag(candidate) == "NOUN" and self._is_dominant_link(candidate, weights):
                    return AlignedToken(candidate, confidence)
        return aligned

    def find_predicate_tokens(self, proposition: Proposition, head: int) -> list[int]:
        """Return the target ``head``, and the target tokens for a multiword ``proposition`` such as *give up*."""
        if len(proposition.tokens) <= 1:
            return [head]
        return [head] + [
            token
            for token, confidence in filter(None, map(self._align_token, proposition.tokens))
            if confidence > _STRONG_LINK_THRESHOLD and not self._is_auxiliary_of(token, head)
        ]

    def _is_auxiliary_of(self, token: int, head: int) -> bool:
        return self._target.get_relation(token) in _AUXILIARY_RELATIONS and self._target.heads[token] == head

    def align_argument(
        self, argument: Argument, proposition: Proposition, predicate: ProjectedPosition
    ) -> AlignedToken | None:
        """Return the target head for an ``argument`` of ``proposition``, whose target position is ``predicate``.

        Returns None if the argument has no head, or its head has no usable link outside the predicate.
        """
        if argument.head is None:
            return None
        source, target = self._source, self._target
        source_head = find_content_head(source, argument.head, proposition.anchor)
        aligned = self._align_token(source_head)
        if aligned is None or (
            aligned.token in get_token_indices(predicate.spans) and source_head not in proposition.tokens
        ):
            return None
        head = find_content_head(target, aligned.token, predicate.head)
        if source.heads and target.heads and source.heads[source_head] == proposition.anchor:
            # "fifty people", "une cinquantaine de personnes": the predicate's direct dependent heads the phrase.
            parent = target.heads[head]
            if parent not in (ROOT, predicate.head) and target.heads[parent] == predicate.head:
                is_linked_within_phrase = all(
                    source.heads[source_token] == source_head
                    for source_token, weights in enumerate(self._link_weights)
                    if weights.get(parent, 0) > _STRONG_LINK_THRESHOLD
                )
                if target.get_tag(parent) not in ("VERB", "AUX") and is_linked_within_phrase:
                    head = parent
        return AlignedToken(head, aligned.confidence)

    def find_head_in_spans(self, spans: tuple[Span, ...], aligned: AlignedToken | None) -> int:
        """Return the head of the target ``spans``: the highest ancestor of the ``aligned`` token inside them.

        A source head may be linked to a modifier, as *cornerstone* to *angulaire*. The ascent stops at a verb that
        depends on a modal, which heads its own clause. If no aligned token is inside, the tree alone decides.
        """
        target, unvisited = self._target, set(get_token_indices(spans))
        if aligned is None or aligned.token not in unvisited:
            return find_span_head(target, spans)
        unvisited.remove(head := aligned.token)
        while target.heads and target.heads[head] in unvisited and target.get_relation(head) != "xcomp":
            unvisited.remove(head := target.heads[head])
        return head

    def is_pronoun(self, argument: Argument) -> bool:
        """Return whether the source ``argument`` is a single pronoun. Without tags, any short token counts."""
        source, tokens = self._source, argument.tokens
        if len(tokens) > 1:
            return False
        return (
            source.get_tag(tokens[0]) == "PRON" if source.tags else len(source.words[tokens[0]]) <= _MAX_PRONOUN_LENGTH
        )

    def is_dropped_pronoun(self, argument: Argument) -> bool:
        """Return whether the source ``argument`` is a pronoun that is unlinked or is translated as verb inflection."""
        if not (self._source.tags and self._target.tags and self.is_pronoun(argument)):
            return False
        return self._align_token(argument.tokens[0]) is None or self.is_inflected_pronoun(argument.tokens[0])

    def is_inflected_pronoun(self, source_token: int) -> bool:
        """Return whether ``source_token`` is a pronoun that is linked to a token that cannot be a pronoun."""
        source, target = self._source, self._target
        if source.get_tag(source_token) != "PRON" or (aligned := self._align_token(source_token)) is None:
            return False
        if target.get_tag(aligned.token) in ("SCONJ", "CCONJ"):  # "he would", "că va"; but "which" may be "que".
            return bool(source.features) and "PronType=Prs" in source.features[source_token]
        # A hyphenated verb contains a clitic, as in "fê-lo".
        return target.get_tag(aligned.token) in ("VERB", "AUX") and "-" not in target.words[aligned.token]

    def is_possible_modifier(self, predicate: ProjectedPosition) -> bool:
        """Return whether the target ``predicate`` modifies a noun, or may do so because there is no tree."""
        return predicate.head is not None and self._target.get_relation(predicate.head) in ("", *_MODIFIER_RELATIONS)

    def find_shared_function_words(
        self, span: Span, proposition: Proposition, predicate: ProjectedPosition
    ) -> list[int]:
        """Find the articles and prepositions that a noun shares with a predicate that modifies it.

        In *[cu ușile] închise* for *closed [door]*, *cu* belongs to the whole phrase and not to the argument.

        Args:
            span: A source span of one of the arguments.
            proposition: The source proposition.
            predicate: Its predicate's target position.

        Returns:
            The target tokens to exclude from the argument.
        """
        source, target, anchor = self._source, self._target, proposition.anchor
        if anchor is None or predicate.head is None or not target.heads:
            return []
        if source.get_relation(anchor) not in _MODIFIER_RELATIONS:
            return []
        if span.start <= anchor < span.end or not span.start <= source.heads[anchor] < span.end:
            return []
        linked_tokens = [
            token
            for source_token in range(*span)
            for token, weight in self._link_weights[source_token].items()
            if weight > _STRONG_LINK_THRESHOLD
        ]
        if not linked_tokens:
            return []
        noun, first_linked, last_linked = target.heads[predicate.head], min(linked_tokens), max(linked_tokens)
        return [
            token
            for token, head in enumerate(target.heads)
            if head == noun
            and not first_linked <= token <= last_linked
            and target.get_relation(token) in ("case", "det")
        ]
