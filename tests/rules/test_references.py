"""--reference and --protected choose who is compared with whom."""

import numpy as np
import pytest
from scipy.stats.contingency import odds_ratio
from statsmodels.stats.proportion import proportions_ztest

from auditor.core.errors import InputError
from tests.samples import HIGH, audit, even, first, selection, stack

THREE = selection(Asian=(300, 400), Black=(170, 400), White=(200, 400))


def test_ratios_are_against_the_reference():
    assert [group.impact_ratio for group in first(*THREE).groups][1] == pytest.approx(170 / 300)
    attribute = first(*THREE, reference="white")
    assert [group.impact_ratio for group in attribute.groups] == [1.5, 0.85, 1]
    assert all("White" in (gap.higher, gap.lower) for gap in attribute.pairs)
    assert attribute.pairs_compared == 2


def test_the_figures_that_reviewers_ask_for():
    ratio = first(*THREE, reference="White").groups[1].ratio_high
    assert (ratio.gap, ratio.shortfall) == pytest.approx((-0.075, 30))
    assert ratio.z == pytest.approx(proportions_ztest([170, 200], [400, 400])[0])
    denials = odds_ratio([[230, 170], [200, 200]], kind="sample").statistic
    assert ratio.odds_ratio == pytest.approx(denials)


def test_a_gap_between_two_other_groups_does_not_count_under_a_reference():
    groups = selection(A=(5600, 10_000), B=(4400, 10_000), R=(5000, 10_000))
    assert (first(*groups).verdict, first(*groups, reference="R").verdict) == ("flagged", "clear")


@pytest.mark.parametrize("reference", [None, "B"])
@pytest.mark.parametrize(
    ("favourable", "protected", "verdict"),
    [
        ("high", "A", "clear"),
        ("high", "C", "flagged"),
        ("low", "A", "flagged"),
        ("low", "C", "clear"),
    ],
)
def test_only_the_protected_group_doing_worse_flags(reference, favourable, protected, verdict):
    scores = stack(A=even(3000) + 10.5, B=even(3000) + 10, C=even(3000) + 9.5)
    options = {"favourable": favourable, "protected": protected, "reference": reference}
    assert first(*scores, **options).verdict == verdict
    assert first(*scores, **options, max_dp=0.9, min_ratio=0, max_mean_gap=0.03).verdict == verdict


def test_a_protected_group_is_flagged_for_its_own_side_of_crossing_curves():
    attribute = first(*stack(P=even(3000) * 3 + 0.3, R=even(3000)), protected="P", min_ratio=0)
    assert (attribute.verdict, attribute.lead.lower) == ("flagged", "P")


def test_a_protected_group_too_small_to_tell_is_not_clear():
    scores = stack(A=even(5000), B=even(5000), P=even(40))
    assert (first(*scores).verdict, first(*scores, protected="P").verdict) == (
        "clear",
        "inconclusive",
    )


def test_an_intersections_reference_is_the_cell_of_the_references():
    groups = {"sex": np.tile(["f", "m", "f"], 200), "race": np.repeat(["a", "b", "a"], 200)}
    result = audit(even(600), groups, reference=["m", "race=b"], protected="f", **HIGH)
    assert [each.reference for each in result.attributes] == ["m", "b", "m × b"]
    assert result.attributes[-1].protected == ["f × a", "f × b"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reference": ["A", "B"]}, "one reference"),
        ({"reference": "A", "protected": "A"}, "both"),
        ({"reference": "C"}, "too few people"),
        ({"protected": "D"}, "not a group"),
        ({"protected": "A", "favourable": None}, "which direction"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        first(*stack(A=even(50), B=even(50), C=even(5)), **options)


def test_a_name_that_two_columns_share_needs_its_column():
    groups = {"smoker": ["yes", "no"] * 20, "disabled": ["yes"] * 20 + ["no"] * 20}
    with pytest.raises(InputError, match="smoker=no"):
        audit(even(40), groups, reference="no")


def test_a_protected_cell_never_stands_in_for_the_reference():
    scores, cells = selection(mw=(1650, 3000), fw=(1720, 4000), mb=(1290, 3000), fb=(1500, 3000))
    groups = {"sex": [cell[0] for cell in cells], "race": [cell[1] for cell in cells]}
    result = audit(scores, groups, reference="w", protected="f", **HIGH)
    assert (result.attributes[-1].reference, result.verdict) == ("m × w", "flagged")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_protected_group_that_alone_is_selected_divides_nothing_by_zero():
    scores = selection(P=(300, 300), R=(0, 300))
    labels = np.tile([0.0, 1.0], 300)
    attribute = first(*scores, labels=labels, protected="P", max_error_gap=0.1, **HIGH)
    assert attribute.verdict == "clear"
