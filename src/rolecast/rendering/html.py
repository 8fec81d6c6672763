"""Renders a sentence or a pair as static HTML.

A script can add interaction through these classes and attributes:

``.rc-side``    ``data-side``: source, target or sentence
``.rc-word``    ``data-token``
``.rc-label``   ``data-label-id`` (the label id), and where they apply ``data-dropped`` and ``data-state``
``.rc-link``    ``data-source``, ``data-target``
"""

import re
from importlib.resources import files
from typing import NamedTuple
from zlib import crc32

from markupsafe import Markup

from rolecast.inventory import Inventory
from rolecast.model import Pair, Sentence, Span, build_spans, normalize_role
from rolecast.rendering.label_views import LabelView, build_label_views, find_dropped_labels
from rolecast.rendering.layout import ColumnLayout, assign_lanes, is_right_to_left
from rolecast.rendering.templates import create_template_environment
from rolecast.rendering.text import describe_sentence_link

STYLESHEET = Markup(files(__package__).joinpath("drawing.css").read_text(encoding="utf-8"))
"""A page with many figures includes this once, and renders them with ``include_style=False``."""

_ROLE_HUES = (250, 55, 155, 320, 200, 95, 15, 285)
_TEMPLATE = create_template_environment("rolecast.rendering", ".").get_template("drawing.html")


class HtmlFragment(str):
    """HTML that a notebook displays and a Jinja template inserts without escaping."""

    def __html__(self) -> str:
        return str(self)

    _repr_html_ = __html__


class _LabelLayout(NamedTuple):
    view: LabelView
    segments: tuple[Span, ...]
    """Its contiguous column ranges."""
    lane: int
    hue: int | None


class _PropositionLayout(NamedTuple):
    expressed: list[_LabelLayout]
    unexpressed: list[_LabelLayout]
    extent: Span | None
    """The columns from its leftmost label to its rightmost."""


class _SentenceLayout(NamedTuple):
    side: str
    sentence: Sentence
    is_right_to_left: bool
    columns: ColumnLayout
    rows: list[_PropositionLayout]


def render_sentence_html(
    sentence: Sentence, *, inventory: Inventory | None = None, include_style: bool = True
) -> HtmlFragment:
    """Return a figure of the tokens of ``sentence``, with a row of labels per proposition.

    ``inventory`` adds descriptions to the tooltips, and ``include_style`` embeds the stylesheet.
    """
    layout = _lay_out_sentence("sentence", sentence, build_label_views(sentence, inventory=inventory))
    return HtmlFragment(
        _TEMPLATE.render(
            stylesheet=include_style and STYLESHEET,
            source=None,
            target=layout,
            drops=(),
            skip_reason=None,
            link_description=None,
        )
    )


def render_pair_html(
    pair: Pair,
    *,
    inventory: Inventory | None = None,
    include_style: bool = True,
    target_labels: list[list[LabelView]] | None = None,
) -> HtmlFragment:
    """Render a sentence pair.

    Args:
        pair: The pair to render.
        inventory: Adds descriptions to the tooltips.
        include_style: Whether to embed the stylesheet.
        target_labels: Labels to render instead of the target's own, as a list per proposition.

    Returns:
        A figure with the source above the target, the links between them, and a list of the dropped labels.
    """
    source_groups = build_label_views(pair.source, pair.drops, inventory)
    target_groups = build_label_views(pair.target, inventory=inventory) if target_labels is None else target_labels
    predicate_tokens = {views[0].label_id: views[0].tokens for views in source_groups if views[0].is_predicate}
    predicate_links = {
        (source_token, target_token)
        for proposition in pair.target.propositions
        if proposition.provenance
        for source_token in predicate_tokens.get(proposition.provenance.source or "", ())
        for target_token in proposition.tokens
    }
    return HtmlFragment(
        _TEMPLATE.render(
            stylesheet=include_style and STYLESHEET,
            source=_lay_out_sentence("source", pair.source, source_groups),
            target=_lay_out_sentence("target", pair.target, target_groups),
            links=pair.links,
            predicate_links=predicate_links,
            drops=find_dropped_labels(source_groups),
            skip_reason=pair.skipped,
            link_description=describe_sentence_link(pair),
        )
    )


def _lay_out_sentence(side: str, sentence: Sentence, groups: list[list[LabelView]]) -> _SentenceLayout:
    columns = ColumnLayout.from_words(sentence.words)
    rows = [_lay_out_proposition(views, columns) for views in groups]
    return _SentenceLayout(side, sentence, is_right_to_left(sentence.words), columns, rows)


def _lay_out_proposition(views: list[LabelView], columns: ColumnLayout) -> _PropositionLayout:
    """Return the layout of one proposition's ``views``, and widen ``columns`` to fit them."""
    # Longer labels come first, so that a nested one gets the outer lane.
    ordered = sorted(
        (view for view in views if view.tokens), key=lambda view: (not view.is_predicate, -len(view.tokens))
    )
    extents = [{columns.token_columns[token] for token in view.tokens} for view in ordered]
    expressed = []
    for view, extent, lane in zip(ordered, extents, assign_lanes(extents), strict=True):
        segments = build_spans(extent)
        expressed.append(_LabelLayout(view, segments, lane, get_label_hue(view)))
        for segment in segments:
            columns.fit_label(segment, view.name + " 100" * bool(view.provenance) + " ✕ " * bool(view.symbol))
    covered = set().union(*extents)
    unexpressed = [_LabelLayout(view, (), 0, get_label_hue(view)) for view in views if not view.tokens]
    return _PropositionLayout(expressed, unexpressed, Span(min(covered), max(covered) + 1) if covered else None)


def get_label_hue(view: LabelView) -> int | None:
    """Return the hue of ``view`` in degrees, which depends only on its role. None for predicates and adjuncts."""
    role = re.sub(r"^[RC]-", "", normalize_role(view.name))
    if view.is_predicate or role.startswith("ARGM"):
        return None
    return _ROLE_HUES[(int(role[3]) if re.fullmatch(r"ARG[0-9]", role) else crc32(role.encode())) % len(_ROLE_HUES)]
