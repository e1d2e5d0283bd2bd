"""The sentences that the log, the index and the summaries share."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator

from auditor.batch.standing import STATUSES, AttributeStanding, Standing, Status, Summary
from auditor.report import numbers
from auditor.report.text import counted, crossed, listed, names, sentences

COLUMNS = ("Model", "Verdict", "Attribute", "DP", "Limit", "Change")
_TALLIED = {"error": "with an error", "accepted": "accepted under an exception"}


def tally(statuses: Iterable[Status]) -> str:
    counts = Counter(statuses)
    parts = [f"{counts[each]} {_TALLIED.get(each, each)}" for each in STATUSES if counts[each]]
    return f"{counted(counts.total(), 'audit')}: {listed(parts)}."


def movement(summary: Summary) -> str:
    """The morning's question: did any model get worse?"""
    worse = [standing.name for standing in summary.audits if standing.worsened]
    if worse:
        return f"Worse by more than chance: {listed(worse, 10)}."
    compared = [
        any(each.change and each.change.comparable for each in standing.attributes)
        and not standing.same_input_as
        for standing in summary.audits
    ]
    if not any(compared):
        return "No model can be compared with an earlier period."
    which = "model" if all(compared) else "model that can be compared"
    return f"No {which} got worse by more than chance."


def backfill(summary: Summary) -> str | None:
    if summary.run.date == summary.date:
        return None
    return (
        f"The last run filled in {summary.run.date}. The index and summaries show "
        f"{summary.date}, the latest date."
    )


def unlisted(summary: Summary) -> str | None:
    if not summary.unlisted:
        return None
    return (
        f"Left out, as this TOML file does not list them: {listed(summary.unlisted, 20)}. If "
        "another file runs those audits, give each file its own out, since they overwrite each "
        "other’s index and summaries. If they are retired, move their folders away."
    )


def verdict(of: Standing | AttributeStanding) -> str:
    return f"{of.verdict}, accepted" if of.status == "accepted" else of.status


def dp(attribute: AttributeStanding) -> str:
    return numbers.beside_limit(attribute.dp.value, attribute.limit, 3)


def change(attribute: AttributeStanding) -> tuple[str, str]:
    """The headline's change since the previous period, and how to read it."""
    step = attribute.change
    if step is None:
        return numbers.MISSING, "first period"
    if not step.comparable:
        reading = "not comparable"
    elif step.beyond_chance:
        reading = f"{'worse' if step.beyond_chance.worse else 'better'}, beyond chance"
    else:
        reading = "within chance" + ", but drifting up" * attribute.worsened
    return numbers.fixed(step.dp_change, signed=True), reading


def cells(standing: Standing) -> list[str]:
    """One for each of `COLUMNS`."""
    attribute = standing.foremost
    if attribute is None:
        return [standing.name, verdict(standing), *[numbers.MISSING] * 4]
    amount, reading = change(attribute)
    moved = f"{amount} ({'same input' if standing.same_input_as else reading})"
    figures = [dp(attribute), numbers.limit(attribute.limit)]
    last = moved if attribute.change else reading
    return [standing.name, verdict(standing), attribute.name, *figures, last]


def line(standing: Standing) -> str:
    name, status, attribute, gap, limit, moved = cells(standing)
    if standing.foremost is None:
        return f"{name}: {status}"
    return f"{name}: {status}; DP {gap} by {attribute}, limit {limit}; {moved}"


def notes(standing: Standing) -> list[str]:
    """Whatever a reader should know beyond the figures."""
    found = [standing.error] if standing.error else []
    for attribute in standing.attributes:
        found += [f"{attribute.name}: {note}" for note in attribute_notes(attribute, standing)]
    if standing.same_input_as:
        found.append(
            f"The input is byte for byte that of {standing.same_input_as}. "
            "The export may have stalled."
        )
    if standing.settings_changed:
        found.append(_settings_changed(standing.previous, standing.settings_changed))
    if standing.dropped:
        dropped = listed([crossed(columns) for columns in standing.dropped], 10)
        found.append(f"Audited on {standing.previous}, but no longer: {dropped}.")
    return found + standing.warnings


def _settings_changed(since: datetime.date | None, settings: list[str]) -> str:
    return f"Settings changed since {since}: {listed(settings, 10)}."


def attribute_notes(attribute: AttributeStanding, standing: Standing) -> Iterator[str]:
    for moved, shift in attribute.moves:
        yield (
            f"The gap between {names(shift.groups)} {'widened' if shift.worse else 'narrowed'} "
            f"from {numbers.fixed(shift.before)} to {numbers.fixed(shift.after)} since "
            f"{moved.since}{', step by step' * (moved is attribute.drift)}. "
            f"Chance explains up to {numbers.fixed(shift.chance)}."
        )
    step = attribute.change
    if step and step.settings_changed and step.since != standing.previous:
        yield _settings_changed(step.since, step.settings_changed)
    if step and not step.comparable and not step.settings_changed:
        yield f"The groups or the kind of prediction differ from those of {step.since}."
    if attribute.flagged_by == ["ratio"]:
        yield f"Flagged for its impact ratio of {numbers.fixed(attribute.impact_ratio, 2)}."
    if attribute.verdict == "clear" and attribute.too_small:
        yield f"Clear, except for {names(attribute.too_small, 4)}, too small to tell."
    if attribute.exception:
        yield _exception(attribute)
    elif attribute.status == "flagged" and len(attribute.columns) > 1:
        failing = [each for each in standing.attributes if each.status == "flagged"]
        if len(failing) == 1 and any(each.status == "accepted" for each in standing.attributes):
            yield "An exception for one attribute does not cover the intersection."


def _exception(attribute: AttributeStanding) -> str:
    exception = attribute.exception
    assert exception
    assert attribute.exception_state
    ceiling = numbers.limit(exception.ceiling)
    passes = "is" if attribute.verdict == "flagged" else "may be"
    state = {
        "accepted": f"Accepted up to DP {ceiling} until {exception.expires}.",
        "expired": f"Its exception expired after {exception.expires}.",
        "above_ceiling": f"A gap {passes} above its exception’s ceiling of {ceiling}.",
        "below_floor": f"The impact ratio is below its exception’s floor, {exception.ratio_floor}.",
        "unused": "Its exception is not needed in this period.",
    }[attribute.exception_state]
    reason = " ".join(exception.reason.split())
    return sentences(state, f"Approver: {exception.approver.rstrip('.')}.", f"Reason: {reason}")
