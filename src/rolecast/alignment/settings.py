"""Word alignment options. The command line imports this module, so it must not import heavy dependencies."""

from dataclasses import dataclass
from typing import Literal

from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import RolecastError, check_choice
from rolecast.model.options import Device

AlignerName = Literal["auto", "statistical", "encoder", "hybrid"]
Symmetrization = Literal["probable", "intersection", "union", "grow-diag-final-and"]

DEFAULT_MINUTES = 5.0
ENCODED_WORDS_PER_MINUTE = 300_000
"""The nominal throughput of two modest cores. It is fixed so that links do not depend on the machine or its load."""


@dataclass(frozen=True)
class AlignerSettings:
    """The values of the command-line options with the same names."""

    aligner: AlignerName = "auto"
    encoder: str = DEFAULT_ENCODER
    minutes: float = DEFAULT_MINUTES
    """The encoding time limit of ``auto`` and ``hybrid``."""
    symmetrise: Symmetrization = "probable"
    device: Device = "cpu"

    def __post_init__(self) -> None:
        check_choice("--aligner", self.aligner, AlignerName)
        check_choice("--symmetrise", self.symmetrise, Symmetrization)
        if not self.minutes >= 0:
            raise RolecastError(f"--minutes is {self.minutes}, but it must be at least 0.")
