"""Alignment error rate (Och and Ney 2003), for system links A against sure links S and possible links P ⊇ S.

AER = 1 - (|A ∩ S| + |A ∩ P|) / (|A| + |S|)
"""

from collections.abc import Sequence

from rolecast.evaluation.scores import (
    RESAMPLE_COUNT,
    Bootstrap,
    Counts,
    Evaluation,
    Rate,
    SentenceCounts,
    compute_percentage,
)
from rolecast.model import Links
from rolecast.utils.version import __version__


def score_links(
    gold: Sequence[Links], system: Sequence[Links], *, gold_base: int = 0, system_base: int = 0
) -> Evaluation:
    """Score word links, pair by pair.

    Args:
        gold: The gold links of each pair. A pair with none is unannotated, and is skipped.
        system: The system's links of the same pairs. Only sure links count.
        gold_base: The index of the first token in ``gold``, 0 or 1.
        system_base: The same for ``system``.

    Returns:
        An evaluation with the rates ``aer``, ``precision`` and ``recall``, and the score ``sure_links``.
    """
    offset = gold_base - system_base
    per_pair = []
    for pair_number, (gold_links, system_links) in enumerate(zip(gold, system, strict=True), 1):
        if not gold_links:
            continue
        sure = {(link.source, link.target) for link in gold_links if link.sure}
        possible = {(link.source, link.target) for link in gold_links}
        predicted = {(link.source + offset, link.target + offset) for link in system_links if link.sure}
        sure_matches, possible_matches = len(predicted & sure), len(predicted & possible)
        counts = {
            "sure_links": Counts(sure_matches, len(sure), len(predicted)),
            "possible_links": Counts(possible_matches, len(possible), len(predicted)),
            # Defined so that its F1 is 100 - AER.
            "agreement": Counts(sure_matches + possible_matches, 2 * len(sure), 2 * len(predicted)),
        }
        per_pair.append(SentenceCounts(str(pair_number), counts))
    bootstrap = Bootstrap(per_pair, ("sure_links", "possible_links", "agreement"))
    agreement, sure_score = bootstrap.score_metric("agreement"), bootstrap.score_metric("sure_links")
    interval = agreement.interval and (100 - agreement.interval[1], 100 - agreement.interval[0])
    rates = {
        "aer": Rate(None if agreement.f1 is None else 100 - agreement.f1, interval),
        "precision": Rate(compute_percentage(bootstrap.totals["possible_links"].right, sure_score.system)),
        "recall": Rate(sure_score.recall),
    }
    signature = (
        f"links|gold-base:{gold_base}|system-base:{system_base}|bootstrap:{RESAMPLE_COUNT}|rolecast:{__version__}"
    )
    sentence_counts = {"scored": len(per_pair), "unannotated_in_gold": len(gold) - len(per_pair)}
    return Evaluation(signature, sentence_counts, {"sure_links": sure_score}, rates, {}, per_pair)
