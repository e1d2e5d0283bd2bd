"""The verdict, and why it was reached."""

from auditor.analysis.result import Attribute, AuditResult
from auditor.report.subject import Subject, subjects
from auditor.report.text import counted, listed, names, quoted, sentences


def label(attribute: Attribute) -> str:
    if attribute.verdict == "clear" and attribute.too_small:
        return f"clear, except for {names(attribute.too_small, 4)}, too small to tell"
    return attribute.verdict


def headline(result: AuditResult) -> str:
    """What the report's verdict means, for a reader with no statistics."""
    every = subjects(result)
    deciding = [each for each in every if each.attribute.verdict == result.verdict]
    by = listed([each.name for each in deciding])
    outputs = f"The model’s {result.score_kind}"
    if result.verdict == "flagged":
        return (
            f"{outputs} differ by {by}. The difference is beyond this audit’s limits, "
            "and too large to put down to chance."
        )
    if result.verdict == "inconclusive":
        if all(each.attribute.needs_favourable for each in deciding):
            return (
                f"Whether the difference by {by} is beyond this audit’s limits depends on "
                f"whether {every[0].outcome('high')} is good or bad for the person, "
                "which was not stated."
            )
        return (
            f"These rows cannot show whether the model’s {result.score_kind} differ by {by} "
            "by more than this audit’s limits. This is not a pass."
        )
    small = [name for each in deciding for name in each.attribute.too_small]
    exception = f", except for {names(small, 4)}, too small to tell" if small else ""
    return f"{outputs} are within this audit’s limits by {by}{exception}."


def reason(subject: Subject) -> str:
    """Which rule decided an attribute's verdict, and how firmly."""
    attribute = subject.attribute
    if attribute.verdict == "flagged":
        return _why_flagged(subject)
    if attribute.verdict == "inconclusive":
        return _why_inconclusive(subject)
    ratios = f", and no impact ratio among them is below {subject.ratio_limit}"
    return sentences(
        "For the groups large enough to tell, the DP distance is within the limit of "
        f"{subject.dp_limit} even allowing for chance{ratios if subject.rules else ''}.",
        f"Too small to tell: {names(attribute.too_small)}." if attribute.too_small else None,
    )


def _why_flagged(subject: Subject) -> str:
    attribute = subject.attribute
    breaches = []
    if "dp" in attribute.flagged_by:
        gap = next((pair for pair in attribute.pairs if pair.flagged), attribute.lead)
        breaches.append(
            f"The DP distance between {names([gap.higher, gap.lower])} is "
            f"{subject.dp(gap.value)}, above the limit of {subject.dp_limit}."
        )
    if "ratio" in attribute.flagged_by:
        rule, *other = subject.rules
        if other:
            breaches.append(
                f"An impact ratio is below the limit of {subject.ratio_limit}, whichever "
                "direction is favourable."
            )
        else:
            breaches.append(
                f"The impact ratio of {quoted(rule.lowest)} is "
                f"{subject.ratio(subject.lowest(rule).value)}, below the limit of "
                f"{subject.ratio_limit}."
            )
    if attribute.whole_interval_beyond:
        which = "For at least one of these, the" if len(breaches) > 1 else "The"
        return sentences(*breaches, f"{which} whole interval is beyond the limit.")
    return sentences(
        *breaches,
        "The groups differ by more than chance, but only the estimate is beyond the limit: "
        "its interval reaches back within it.",
    )


def _why_inconclusive(subject: Subject) -> str:
    attribute = subject.attribute
    direction = rows = None
    if attribute.needs_favourable:
        flagged = next(rule for rule in subject.rules if rule.flagged)
        direction = (
            f"The impact ratio is below the limit of {subject.ratio_limit} if "
            f"{subject.outcome(flagged.favourable)} is favourable, but is not flagged the other "
            "way. Say which applies with --favourable high or --favourable low."
        )
    if attribute.rows_to_settle:
        rows = f"About {counted(attribute.rows_to_settle)} in all would be likely to settle it."
    unsettled = (
        "No difference is both beyond a limit and more than chance, but one beyond a limit "
        "cannot be ruled out."
    )
    return sentences(direction or unsettled, rows)
