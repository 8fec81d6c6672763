"""Rules learned from corrections, the module that Trandabăț (section 3) proposes.

corrected     <penser: think.01> [à demain]ARGM-TMP → ARG1       and twice more
rule          Change the role to ARG1 where the role is ARGM-TMP, the predicate is “penser” and the marker is “à”.
"""

from rolecast.annotations.rules.examples import TrainingExample
from rolecast.annotations.rules.learning import Evidence, RuleLearner
from rolecast.annotations.rules.rule import Rule, RuleSet

__all__ = ["Evidence", "Rule", "RuleLearner", "RuleSet", "TrainingExample"]
