"""The candidates of an audit as a result of their own, with a verdict for a gate."""

import msgspec

from auditor.results.audit import Attribute, AuditResult
from auditor.results.candidates import (
    COMPARISON_SCHEMA_VERSION,
    ComparedAttribute,
    ComparisonResult,
    ComparisonVerdict,
)


def comparison_of(audit: AuditResult) -> ComparisonResult:
    attributes = [
        ComparedAttribute(
            columns=attribute.columns,
            rows_unknown=attribute.rows_unknown,
            missing_data=_lacks_data(attribute),
            candidates=attribute.candidates,
        )
        for attribute in audit.attributes
    ]
    own = {
        "schema_version": COMPARISON_SCHEMA_VERSION,
        "verdict": _verdict(attributes, audit),
        "attributes": attributes,
    }
    return msgspec.convert(msgspec.structs.asdict(audit) | own, ComparisonResult)


def _lacks_data(attribute: Attribute) -> bool:
    """An intersection's unknown rows are its attributes', so only its cells' scores count."""
    return any(
        each.reason == "missing_data" and (len(attribute.columns) == 1 or each.group)
        for each in attribute.reservations
    )


def _verdict(attributes: list[ComparedAttribute], audit: AuditResult) -> ComparisonVerdict:
    if any(each.reading == "more_disparate" for own in attributes for each in own.candidates):
        return "more_disparate"
    unsettled = (
        not 0 < audit.cutoff.share_high < 1
        or any(len(own.columns) == 1 for own in audit.uncompared)
        or any(map(_holds_back, attributes))
    )
    return "inconclusive" if unsettled else "passed"


def _holds_back(attribute: ComparedAttribute) -> bool:
    """As in a report, an intersection need not have the rows to settle the question."""
    return attribute.missing_data or any(
        each.unscored_groups
        or each.widened_groups
        or each.unsettled_by == "tail"
        or (each.unsettled_by and len(attribute.columns) == 1)
        for each in attribute.candidates
    )
