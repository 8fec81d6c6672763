"""Decisions on a whole group of predicates: a lexicon entry, one of its senses, or one role pattern of a sense.

    GroupKey("voler")                                        every instance of the lemma
    GroupKey("voler", "fly.01")                              those whose automatic sense is fly.01
    GroupKey("voler", "fly.01", "ARG0=nsubj ARG1=obj")       those that also have these automatic roles

A key describes automatic labels, so a decision also covers the instances that a rerun adds. It changes only labels that
no reviewer has decided, and validates none. The records are stored as JSON in ``decisions.sqlite``, so a
change in how a lemma or a pattern is spelled needs a migration.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import field
from msgspec.structs import replace

from rolecast.annotations.audit import hash_sentence
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.sentence_review import Decision, ReviewStatus
from rolecast.corpus.predicate_records import get_realization, is_participant
from rolecast.model import Argument, Pair, Proposition, Record, Sentence, to_lookup_form
from rolecast.model.lexical_entries import get_lexical_entry

REMOVED = ""
"""The value in ``GroupDecision.slot_roles`` that removes an argument."""


class GroupKey(Record, frozen=True):
    lemma: str
    sense: str | None = None
    """None for all senses, and ``""`` for an unknown sense."""
    pattern: str | None = None
    """The slots of the participant roles, sorted and separated by spaces. None for all patterns."""

    def __str__(self) -> str:
        sense = "" if self.sense is None else f" as {self.sense or 'an unknown sense'}"
        pattern = "" if self.pattern is None else f" with {self.pattern or 'no roles'}"
        return f"“{self.lemma}”{sense}{pattern}"


class GroupDecision(Record, frozen=True):
    """A decision on the group ``key``. If two cover a predicate, the more specific one determines its sense."""

    key: GroupKey
    is_rejected: bool = False
    """Removes the predicates or, for a pattern, its arguments."""
    sense: str | None = None
    """The correct sense. None keeps the automatic sense or, for a pattern, the one that a wider decision gives."""
    slot_roles: dict[str, str] = field(default_factory=dict)
    """For a pattern, the new role of each slot that changes."""
    exceptions: tuple[str, ...] = ()
    """The instance ids of the predicates that the decision does not cover."""

    def __str__(self) -> str:
        changes = [f"sense {self.sense}"] if self.sense not in (None, self.key.sense) else []
        changes += (f"{slot} → {role or 'removed'}" for slot, role in self.slot_roles.items())
        outcome = "rejected" if self.is_rejected else ", ".join(changes) or "accepted"
        return outcome + (f", with exceptions ({len(self.exceptions):,})" if self.exceptions else "")

    @property
    def decides_predicate(self) -> bool:
        return self.key.pattern is None or self.sense is not None


def get_entry_lemma(sentence: Sentence, proposition: Proposition) -> str:
    """Return the ``GroupKey.lemma`` of ``proposition`` in ``sentence``, which is empty if it has no predicate."""
    return to_lookup_form(get_lexical_entry(sentence, proposition).lemma)


def get_syntactic_function(sentence: Sentence, proposition: Proposition, argument: Argument) -> str:
    """Return how ``sentence`` realizes ``argument`` of ``proposition``, such as ``obl(à)``, or ``""`` if unknown."""
    relation, preposition, _ = get_realization(sentence, proposition, argument)
    return f"{relation}({to_lookup_form(preposition).replace(' ', '_')})" if preposition else relation


def format_slot(argument: Argument, function: str) -> str | None:
    """Return the slot of ``argument`` with the syntactic ``function``, or None if it is not part of a pattern."""
    if not is_participant(argument):
        return None
    return f"{argument.role}={function}" if function else argument.role


def get_slots(sentence: Sentence, proposition: Proposition) -> list[str | None]:
    """Return the slot of each argument of ``proposition`` in ``sentence``."""
    return [
        format_slot(argument, get_syntactic_function(sentence, proposition, argument))
        for argument in proposition.arguments
    ]


def format_pattern(slots: Iterable[str | None]) -> str:
    """Return the ``GroupKey.pattern`` of a predicate whose arguments have ``slots``."""
    return " ".join(sorted(filter(None, slots)))


def hash_pair_text(pair: Pair) -> int:
    """Return the 48-bit hash of the texts of ``pair`` that the ids of its instances start with."""
    return hash_sentence("".join(pair.source.text.split()), pair.target.text)


def get_instance_id(pair: Pair, proposition: Proposition) -> str:
    """Return the id of the target predicate ``proposition`` of ``pair``. It does not depend on the pair's position."""
    return f"{hash_pair_text(pair)}/{pair.target.starts[proposition.require_anchor()]}"


