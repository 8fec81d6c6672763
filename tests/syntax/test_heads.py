import pytest
from msgspec.structs import replace

from rolecast.model import Argument, Proposition, Sentence, Span
from rolecast.syntax import (
    add_argument_heads,
    add_argument_spans,
    find_argument_spans,
    find_content_head,
    find_span_head,
)

WAGON = Sentence.from_line(
    "1",
    "Ann will climb into the wagon that Bo built .",
    heads=(2, 2, -1, 5, 5, 2, 8, 8, 5, 2),
    relations=("nsubj", "aux", "root", "case", "det", "obl", "obj", "nsubj", "acl:relcl", "punct"),
)
SOUP = Sentence.from_line(
    "2",
    "The soup is very cold .",
    heads=(1, 4, 4, 4, -1, 4),
    relations=("det", "nsubj", "cop", "advmod", "root", "punct"),
)


def build_proposition(token, *arguments):
    return Proposition((Span(token, token + 1),), "x.01", arguments)


@pytest.mark.parametrize(("span", "head"), [(Span(3, 9), 5), (Span(3, 6), 5), (Span(6, 8), 6), (Span(7, 10), 8)])
def test_span_head(span, head):
    assert find_span_head(WAGON, [span]) == head


@pytest.mark.parametrize(
    ("sentence", "anchor", "head", "span"),
    [(WAGON, 2, 5, Span(3, 9)), (WAGON, 8, 5, Span(4, 6)), (SOUP, 2, 4, Span(3, 5))],
)
def test_argument_span_excludes_predicate(sentence, anchor, head, span):
    assert find_argument_spans(sentence, head, build_proposition(anchor)) == (span,)


def test_function_words_resolve_to_content_heads_unless_they_depend_on_predicate():
    assert [find_content_head(WAGON, token, 2) for token in (0, 1, 3)] == [0, 1, 5]
    assert find_content_head(SOUP, 2) == 4


def test_only_missing_heads_and_spans_are_added():
    arguments = Argument("ARG0", head=0), Argument("ARG1", spans=(Span(3, 9),)), Argument("ARG2", null_kind="INI")
    [completed] = add_argument_spans(
        add_argument_heads(replace(WAGON, propositions=(build_proposition(2, *arguments),)))
    ).propositions
    assert [(argument.head, argument.spans) for argument in completed.arguments] == [
        (0, (Span(0, 1),)),
        (5, (Span(3, 9),)),
        (None, ()),
    ]


def test_missing_or_cyclic_tree():
    unparsed = replace(WAGON, heads=(), relations=())
    assert find_span_head(unparsed, [Span(3, 6)]) == 5
    assert find_argument_spans(unparsed, 5, build_proposition(2)) == (Span(5, 6),)
    assert find_argument_spans(replace(SOUP, heads=(1, 0, 4, 4, 2, 4)), 0, build_proposition(2)) == (Span(0, 2),)
