"""Re-analysis with a model's own analyzer, since relation names and head conventions differ between parsers."""

from collections.abc import Callable, Iterable, Sequence

from rolecast.model import Sentence
from rolecast.syntax.analyzer import Analyzer


def reanalyze_sentences(
    analyzer: Analyzer,
    sentences: Sequence[Sentence],
    analyze: Callable[[list[Sentence]], Iterable[Sentence]] | None = None,
) -> list[Sentence]:
    """Return ``sentences`` with ``analyzer``'s syntax in place of their own. Those that already have it are unchanged.

    ``analyze`` replaces the call of ``analyzer`` on the other sentences, for example to distribute it over workers.
    """
    pending = [sentence for sentence in sentences if sentence.analyzer != analyzer.name]
    analyzed = iter(analyze(pending) if analyze else analyzer.analyze(pending, keep_existing=False))
    return [sentence if sentence.analyzer == analyzer.name else next(analyzed) for sentence in sentences]
