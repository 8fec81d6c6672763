"""The registry of projection methods. To add one, implement ``Projector`` and register its name and factory here."""

from collections.abc import Callable, Mapping
from typing import Literal

from rolecast.errors import RolecastError
from rolecast.model import Pair
from rolecast.projection.direct import DirectProjector
from rolecast.projection.positions import Projector

ProjectionMethod = Literal["direct", "best"]
ProjectorFactory = Callable[[Pair, str | None], Projector]
"""Takes a sentence pair and the name of its inventory."""


def _create_best_projector(pair: Pair, inventory: str | None) -> Projector:
    from rolecast.projection.best import BestProjector  # Deferred, because importing Numba is slow.

    return BestProjector(pair)


PROJECTOR_FACTORIES: Mapping[ProjectionMethod, ProjectorFactory] = {
    "direct": DirectProjector,
    "best": _create_best_projector,
}


def get_projector_factory(method: ProjectionMethod) -> ProjectorFactory:
    """Return the factory that is registered for ``method``. Raises ``RolecastError`` for an unknown name."""
    if method not in PROJECTOR_FACTORIES:
        raise RolecastError(f"method={method!r} is not a projection method. Use {' or '.join(PROJECTOR_FACTORIES)}.")
    return PROJECTOR_FACTORIES[method]
