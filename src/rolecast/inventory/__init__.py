"""PropBank's rolesets and FrameNet's frames: which senses a word can have, and which roles each sense takes."""

from rolecast.inventory.loading import load_inventory
from rolecast.inventory.senses import Inventory, LexicalUnit, Role, Sense

__all__ = ["Inventory", "LexicalUnit", "Role", "Sense", "load_inventory"]
