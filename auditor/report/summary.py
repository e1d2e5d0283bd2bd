"""The first page: the questions that a reader with no statistics would ask, and their answers."""

from dataclasses import dataclass, field

from auditor.analysis.result import AuditResult, CorrectionResult
from auditor.report.numbers import MISSING, alpha, fixed, percent
from auditor.report.subject import Subject, subjects
from auditor.report.tables.table import Row, Table
from auditor.report.text import sentences
from auditor.report.wording import correction as correction_wording
from auditor.report.wording import disparity


@dataclass(frozen=True)
class Answer:
    question: str
    figure: str
    figure_name: str
    text: str
    bars: list[tuple[str, float, str]] = field(default_factory=list)  # name, share, as written


def answers(subject: Subject) -> list[Answer]:
    found = [_gap(subject), _ratio(subject)]
    correction = subject.attribute.correction
    if correction:
        return [*found, _cost(subject, correction), _best(subject, correction)]
    share = subject.attribute.decisions_to_change
    figure, name = ("", "") if share is None else (percent(share, 1), "of decisions, at least")
    cost = Answer("What would closing it cost?", figure, name, correction_wording.absent(subject))
    return [*found, cost]


def _gap(subject: Subject) -> Answer:
    attribute = subject.attribute
    lead = attribute.lead
    higher, lower = disparity.shares_above(lead)
    text = sentences(
        disparity.gap(subject),
        f"That difference in shares{'' if subject.decisions else ', the widest at any score,'} "
        "is the demographic parity (DP) distance: 0 is no gap and 1 is no overlap.",
        disparity.gap_in_units(subject),
        disparity.control(subject, attribute.control) if attribute.control else None,
    )
    bars = [
        (lead.higher, lead.higher_share_above, higher),
        (lead.lower, lead.lower_share_above, lower),
    ]
    name = f"DP distance; limit {subject.dp_limit}, chance level {fixed(lead.chance)}"
    return Answer(
        "How large is the gap?", subject.dp(lead.value), name, text, bars if lead.value else []
    )


def _lowest_ratios(subject: Subject) -> str:
    return " / ".join(subject.ratio(subject.lowest(rule).value) for rule in subject.rules)


def _ratio(subject: Subject) -> Answer:
    name = f"lowest impact ratio; limit {subject.ratio_limit}" if subject.rules else ""
    question = "Who gets the favourable outcome?"
    return Answer(question, _lowest_ratios(subject), name, disparity.ratios(subject))


def _costs(correction: CorrectionResult) -> str:
    ends = (correction.original, correction.full)
    return " → ".join(correction_wording.cost_at(correction, point) for point in ends)


def _cost(subject: Subject, correction: CorrectionResult) -> Answer:
    lost = correction.full.explained_variance_lost
    if correction.cost_axis == "relative_mse" and lost is not None and 0 < lost < 1:
        figure, name = percent(lost), "of explained variation lost"
    else:
        figure = correction_wording.cost_at(correction, correction.full)
        before = correction_wording.cost_at(correction, correction.original)
        name = f"{correction_wording.COST_NAMES[correction.cost_axis]}, from {before}"
    text = sentences(
        "We simulated giving every group the same spread of scores, at a strength α from 0 (no "
        "change) to 1 (full) and beyond.",
        correction_wording.effect(subject, correction),
        correction_wording.ties(correction) if correction.ties == "keep" else None,
        correction_wording.movement(correction),
        correction_wording.cost(correction),
    )
    return Answer("What would closing the gap cost?", figure, name, text)


def _best(subject: Subject, correction: CorrectionResult) -> Answer:
    optimum = correction.optimum
    text = sentences(
        correction_wording.best(subject, correction),
        correction_wording.best_is_firm(correction),
        correction_wording.best_varies(correction),
        correction_wording.holds(subject, correction),
    )
    name = "best found" + (
        "" if optimum.alpha == 1 else "; confirmed" if optimum.confirmed else "; not confirmed"
    )
    return Answer("Which strength does best?", f"α = {alpha(optimum.alpha)}", name, text)


def overview(result: AuditResult) -> Table:
    """Every attribute on one line."""
    rows, cost_name = [], "Cost"
    for subject in subjects(result):
        attribute, correction = subject.attribute, subject.attribute.correction
        excepted = attribute.verdict == "clear" and attribute.too_small
        cells = [
            attribute.verdict + (", except small groups" if excepted else ""),
            subject.dp(attribute.lead.value),
            _lowest_ratios(subject) or MISSING,
        ]
        if correction:
            optimum = correction.optimum
            cost_name = correction_wording.COST_NAMES[correction.cost_axis]
            cells += [
                subject.dp(correction.full.dp) + "†" * (correction.holds is False),
                f"{subject.dp(optimum.dp)} ({alpha(optimum.alpha)}){'*' * optimum.confirmed}",
                _costs(correction),
            ]
        rows.append(Row(subject.name, [*cells, *[MISSING] * 3][:6], attribute.verdict == "flagged"))
    corrections = [each.correction for each in result.attributes if each.correction]
    ratio = "Lowest ratio" + ("" if result.settings.favourable else ", high\xa0/\xa0low")
    head = ["Attribute", "Verdict", "DP distance", ratio, "DP at α\xa0=\xa01", "Best DP (its\xa0α)"]
    confirmed = any(each.optimum.confirmed for each in corrections)
    note = sentences(
        "The DP distance is that of each attribute’s best-established pair, on all rows.",
        "The last three columns are the simulated correction, on held-out rows."
        if corrections
        else None,
        "* Confirmed: better than α = 1 by more than chance." if confirmed else None,
        "No best α beats α = 1 by more than chance." if corrections and not confirmed else None,
        "† Does not hold: needs refitting." * any(each.holds is False for each in corrections),
    )
    return Table("", "", [*head, f"{cost_name} at\xa0α\xa0=\xa01"], rows, note, {"Verdict"})
