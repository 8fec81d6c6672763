import pytest
from lxml import html
from msgspec.structs import replace

from rolecast.inventory import Inventory, Role, Sense
from rolecast.model import (
    Argument,
    Drop,
    DropReason,
    Link,
    Pair,
    Proposition,
    Provenance,
    Sentence,
    Span,
    get_label_ids,
)
from rolecast.rendering import render_pair_html, render_pair_text, render_sentence_html
from rolecast.rendering.layout import ColumnLayout, assign_lanes


def build_singing_pair(source_line="We sing loudly", target_line="Cântăm tare", role="ARG0"):
    roles = Argument(role, head=0), Argument("ARGM-MNR", head=2), Argument("ARG1", null_kind="INI")
    source = Sentence.from_line("s1", source_line, propositions=(Proposition((Span(1, 2),), "sing.01", roles),))
    [(predicate, (singer, manner, song))] = get_label_ids(source)
    projected_arguments = (
        Argument("ARGM-MNR", head=1, provenance=Provenance("direct", 0.61, manner)),
        Argument("ARG1", null_kind="INI", provenance=Provenance("direct", 0.9, song)),
    )
    projected = Proposition(
        (Span(0, 1),), "sing.01", projected_arguments, provenance=Provenance("direct", 0.9, predicate)
    )
    target = Sentence.from_line("s1", target_line, propositions=(projected,))
    links = Link(0, 0, 0.1, sure=False), Link(1, 0), Link(2, 1)
    return Pair(source, target, links, (Drop(singer, DropReason.ARGUMENT_UNLINKED),))


def test_tokens_labels_and_links_have_script_hooks():
    pair = build_singing_pair()
    page = html.fromstring(render_pair_html(pair, include_style=False))
    [label_ids] = get_label_ids(pair.source)
    assert set(page.xpath("//*[@data-side='source']//@data-label-id")) == {label_ids.proposition, *label_ids.arguments}
    assert page.xpath("//*[@data-side='target']//*[@data-token]/text()") == ["Cântăm", "tare"]
    assert page.xpath("//path/@class") == ["rc-link rc-possible", "rc-link rc-predicate", "rc-link"]


def test_roles_drops_and_confidence_appear_as_text():
    text = " ".join(html.fromstring(render_pair_html(build_singing_pair(), include_style=False)).text_content().split())
    for expected in ("ARGM-MNR 61", "ARG1 ∅ INI", "✕ ARG0 “We” of sing.01: argument has no link"):
        assert expected in text


def test_corpus_text_is_escaped():
    pair = build_singing_pair("<b>We</b> sing &amp;", '"><u>x tare', role='"><u>')
    page = html.fromstring(
        render_pair_html(replace(pair, target=replace(pair.target, id='"><u>')), include_style=False)
    )
    assert not page.xpath("//u")
    assert page.xpath("//*[@data-token]/text()") == [*pair.source.words, *pair.target.words]


def test_notebook_html_has_stylesheet_and_inventory_descriptions():
    inventory = Inventory("propbank", None, [Sense("sing.01", "make music", (Role("ARG0", True, "singer"),), ())])
    markup = render_sentence_html(build_singing_pair().source, inventory=inventory)._repr_html_()
    assert all(part in markup for part in ("<style>", "singer", "make music"))


@pytest.mark.parametrize(
    ("line", "expected_columns"),
    [
        ("one two three", [0, 1, 2]),
        ("הילד אכל תפוח .", [3, 2, 1, 0]),
        ("היא גרה ליד New York .", [5, 4, 3, 1, 2, 0]),
        ("she said שלום עליכם twice", [0, 1, 3, 2, 4]),
        ("", []),
    ],
)
def test_columns_are_in_visual_order(line, expected_columns):
    assert ColumnLayout.from_words(line.split()).token_columns == expected_columns


def test_overlapping_labels_get_separate_lanes():
    assert assign_lanes([{0, 1, 2}, {1}, {3}, {1, 2}]) == [0, 1, 0, 2]


def test_plain_text():
    assert render_pair_text(build_singing_pair(target_line="Cântăm tare \x1b"), "en", "ro").split("\n") == [
        "en  We sing loudly",
        "      [ARG0 We] <sing.01 sing> [ARGM-MNR loudly] [ARG1 ∅ INI]",
        "ro  Cântăm tare  ",
        "      <sing.01 Cântăm> [ARGM-MNR tare] [ARG1 ∅ INI]",
        "      dropped [ARG0 We]: argument has no link",
    ]
