"""Types of the options that several commands and packages share."""

from typing import Literal

Given = Literal["predicates", "positions"]
"""Which of the input's labels are fixed: predicates with their senses, or the positions of all labels."""
Predicates = Literal["verbs", "all"]
"""Which predicates a labeller annotates."""
TransferMethod = Literal["best", "direct", "global", "combined"]
LabellingMethod = Literal["best", "global"]
Device = Literal["auto", "cpu", "cuda"]
