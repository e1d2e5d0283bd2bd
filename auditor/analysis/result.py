"""The result of an audit, which is also the layout of report.json.

Renderers see nothing else, so a saved report renders again without the data. Nothing here
grows with the number of rows. An undefined figure is `None`, and so is any mean, curve or
score of a group under `MIN_DESCRIBED_ROWS` people, since it would describe individuals.
"""

from typing import Literal

from msgspec import Struct

from auditor.data.record import InputRecord
from auditor.settings import Direction, Settings, Ties

SCHEMA_VERSION = 1
MIN_DESCRIBED_ROWS = 10

Verdict = Literal["clear", "inconclusive", "flagged"]


class Interval(Struct, frozen=True, kw_only=True):
    value: float
    low: float
    high: float


class Gap(Interval, frozen=True, kw_only=True):
    """The DP distance between two groups."""

    chance: float
    # Where the gap is widest, a larger share of `higher` than of `lower` lies above `at`.
    higher: str
    lower: str
    at: float | None
    higher_share_above: float
    lower_share_above: float
    wasserstein: float | None  # the mean distance between same-rank scores, in their own units
    flagged: bool  # beyond the limit, and beyond chance
    cleared: bool  # the whole interval is within the limit


class Ratio(Struct, frozen=True, kw_only=True):
    """A group's rate of one outcome over the reference group's."""

    rate: float
    value: float | None  # None if the reference's rate is 0
    low: float | None
    high: float | None
    p_value: float | None  # None for the reference itself
    below_limit: bool
    # The group against which the ratio is below the limit by more than chance: usually the
    # reference, but it may be a larger group with a slightly lower rate.
    flagged_against: str | None
    one_person_crosses: bool  # one different outcome would carry the ratio across the limit


class RatioRule(Struct, frozen=True, kw_only=True):
    """The impact ratios of an attribute, taking one direction as favourable."""

    favourable: Direction
    reference: str  # the group with the highest rate
    lowest: str  # the flagged group with the lowest ratio, else the lowest of headline size
    flagged: bool
    level: float  # a p-value under this is more than chance; the intervals use it too
    unknown_range: tuple[float, float] | None  # of `lowest`, wherever the unknown rows belong


class Accuracy(Struct, frozen=True, kw_only=True):
    """Errors on the rows with labels. Those in units are None if scores and labels differ in
    scale (deciles against 0/1), and the last four need a 0/1 label."""

    rows: int
    bias: float | None  # mean of prediction − label
    mae: float | None
    mse: float | None
    relative_mse: float | None  # over the variance of all these groups' labels
    auc: float | None
    calibration_error: float | None  # mean |score − observed rate| over ten equal-width bins
    true_positive_rate: float | None
    false_positive_rate: float | None


class Group(Struct, frozen=True, kw_only=True):
    name: str
    parts: tuple[str, ...]  # one name a column
    rows: int
    share: float  # by weight, of the rows of known group
    effective_size: float
    small: bool  # under --min-group: listed, but it does not set the headline
    mean: float | None
    median: float | None
    label_mean: float | None
    smd: float | None  # Cohen's d against the attribute's smd_reference
    rate_high: float
    impact_ratio: float | None  # in the --favourable direction
    ratio_high: Ratio | None  # None when every row is on one side of the cutoff
    ratio_low: Ratio | None
    accuracy: Accuracy | None


class Curves(Struct, frozen=True, kw_only=True):
    """ECDFs on one grid: `y[i][j]` is the share of `groups[i]` at or below `x[j]`."""

    groups: list[str]  # at most six: the lead pair, the widest pair, then the largest
    x: list[float]  # every value if there are few, else a grid that leaves out the far tails
    discrete: bool  # x holds every value, so the curves are steps
    y: list[list[float]]


class RatioCurve(Struct, frozen=True, kw_only=True):
    """The lowest impact ratio among the groups of headline size, at each cutoff."""

    cutoffs: list[float]  # strictly above is high
    share_high: list[float]  # of all rows
    high: list[float | None]  # with high favourable
    low: list[float | None]


class Stratum(Struct, frozen=True, kw_only=True):
    name: str
    rows: int
    share: float
    dp: Gap | None  # None if it has too few rows of two groups


class Control(Struct, frozen=True, kw_only=True):
    """DP within each value of --control."""

    column: str
    strata: list[Stratum]
    rows_unknown: int
    bands: bool  # the strata are bands of a number
    groups: list[str]  # those compared in some stratum, always with the lead pair
    raw_dp: float | None  # between those groups on the same rows, with the strata taken together
    dp: float | None  # mean over the assessed strata, weighted by their shares
    chance: float | None  # the same mean of their chance levels
    share_assessed: float  # the rows that were compared


class GroupChange(Struct, frozen=True, kw_only=True):
    """What one blend does to one group's held-out rows."""

    name: str
    rows: int
    mean_change: float | None
    mean_abs_change: float | None
    rate_high: float  # at the audit's cutoff, which does not move
    ratio_high: float | None
    ratio_low: float | None
    crossed_up: int
    crossed_down: int
    accuracy: Accuracy | None


class ScanPoint(Struct, frozen=True, kw_only=True):
    alpha: float
    dp: float
    relative_mse: float | None
    distortion: float | None  # mean squared change over the predictions' variance
    auc: float | None  # in the scan, only when it is the cost axis
    reversed_share: float  # rows that changed places with another of their group


class ScanStep(ScanPoint, frozen=True, kw_only=True):
    dp_low: float  # the band: least and most over the splits
    dp_high: float


