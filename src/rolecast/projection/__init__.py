"""Annotation projection over word links, one sentence pair at a time.

    [Mary]ARG0 liked [the idea]ARG1
    [L'idée]ARG1 a plu [à Marie]ARG0

Each proposition is projected independently, so labels that overlap or nest do not conflict.
"""

from rolecast.projection.projector import project
from rolecast.projection.registry import ProjectionMethod

__all__ = ["ProjectionMethod", "project"]
