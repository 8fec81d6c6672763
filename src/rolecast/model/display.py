"""The hook through which records display themselves without importing the rendering package.

The root package sets the renderer. Python imports it before any submodule, so the hook is always set.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Renderer(NamedTuple):
    """Functions that format a ``Sentence`` or a ``Pair``, for ``print`` and for notebooks."""

    to_text: Callable[[Any], str]
    to_html: Callable[[Any], str]


_renderer: Renderer


def set_renderer(renderer: Renderer) -> None:
    """Use ``renderer`` for all sentences and pairs."""
    global _renderer
    _renderer = renderer


def get_renderer() -> Renderer:
    """Return the renderer that the root package set."""
    return _renderer
