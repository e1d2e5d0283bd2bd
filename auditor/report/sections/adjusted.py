"""How much of the gap remains among people who are alike in the controls."""

from collections.abc import Callable

from auditor.report.numbers import MISSING, alike, fixed, percent, span
from auditor.report.sections.section import Section
from auditor.report.subject import Subject
from auditor.report.table import Row, Table
from auditor.report.text import names, sentences
from auditor.results.adjusted import AdjustedGap, RateGap


def section(subject: Subject) -> Section | None:
    if not subject.attribute.adjusted:
        return None
    gap = _leading(subject)
    controls = names(subject.result.input.other_roles["control"], 3)
    if gap.value is None or gap.at_cutoff is None:
        answer = finding = (
            f"Too few people in {subject.group_name(gap.group)} and "
            f"{subject.group_name(gap.reference)} are alike in {controls} to say what gap remains "
            "among such people."
        )
    else:
        answer = _at_cutoff(subject, gap, gap.at_cutoff, controls)
        finding = sentences(answer, None if subject.decisions else _in_means(subject, gap))
    return Section(
        name="adjusted",
        heading="The gap after allowing for other factors",
        finding=finding,
        answer=answer,
        tables={"adjusted": _table(subject)},
    )


def _leading(subject: Subject) -> AdjustedGap:
    """That of the pair which the report leads with, or else the best established."""
    lead = subject.attribute.lead

    def rank(gap: AdjustedGap) -> tuple[bool, float]:
        rates = gap.at_cutoff
        evidence = abs(rates.value) / (rates.high - rates.low) if rates else 0.0
        return {gap.group, gap.reference} == {lead.higher, lead.lower}, evidence

    return max(subject.attribute.adjusted, key=rank)


def _points(share: float, *, signed: bool = True) -> str:
    return fixed(100 * share, 1, signed=signed)


def _at_cutoff(subject: Subject, gap: AdjustedGap, rates: RateGap, controls: str) -> str:
    def difference(share: float) -> str:
        return f"{_points(abs(share), signed=False)} points {'higher' if share >= 0 else 'lower'}"

    raw = difference(rates.raw)
    if rates.raw * rates.value >= 0:
        raw = _points(abs(rates.raw), signed=False)
    among = "Among"
    if subject.attribute.dp_regression:  # its gaps are the regression's, not the weighted ones
        among = "If scores follow the group itself, then among"
    return (
        f"{among} people alike in {controls}, the share with {subject.outcome('high')} is "
        f"{difference(rates.value)} for {subject.group_name(gap.group)} than "
        f"{subject.group_name(gap.reference)}, against {raw} overall."
        + (" What remains could be chance." if rates.low <= 0 <= rates.high else "")
    )


def _in_means(subject: Subject, gap: AdjustedGap) -> str:
    return (
        f"The difference in average score goes from {subject.amount(gap.raw)} to "
        f"{subject.amount(gap.value)}."
    )


def _table(subject: Subject) -> Table:
    gaps = subject.attribute.adjusted
    write = alike([own for gap in gaps for own in (gap.raw, gap.low, gap.high)], 3, signed=True)

    def cells(gap: AdjustedGap | RateGap | None, write: Callable[[float], str]) -> list[str]:
        if gap is None:
            return [MISSING] * 3
        adjusted = MISSING if gap.value is None else write(gap.value)
        return [write(gap.raw), adjusted, span(gap.low, gap.high, write)]

    rows = []
    for gap in gaps:
        in_units = [] if subject.decisions else cells(gap, write)
        rows.append(Row(gap.group, [*in_units, *cells(gap.at_cutoff, _points)]))
    head = ["Group"]
    if not subject.decisions:
        head += [subject.in_units("Average score: raw"), "Adjusted", "Interval"]
    rate = "Decisions of 1" if subject.decisions else "High scores"
    head += [f"{rate}, in points: raw", "Adjusted", "Interval"]
    note = sentences(
        f"From a regression on the group and all the factors together, with "
        f"{percent(1 - gaps[0].level, 1).replace('.0%', '%')} intervals.",
        "Raw and adjusted both assume that the score follows the group itself, and not what its "
        "probabilities were made from."
        if subject.attribute.dp_regression
        else None,
        "A dash means that the factors all but tell the two groups apart."
        if any(gap.value is None for gap in gaps)
        else None,
        "A factor that is itself a result of discrimination hides part of the gap.",
    )
    reference = subject.group_name(gaps[0].reference)
    return Table(f"Each group minus {reference}", subject.basis, head, rows, note)