class Point(ScanPoint, frozen=True, kw_only=True):
    """A named alpha, measured exactly on the held-out rows."""

    mse: float | None
    explained_variance_lost: float | None  # None if the model explains none
    mean_change: float
    mean_abs_change: float
    rows_clipped: int
    ratio_high: float | None  # the lowest among the groups
    ratio_low: float | None
    dp_range: tuple[float, float] | None  # over the splits; None with one split
    alpha_range: tuple[float, float] | None  # over the splits, for the optimum and least
    groups: list[GroupChange]


class Optimum(Point, frozen=True, kw_only=True):
    confirmed: bool  # it beats alpha = 1 by more than the held-out chance level
    on_edge: bool  # the scan ended here, so the minimum may lie beyond


class OtherGroup(Struct, frozen=True, kw_only=True):
    """A group too small for the before and after figures, set against the largest one."""

    name: str
    rows: int
    held_out_rows: int
    against: str
    dp_before: float | None  # None if it has too few held-out rows, or was not calibrated
    dp_after: float | None
    chance: float | None


class Frame(Struct, frozen=True, kw_only=True):
    """The ECDFs at one alpha of the scan, on the grid and groups of `CorrectionResult.before`."""

    alpha: float
    y: list[list[float]]


class Mark(Struct, frozen=True, kw_only=True):
    """Where held-out ECDFs are furthest apart, and their heights there."""

    at: float
    low: float
    high: float


class CorrectionResult(Struct, frozen=True, kw_only=True):
    """The barycenter correction, measured on rows that it was not fitted on."""

    source: Literal["random", "split", "saved"]
    splits: int
    ties: Ties
    groups: list[str]  # those that the figures cover
    share_covered: float  # of the rows of known group
    other_groups: list[OtherGroup]
    calibration_rows: int  # of the covered groups, as is the next
    held_out_rows: int
    chance: float
    # Whether DP at alpha = 1 is within chance, with ties drawn even if `ties` keeps them, since
    # no refit would close their gap. None for a random split, which cannot show drift.
    holds: bool | None
    cost_axis: Literal["relative_mse", "auc", "distortion"]
    share_drawn: float  # rows whose value depended on a draw among ties
    rows_beyond_range: int
    wild_scores: int  # so far out that the fit and these figures leave them aside
    scan: list[ScanStep]
    scan_error: float  # the most that the scan's DP is off up to alpha = 1; 0 when exact
    scan_error_above_1: float
    original: Point
    full: Point
    optimum: Optimum
    least: Point | None
    least_reason: Literal["too_few_rows", "never_within_limit"] | None
    saved: Point | None  # at the alpha in the file given to --using
    before: Curves | None
    after: Curves | None  # at alpha = 1, on the same grid
    widest_before: Mark | None
    widest_after: Mark | None
    frames: list[Frame]  # every 0.05, and the named points


class Attribute(Struct, frozen=True, kw_only=True):
    """One sensitive column, or their intersection. Figures outside `correction` use every row."""

    columns: list[str]
    verdict: Verdict
    flagged_by: list[Literal["dp", "ratio"]]
    whole_interval_beyond: bool  # for a flagged gap or ratio; False if only the estimate is
    needs_favourable: bool  # the ratio rule flags one direction, and none was given
    rows_to_settle: int | None  # if inconclusive for want of rows: about how many, in all
    too_small: list[str]  # groups too small to clear
    rows: int
    rows_unknown: int
    groups: list[Group]
    empty_groups: list[str]  # cells of an intersection with no rows (the first 50)
    dp: Gap  # the widest pair among groups of headline size
    lead: Gap  # the pair whose gap is best established: the text leads with it
    pairs: list[Gap]  # best established first, at most 100
    pairs_compared: int
    label_dp: Gap | None  # as `dp`, for the labels
    lead_label_dp: Gap | None  # between the labels of the lead pair
    ratio_high: RatioRule | None  # None when every row is on one side of the cutoff
    ratio_low: RatioRule | None
    ratio_curve: RatioCurve | None  # None for decisions
    smd_reference: str
    curves: Curves | None
    label_curves: Curves | None
    control: Control | None
    decisions_to_change: float | None  # for 0/1 decisions: least share that gives equal rates
    correction: CorrectionResult | None
    correction_reason: str | None  # a sentence, when there is no correction
    means_rounded: bool = False  # so that a withheld mean cannot be found by subtraction


class Cutoff(Struct, frozen=True, kw_only=True):
    """What counts as a high score."""

    value: float
    source: Literal["threshold", "median", "decisions"]
    inclusive: bool  # a score equal to the value is high
    share_high: float


class Category(Struct, frozen=True, kw_only=True):
    parts: tuple[str, ...]
    rows: int
    selected: int
    rate: float
    impact_ratio: float | None  # None if omitted
    under_two_percent: bool


class CategoryTable(Struct, frozen=True, kw_only=True):
    columns: list[str]
    categories: list[Category]
    rows_unknown: int


class LocalLaw144(Struct, frozen=True, kw_only=True):
    """The tables of New York City's bias audit: each attribute, then their intersection."""

    rate: Literal["selection", "scoring"]
    favourable: Direction  # high, as the rules have it, unless --favourable says low
    tables: list[CategoryTable]


class AuditResult(Struct, frozen=True, kw_only=True):
    schema_version: int
    verdict: Verdict
    created: str  # ISO 8601, UTC
    versions: dict[str, str]
    settings: Settings  # as given; `input` has the columns that were chosen
    input: InputRecord
    using_sha256: str | None
    score_kind: Literal["decisions", "scores"]
    label_kind: Literal["binary", "numeric"] | None
    cutoff: Cutoff
    rows_calibrating: int  # under --split: rows that only calibrate, out of input.rows_used
    attributes: list[Attribute]  # in --group order, the intersection last
    intersection_skipped: str | None  # the reason, as a sentence
    local_law_144: LocalLaw144 | None
