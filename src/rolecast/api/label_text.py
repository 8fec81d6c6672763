"""``rolecast.label_text``: labels strings in memory."""

from collections.abc import Iterable
from typing import overload

from rolecast.formats.text import build_raw_sentence
from rolecast.labellers.loading import load_prepared_labeller
from rolecast.model import Sentence
from rolecast.model.options import Device, Predicates
from rolecast.pipeline.on_demand import resolve_labeller
from rolecast.utils.files import PathLike


@overload
def label_text(  # type: ignore[overload-overlap]
    text: str,
    model: PathLike = "en",
    *,
    lang: str | None = None,
    predicates: Predicates = "all",
    device: Device = "auto",
) -> Sentence: ...
@overload
def label_text(
    text: Iterable[str],
    model: PathLike = "en",
    *,
    lang: str | None = None,
    predicates: Predicates = "all",
    device: Device = "auto",
) -> list[Sentence]: ...
def label_text(
    text: str | Iterable[str],
    model: PathLike = "en",
    *,
    lang: str | None = None,
    predicates: Predicates = "all",
    device: Device = "auto",
) -> Sentence | list[Sentence]:
    """Label the predicates, senses and roles of raw sentences.

    Args:
        text: One sentence, or an iterable of sentences.
        model: ``en``, a labeller file, or a run directory.
        lang: The text's language. The default is the labeller's.
        predicates: Whether to label all predicates or lexical verbs only.
        device: Where encoders run: ``cpu``, ``cuda``, or ``auto`` for a GPU if there is one.

    Returns:
        The labelled sentence if ``text`` is a string, and otherwise a list of them.
    """
    lines = [text] if isinstance(text, str) else text
    sentences = (build_raw_sentence(str(line_number), line) for line_number, line in enumerate(lines, 1))
    labelled_sentences = load_prepared_labeller(resolve_labeller(model), lang, device).label(
        sentences, predicates=predicates
    )
    return labelled_sentences[0] if isinstance(text, str) else labelled_sentences