class GroupDecisionSet:
    """``decisions``, indexed by lemma and key."""

    def __init__(self, decisions: Iterable[GroupDecision]) -> None:
        self.by_lemma: dict[str, dict[GroupKey, GroupDecision]] = defaultdict(dict)
        for decision in decisions:
            self.by_lemma[decision.key.lemma][decision.key] = decision
        self.by_lemma = dict(self.by_lemma)

    def get_decision(self, key: GroupKey) -> GroupDecision | None:
        """Return the decision on exactly the group ``key``, if any."""
        return self.by_lemma.get(key.lemma, {}).get(key)

    def apply_decisions(self, overlay: PairOverlay, pair: Pair) -> PairOverlay:
        """Return ``overlay`` with the decisions applied to its undecided labels. ``pair`` is as the run has it."""
        if not self.by_lemma:
            return overlay
        decisions, sentence = list(overlay.decisions), overlay.pair.target
        # The first decisions of an overlay, and the first arguments of each, are those of the automatic labels.
        for index, proposition in enumerate(sentence.propositions):
            if (lemma := get_entry_lemma(sentence, proposition)) in self.by_lemma:
                slots, sense = get_slots(sentence, proposition), proposition.sense or ""
                keys = GroupKey(lemma, sense, format_pattern(slots)), GroupKey(lemma, sense), GroupKey(lemma)
                originals = [proposition]
                if sentence.text != pair.target.text:  # An exception outlives a correction of the translation.
                    originals = [old for old in pair.target.propositions if get_entry_lemma(pair.target, old) == lemma]
                instance_ids = {get_instance_id(pair, original) for original in originals}
                groups = filter(None, map(self.get_decision, keys))
                if covering := [group for group in groups if instance_ids.isdisjoint(group.exceptions)]:
                    decisions[index] = _apply_to_predicate(decisions[index], slots, covering)
        return overlay._replace(decisions=tuple(decisions))


def _apply_to_predicate(predicate: Decision, slots: list[str | None], groups: list[GroupDecision]) -> Decision:
    """``groups`` are the decisions that cover ``predicate``, most specific first."""
    automatic_sense = predicate.original_label.name
    sense_group = next((group for group in groups if group.decides_predicate), None)
    sense = (sense_group and sense_group.sense) or automatic_sense
    if sense_group and predicate.is_automatic:
        if sense_group.is_rejected and sense_group.key.pattern is None:
            return replace(predicate, status=ReviewStatus.DROPPED, group=str(sense_group.key))
        predicate = replace(predicate, label=replace(predicate.label, name=sense), group=str(sense_group.key))
    if predicate.label.name != sense or not predicate.is_active:  # The group's roles are those of another sense.
        return predicate
    if (group := groups[0]).key.pattern is None:
        return predicate
    arguments = list(predicate.arguments)
    for index, (argument, slot) in enumerate(zip(predicate.arguments, slots, strict=False)):
        if slot and argument.is_automatic:
            role = REMOVED if group.is_rejected else group.slot_roles.get(slot, argument.label.name)
            changes = {"label": replace(argument.label, name=role)} if role else {"status": ReviewStatus.DROPPED}
            arguments[index] = replace(argument, group=str(group.key), **changes)
    return replace(predicate, arguments=tuple(arguments))
