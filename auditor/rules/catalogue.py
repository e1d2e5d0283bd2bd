"""The list of rules. A new rule is a module that gives its `Evidence`, and one line here."""

from collections.abc import Callable
from typing import NamedTuple

from auditor.core.errors import InputError
from auditor.core.settings import Settings
from auditor.rules.bias_gap import bias_gap_evidence
from auditor.rules.comparison import GroupComparison
from auditor.rules.error_gap import error_gap_evidence
from auditor.rules.evidence import Evidence
from auditor.rules.impact_ratio import ratio_evidence
from auditor.rules.mean_gap import mean_gap_evidence


class Rule(NamedTuple):
    setting: str  # the one that holds its limit
    # One entry for each thing that it measures, and none if the predictions do not allow it.
    evidence: Callable[[GroupComparison], list[Evidence]]
    needs: str  # for the message when it has a limit and no evidence
    uses_label: bool  # so that many rows without one hold back a clear verdict


# These always show their figures, and join the verdict when they are given a limit.
OPTIONAL_RULES = (
    Rule(
        "max_mean_gap",
        mean_gap_evidence,
        "scores that are not negative, and not 0/1 decisions",
        uses_label=False,
    ),
    Rule(
        "max_bias_gap",
        bias_gap_evidence,
        "a label, and positive scores on the same scale",
        uses_label=True,
    ),
    Rule("max_error_gap", error_gap_evidence, "a 0/1 label", uses_label=True),
)


def rules_with_limit(settings: Settings) -> list[Rule]:
    return [rule for rule in OPTIONAL_RULES if getattr(settings, rule.setting) is not None]


def tests_sharing_level(settings: Settings) -> int:
    """The parity rules count as one, and so does each optional rule that has a limit."""
    return 1 + len(rules_with_limit(settings))


def parity_evidence(comparison: GroupComparison) -> list[Evidence]:
    return [comparison.dp_that_counts, *ratio_evidence(comparison)]


def optional_evidence(comparison: GroupComparison) -> list[Evidence]:
    evidence = []
    for rule in OPTIONAL_RULES:
        found = rule.evidence(comparison)
        if not found and rule in rules_with_limit(comparison.settings):
            flag = "--" + rule.setting.replace("_", "-")
            raise InputError(f"{flag} needs {rule.needs}. It cannot be tested on these rows.")
        evidence += found
    return evidence
