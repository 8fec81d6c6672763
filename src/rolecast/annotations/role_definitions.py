"""The roles that each sense defines, and their effect on the undecided arguments of a predicate whose sense changed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache

from msgspec.structs import replace

from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.sentence_review import Decision, ReviewStatus
from rolecast.annotations.validity import adapt_arguments, build_role_map, is_role_defined
from rolecast.inventory import Inventory, Role, load_inventory
from rolecast.runs.directory import RunDirectory

_INVENTORY_FILE = "inventory.json"


class RoleDefinitions:
    """The roles of each sense. The callables are called only when their result is needed.

    Args:
        inventory_name: The name of the inventory that the corpus's labels use.
        load_inventory: Returns the inventory, if there is one.
        list_corpus_roles: Returns the roles that the automatic labels give a sense.
    """

    def __init__(
        self,
        inventory_name: str | None,
        load_inventory: Callable[[], Inventory | None],
        list_corpus_roles: Callable[[str], Iterable[str]],
    ) -> None:
        self._inventory_name, self._load_inventory = inventory_name, cache(load_inventory)
        self._list_corpus_roles = cache(lambda sense: tuple(list_corpus_roles(sense)))

    @classmethod
    def from_run(cls, run: RunDirectory) -> "RoleDefinitions":
        """Return the definitions that a review of ``run`` uses, without its search index."""

        @cache
        def collect_roles() -> defaultdict[str | None, set[str]]:
            roles = defaultdict[str | None, set[str]](set)
            for pair in run.pairs():
                for proposition in pair.target.propositions:
                    roles[proposition.sense].update(argument.role for argument in proposition.arguments)
            return roles

        name = run.manifest.target.inventory
        return cls(name, lambda: load_review_inventory(run), lambda sense: collect_roles()[sense])

    def get_roles(self, sense: str | None) -> tuple[Role, ...] | None:
        """Return the roles of ``sense``, or None if any is allowed. Without an inventory, a frame has the corpus's."""
        if (roles := self._get_inventory_roles(sense)) is None and sense and self._inventory_name == "framenet":
            return tuple(Role(name, False, "") for name in self._list_corpus_roles(sense))
        return roles

    def is_role_allowed(self, sense: str | None, role: str) -> bool:
        """Return false if the inventory has ``sense`` without ``role``."""
        roles = self._get_inventory_roles(sense)
        return roles is None or is_role_defined(role, [definition.name for definition in roles])

    def map_roles(self, roles: Collection[str], old_sense: str | None, new_sense: str | None) -> dict[str, str | None]:
        """Map each of ``roles`` of ``old_sense`` that ``new_sense`` lacks to its counterpart, or else to None."""
        if old_sense == new_sense or (new_roles := self.get_roles(new_sense)) is None:
            return {}
        counterparts = build_role_map(roles, self.get_roles(old_sense) or (), new_roles)
        defined_roles = {role.name for role in new_roles}
        return {role: counterparts.get(role) for role in roles if not is_role_defined(role, defined_roles)}

    def adapt_overlay(self, overlay: PairOverlay) -> PairOverlay:
        """Return ``overlay`` without undecided roles that their predicate's changed sense lacks.

        Under an accepted sense, only the inventory rules a role out, since an imported file may give a frame elements
        that the corpus does not.
        """

        def is_adaptable(predicate: Decision) -> bool:
            if predicate.label.name == predicate.original_label.name:
                return False
            return not predicate.is_decided or self._get_inventory_roles(predicate.label.name) is not None

        decisions = (self.adapt_predicate(entry) if is_adaptable(entry) else entry for entry in overlay.decisions)
        return overlay._replace(decisions=tuple(decisions))

    def adapt_predicate(self, predicate: Decision) -> Decision:
        """Return ``predicate`` with the counterpart of each undecided role that its changed sense lacks.

        A role with no counterpart is unresolved if ``predicate`` is accepted, and otherwise dropped.
        """
        if not predicate.is_active:
            return predicate
        arguments = tuple(self._adapt_argument(argument, predicate) for argument in predicate.arguments)
        return replace(predicate, arguments=arguments)

    def _get_inventory_roles(self, sense: str | None) -> tuple[Role, ...] | None:
        inventory = self._load_inventory()
        return inventory.roles_of(sense) if sense and inventory and sense in inventory.senses else None

    def _adapt_argument(self, argument: Decision, predicate: Decision) -> Decision:
        role, old_sense, sense = argument.label.name or "", predicate.original_label.name, predicate.label.name
        if argument.status is not ReviewStatus.OPEN or not argument.is_active:
            return argument
        # A reviewer chose this name, in a rule or a group decision, so only the inventory can rule it out.
        if (not argument.proposed or role != argument.proposed.name) and self.is_role_allowed(sense, role):
            return argument
        if not (role_map := self.map_roles([role], old_sense, sense)):
            return argument
        if predicate.is_decided:
            old_roles, new_roles = self.get_roles(old_sense) or (), self.get_roles(sense) or ()
            return adapt_arguments(replace(predicate, arguments=(argument,)), old_roles, new_roles)[0]
        argument = replace(argument, rules=(*argument.rules, *predicate.rules), group=argument.group or predicate.group)
        if counterpart := role_map[role]:
            return replace(argument, label=replace(argument.label, name=counterpart))
        return replace(argument, status=ReviewStatus.DROPPED, note=f"{sense} has no role {role}.")


def save_review_inventory(run: RunDirectory, inventory: Inventory) -> None:
    """Store ``inventory`` with the decisions on ``run``, so that exports map roles as the review page does."""
    run.review_path.mkdir(exist_ok=True)
    inventory.save(run.review_path / _INVENTORY_FILE)


def load_review_inventory(run: RunDirectory) -> Inventory | None:
    """Return the inventory that was last given to a review of ``run``, or else the run's own, if any."""
    paths = (path for path in (run.review_path / _INVENTORY_FILE, run.inventory_path) if path.exists())
    return next((found for found in map(load_inventory, paths) if found.name == run.manifest.target.inventory), None)
