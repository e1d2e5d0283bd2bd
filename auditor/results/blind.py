"""What the group-blind correction does to each feature. correction.json holds the same."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from auditor.core.group_spec import GroupSpec
from auditor.core.names import name_key

_NOTABLE_GAIN = 1.05


class BeforeAndAfter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    before: float
    after: float


class FeatureEffect(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a feature adds to the average score, before and after a full correction.

    For probabilities this is in log-odds. A number's effect is a straight line from knot to knot,
    and flat beyond them.
    """

    name: str
    kind: Literal["number", "category"]
    knots: list[float]  # of a number
    levels: list[str]  # of a category, in order of effect
    cuts: list[float] = []  # of a number that was cut into bands, which are then its levels
    before: list[float]  # at each knot or level
    after: list[float]
    # None where too few people were seen: the feature then makes no change to such a row.
    other: BeforeAndAfter | None  # a rare or new level
    blank: BeforeAndAfter | None
    spread: BeforeAndAfter  # the effect's standard deviation over the calibration rows
    moved: Annotated[float, Meta(ge=0)]  # that of after − before, over that of the scores

    def __post_init__(self) -> None:
        is_number = self.kind == "number"
        points, unused = (self.knots, self.levels) if is_number else (self.levels, self.knots)
        if unused or not len(points) == len(self.before) == len(self.after):
            raise ValueError("each knot of a number, or level of a category, needs its effects")
        if is_number and (not self.knots or self.knots != sorted(set(self.knots))):
            raise ValueError("a number needs knots, in ascending order")
        if self.cuts and (is_number or self.cuts != sorted(set(self.cuts))):
            raise ValueError("only a category has cuts, and they ascend")
        if len(set(map(name_key, self.levels))) < len(self.levels):
            raise ValueError("each level needs a name of its own")

    @property
    def spec(self) -> GroupSpec:
        """How to read the feature in new rows."""
        return GroupSpec(
            self.name, tuple(self.cuts), each=self.kind == "category" and not self.cuts
        )

    @property
    def gains_weight(self) -> bool:
        """Over everybody, or between its ends: one level can rise while the rest are flattened."""
        before, after = (
            max(own, default=0) - min(own, default=0) for own in (self.before, self.after)
        )
        spread = self.spread
        return after > _NOTABLE_GAIN * before or spread.after > _NOTABLE_GAIN * spread.before
