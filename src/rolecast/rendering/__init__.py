"""Rendering of a sentence or a pair: as HTML for the report, the review page and notebooks, or as plain text."""

from rolecast.rendering.html import STYLESHEET, HtmlFragment, render_pair_html, render_sentence_html
from rolecast.rendering.text import describe_sentence_link, render_pair_text, render_sentence_text

__all__ = [
    "STYLESHEET",
    "HtmlFragment",
    "describe_sentence_link",
    "render_pair_html",
    "render_pair_text",
    "render_sentence_html",
    "render_sentence_text",
]
