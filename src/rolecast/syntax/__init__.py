"""Tokenization, tagging and parsing, and conversion between heads and spans. spaCy is imported on first use."""

from rolecast.syntax.analyzer import Analyzer, load_analyzer, load_installed_analyzer
from rolecast.syntax.heads import (
    add_argument_heads,
    add_argument_spans,
    find_argument_spans,
    find_content_head,
    find_span_head,
)
from rolecast.syntax.languages import check_language
from rolecast.syntax.parser import Parser, ParserBackend
from rolecast.syntax.pipelines import TOKENS_ONLY, get_analyzer_name

__all__ = [
    "TOKENS_ONLY",
    "Analyzer",
    "Parser",
    "ParserBackend",
    "add_argument_heads",
    "add_argument_spans",
    "check_language",
    "find_argument_spans",
    "find_content_head",
    "find_span_head",
    "get_analyzer_name",
    "load_analyzer",
    "load_installed_analyzer",
]
