"""Rolecast projects PropBank and FrameNet annotation across parallel text.

Each command is a function of the same name. ``__init__.pyi`` lists the public names, which are imported on first use
so that the command line starts quickly.
"""

import lazy_loader

from rolecast.model import Pair, Sentence
from rolecast.model.display import Renderer, set_renderer
from rolecast.utils.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _render_text(record: Sentence | Pair) -> str:
    from rolecast.rendering import render_pair_text, render_sentence_text

    return render_pair_text(record) if isinstance(record, Pair) else render_sentence_text(record)


def _render_html(record: Sentence | Pair) -> str:
    from rolecast.rendering import render_pair_html, render_sentence_html

    return str(render_pair_html(record) if isinstance(record, Pair) else render_sentence_html(record))


set_renderer(Renderer(_render_text, _render_html))
