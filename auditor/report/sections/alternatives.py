"""Other models for the same people: whether one has a smaller gap, and at what cost."""

from auditor.report import numbers
from auditor.report.sections.section import Section
from auditor.report.subject import Subject
from auditor.report.table import Row, Table
from auditor.report.text import quoted, sentences
from auditor.report.wording.alternatives import MEASURES, METHOD, Alternatives
from auditor.results.candidates import Candidate, Change

_READINGS = {
    "less_disparate": "less disparate",
    "no_difference": "no difference shown",
    "more_disparate": "more disparate",
    "not_compared": "not compared",
}


def section(subject: Subject) -> Section | None:
    if not subject.attribute.candidates:
        return None
    alternatives = Alternatives(subject.result, subject.attribute)
    return Section(
        name="alternatives",
        heading="Alternatives",
        finding=alternatives.finding(),
        answer=alternatives.answer(),
        text={
            "swaps": alternatives.best_swaps(),
            "notes": sentences(*alternatives.notes(), METHOD),
        },
        tables={"alternatives": changes_table(alternatives)},
        folded=[swaps_table(alternatives)],
    )


def changes_table(alternatives: Alternatives) -> Table:
    measures = {MEASURES[c.accuracy_measure] for c in alternatives.candidates if c.accuracy_measure}
    accuracy = measures.pop() if measures else "Accuracy"
    head = ["Candidate", "DP distance", "Lowest impact ratio", accuracy, "Reading"]
    rows = [
        Row(
            each.name,
            [
                *map(_cell, (each.dp_change, each.ratio_change, each.accuracy_change)),
                _reading(each),
            ],
            alert=each.reading == "more_disparate",
            notable=each.unsettled_by is not None,
        )
        for each in alternatives.candidates
    ]
    title = f"From {quoted(alternatives.record.prediction)} to each candidate"
    return Table(title, "With the change, and its 95% interval.", head, rows, words=head)


def swaps_table(alternatives: Alternatives) -> Table | None:
    rows = [
        Row(
            each.name,
            [
                own.group,
                f"{own.rows:,}",
                *(numbers.percent(share, 1) for share in alternatives.swapped(own)),
            ],
        )
        for each in alternatives.candidates
        for own in each.swaps
    ]
    head = ["Candidate", "Group", "Rows", "Gain it", "Lose it", "Rate before", "Rate after"]
    weight = alternatives.record.weight
    weighted = f", weighted by {quoted(weight)}" if weight else ""
    title = f"Who would gain or lose {alternatives.outcome}"
    basis = f"Shares of each group{weighted}."
    return Table(title, basis, head, rows, words={"Group"}) if rows else None


def terminal_lines(alternatives: Alternatives) -> list[str]:
    lines = []
    for each in alternatives.candidates:
        lines.append(f"Candidate {quoted(each.name)}: {_reading(each)}")
        changes = {
            "DP": each.dp_change,
            "Impact ratio": each.ratio_change,
            MEASURES.get(each.accuracy_measure or "", ""): each.accuracy_change,
        }
        lines += [
            "  {} {} -> {}, change {} ({} to {})".format(name, *_written(change))
            for name, change in changes.items()
            if change
        ]
        if each.reading == "less_disparate" and not each.viable:
            lines.append(f"  {alternatives.viability(each)}")
        lines += [f"  It {note}." for note in alternatives.notes_on(each)]
    return lines + alternatives.caveats()


def _reading(candidate: Candidate) -> str:
    if candidate.reading == "no_difference" and candidate.unsettled_by:
        return "cannot tell"
    if candidate.reading != "less_disparate" or candidate.viable is None:
        return _READINGS[candidate.reading]
    return f"less disparate, {'viable' if candidate.viable else 'not viable'}"


def _cell(change: Change | None) -> str:
    if change is None:
        return numbers.MISSING
    return "{}\xa0→\xa0{}: {} ({}\xa0to\xa0{})".format(*_written(change))


def _written(change: Change) -> list[str]:
    """Before, after, the change and its two limits."""
    signed = [numbers.fixed(x, signed=True) for x in (change.value, change.low, change.high)]
    return [numbers.fixed(change.before), numbers.fixed(change.after), *signed]
