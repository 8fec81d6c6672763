"""The one definition of a pair's current labels, which the review page and exports share."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from rolecast.annotations.edits import LabelScheme
from rolecast.annotations.groups import GroupDecision, GroupDecisionSet
from rolecast.annotations.overlay import PairOverlay, overlay_review
from rolecast.annotations.remapping import remap_decisions
from rolecast.annotations.role_definitions import RoleDefinitions
from rolecast.annotations.rules import Rule, RuleSet
from rolecast.annotations.sentence_review import Decision, SentenceReview, iter_decisions
from rolecast.model import Pair


class CorpusDecisions:
    """The decisions that apply to a whole corpus with ``scheme``: those on ``groups``, and then ``rules``.

    ``roles`` determines what becomes of the arguments of a predicate whose sense changes.
    """

    def __init__(
        self, groups: Iterable[GroupDecision], rules: Iterable[Rule], scheme: LabelScheme, roles: RoleDefinitions
    ) -> None:
        self.groups, self.rule_set, self._scheme = GroupDecisionSet(groups), RuleSet(rules, scheme), scheme
        self._roles = roles

    def build_overlay(
        self,
        pair: Pair,
        review: SentenceReview | None,
        reviews: Sequence[SentenceReview],
        rule_set: RuleSet | None = None,
    ) -> PairOverlay:
        """Return the labels of ``pair`` after ``review``, the group decisions and the rules.

        Args:
            pair: The pair, with its automatic labels.
            review: One reviewer's review, or all reviews merged.
            reviews: Everyone's reviews of the pair. A label that any of them decides, even in a dispute, is left alone.
            rule_set: The rules to apply instead of the enabled ones.
        """
        overlay, rule_set = overlay_review(pair, review, self._scheme.inventory), rule_set or self.rule_set
        if not (self.groups.by_lemma or rule_set.rules) or any(review.is_finished for review in reviews):
            return self._roles.adapt_overlay(overlay)
        if peer_reviews := [peer_review for peer_review in reviews if peer_review is not review]:
            overlay = _lock_decided_labels(overlay, peer_reviews)
        overlay = rule_set.apply_rules(self.groups.apply_decisions(overlay, pair), self._roles.is_role_allowed)
        return self._roles.adapt_overlay(overlay)


def _lock_decided_labels(overlay: PairOverlay, reviews: list[SentenceReview]) -> PairOverlay:
    def get_key(parent: Decision | None, decision: Decision) -> object:
        return parent and parent.original_label.position, decision.original_label.position

    def lock_label(parent: Decision | None, decision: Decision) -> Decision:
        arguments = tuple(lock_label(decision, argument) for argument in decision.arguments)
        return replace(decision, is_locked=get_key(parent, decision) in decided_keys, arguments=arguments)

    decided_keys = {
        get_key(parent, decision)
        for review in reviews
        for parent, decision in iter_decisions(
            remap_decisions(review.decisions, review.current_sentence, overlay.pair.target)
        )
        if decision.is_stored
    }
    return overlay._replace(decisions=tuple(lock_label(None, predicate) for predicate in overlay.decisions))
