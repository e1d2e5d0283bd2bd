"""What holds for the whole audit, whichever attribute is being measured."""

from dataclasses import dataclass

from auditor.core.settings import Settings
from auditor.correctors.fitted import FittedCorrection
from auditor.rules.comparison import Outputs
from auditor.rules.rates import is_high, share_high
from auditor.stats.arrays import Floats, Mask
from auditor.stats.distribution import Distribution


@dataclass(frozen=True)
class Context:
    settings: Settings
    attributes: int  # how many share the false-alarm rate, the intersection included
    outputs: Outputs
    saved: FittedCorrection | None

    @property
    def labels_match_scale(self) -> bool:
        """False for a 0/1 label against scores outside 0 to 1."""
        return self.outputs.label_kind != "binary" or self.outputs.scores_expect_labels

    def is_high(self, scores: Floats) -> Mask:
        return is_high(scores, self.outputs.cutoff)

    def rate_high(self, scores: Distribution) -> float:
        return share_high(scores, self.outputs.cutoff.value, self.outputs.cutoff.inclusive)
