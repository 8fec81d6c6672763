"""Keeps each label within one sentence, in a line of plain text that contains several."""

from bisect import bisect_right

from msgspec.structs import replace

from rolecast.model import Argument, Proposition, Sentence, Span
from rolecast.syntax.segmentation import find_inner_boundaries


def confine_labels(line: Sentence, language: str) -> tuple[Proposition, ...]:
    """Return the propositions of ``line``, in ``language``, with each argument cut to its predicate's sentence.

    An argument whose head, or all of whose tokens, are in another sentence is omitted. A span with no predicate is cut
    to the sentence that has most of it. A line whose tree came with the input is one sentence by definition.
    """
    has_input_tree = line.heads and not line.analyzer
    if has_input_tree or not line.propositions or not (offsets := find_inner_boundaries(line.text, language)):
        return line.propositions
    boundaries = [0, *(bisect_right(line.ends, offset) for offset in offsets), len(line.words)]

    def find_sentence(token: int) -> Span:
        index = bisect_right(boundaries, token)
        return Span(boundaries[index - 1], boundaries[index])

    propositions = []
    for proposition in line.propositions:
        anchor, arguments = proposition.anchor, []
        for argument in proposition.arguments:
            if not argument.expressed:
                arguments.append(argument)
                continue
            sentence = find_sentence(argument.tokens[len(argument.tokens) // 2] if anchor is None else anchor)
            arguments += filter(None, [_cut_argument(argument, sentence)])
        predicate = (
            proposition.predicate if anchor is None else _cut_spans(proposition.predicate, find_sentence(anchor))
        )
        propositions.append(replace(proposition, predicate=predicate, arguments=tuple(arguments)))
    return tuple(propositions)


def _cut_spans(spans: tuple[Span, ...], sentence: Span) -> tuple[Span, ...]:
    return tuple(
        Span(max(span.start, sentence.start), min(span.end, sentence.end)) for span in spans if span.overlaps(sentence)
    )


def _cut_argument(argument: Argument, sentence: Span) -> Argument | None:
    spans = _cut_spans(argument.spans, sentence)
    if (argument.head is not None and argument.head not in range(*sentence)) or (argument.spans and not spans):
        return None
    return argument if spans == argument.spans else replace(argument, spans=spans, characters=())
