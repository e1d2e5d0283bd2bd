"""Ordinary files whose gap is hidden unless the way they were made is noticed."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from auditor import InputError, audit
from auditor.correctors.run import run_correction
from auditor.prepare.no_score import likely_codes, outermost

ROWS = 12_000


@pytest.fixture
def fair():
    rng = np.random.default_rng(1)
    return pd.DataFrame({"score": rng.random(ROWS), "sex": np.tile(["F", "M"], ROWS // 2)})


@pytest.mark.parametrize(("models", "offer"), [(60, "by="), (1200, "where=")])
def test_many_models_are_not_pooled(fair, models, offer):
    with pytest.raises(InputError, match=f"has {models} values") as stop:
        audit(fair.assign(model_id=np.arange(ROWS) % models))
    assert offer in str(stop.value).splitlines()[-1]


@pytest.mark.parametrize("code", [-1, -9, -99, -999, -9999, -99999, 99, 999, 9999, 99999])
def test_a_code_for_no_score_does_not_dilute_the_gap(fair, code):
    score = (fair.score + 0.3 * (fair.sex == "F")).where(fair.index < 2400, code)
    coded = fair.assign(score=score)
    with pytest.raises(InputError, match="marks a row with no score"):
        audit(coded, favourable="low")
    assert audit(coded, favourable="low", missing=f"score={code}").verdict == "flagged"
    assert audit(coded, favourable="low", missing="score=").input.rows_used == ROWS


@pytest.mark.parametrize("dask", [None, "local"])
@pytest.mark.parametrize(
    ("values", "offer"),
    [
        ([-1, *range(1, 11)], "['score=-1']"),  # deciles
        ([*range(300, 851, 10), 999], "['score=999']"),
        ([-1, *range(300, 851, 10), 9999], "['score=-1', 'score=9999']"),
        ([0, 1, 99], "['score=99']"),
        ([-1, 0, 1], "['score=-1']"),
        ([-2, -1, *range(1, 11)], "['score=-2', 'score=-1']"),
        ([*[-2, -1] * 10, *range(101)], "['score=-2', 'score=-1']"),
        ([-9, -8, -7, *range(101)], "['score=-9', 'score=-8', 'score=-7']"),
        ([-99, -1, *np.linspace(0, 1, 11)], "['score=-99', 'score=-1']"),
        ([-998, *np.linspace(-3, 3, 61)], "['score=-998']"),
        ([-2, *np.linspace(0, 1, 101)], "['score=-2']"),
        ([*range(300, 931, 10), 999], "['score=999']"),
        ([*range(300, 851, 10), 999, 9999], "['score=999', 'score=9999']"),
        ([*range(300, 851, 10), 9002, 9003], "['score=9002', 'score=9003']"),
        ([*range(100), 9998, 9999], "['score=9998', 'score=9999']"),
        ([*range(1, 11), 77, 88], "['score=77', 'score=88']"),
    ],
)
def test_a_code_beside_a_scale_stops_the_audit(fair, tmp_path, values, offer, dask):
    data = fair.assign(score=np.resize(values, ROWS)).sort_values("score")
    for number, start in enumerate(range(0, ROWS, 500)):  # some hold nothing but the code
        data[start : start + 500].to_csv(tmp_path / f"{number}.csv", index=False)
    with pytest.raises(InputError, match="marks a row with no score") as stop:
        audit(tmp_path, dask=dask)
    assert str(stop.value).endswith(f"missing={offer}")


@pytest.mark.parametrize(
    "values",
    [
        [-1, 1],
        range(-2, 3),
        range(-3, 21),
        range(-9, 10),
        range(-99, 100),
        [-5, 0, 5, 10],
        [0, 500, 1000, 2000],
        [*[0] * 100, *range(1000, 50_000, 500)],  # many are offered nothing
        [*[0] * 100, *np.linspace(0.05, 1, 96)],
        [9, 19, 49, 99],
        [249, 449, 749, 999],
        np.linspace(-1, 1, 201),
        range(100),
        range(1000),
        [499, 999, 1999, 9999],
        [*np.linspace(0, 1, ROWS - 1), 9999],  # one stray is a wild score
    ],
)
def test_the_end_of_a_scale_is_no_code(fair, values):
    assert audit(fair.assign(score=np.resize(values, ROWS))).input.rows_used == ROWS


@pytest.mark.parametrize("seed", range(20))
def test_the_codes_found_do_not_depend_on_how_rows_are_divided(seed):
    rng = np.random.default_rng(seed)
    scale = [range(1, 11), range(300, 851), range(101), range(-3, 21)][seed % 4]
    codes = rng.choice([-9999, -99, -9, -2, -1, 0, 999, 9998, 9999], rng.integers(4))
    scores = np.sort(rng.choice([*scale, *codes.repeat(len(scale) // 3)], 5000)).astype(float)
    parts = np.split(scores, np.sort(rng.integers(5000, size=8)))
    together = sum(map(outermost, parts), Counter())
    many = len(scale) > 10
    assert likely_codes(together, many, False) == likely_codes(outermost(scores), many, False)


@pytest.fixture
def coded(fair):
    return fair.assign(score=fair.score.where(fair.index < 2400, -1))


@pytest.mark.parametrize("step", [1, 50])
def test_a_zero_far_below_the_scale_is_for_the_user_to_explain(fair, step):
    refused = (fair.sex == "F") & (fair.index < 2000)
    data = fair.assign(score=np.where(refused, 0, 300 + fair.score * 550 // step * step))
    with pytest.raises(InputError, match=r"refusal, give missing='score='.*'score=0'\.$"):
        audit(data)
    assert audit(data, missing="score=", favourable="high").verdict == "flagged"
    assert audit(data, missing="score=0").input.rows_used == ROWS - 1000


def test_a_candidates_code_for_no_score_stops_the_audit(fair, coded):
    with pytest.raises(InputError, match="'other' holds -1") as stop:
        audit(fair.assign(other=coded.score), candidate="other")
    assert str(stop.value).endswith("missing=['other=-1']")


def test_reading_groups_as_written_does_not_make_a_code_a_score(coded):
    with pytest.raises(InputError, match="marks a row with no score"):
        audit(coded, missing="")


def test_a_code_that_is_named_as_positive_is_a_class(fair):
    data = fair.assign(score=np.resize([1, 2, 99], ROWS))
    assert audit(data, positive="score=99").input.rows_used == ROWS


@pytest.mark.parametrize("code", [0, -1])
def test_the_labels_positive_class_is_still_a_code_among_the_scores(fair, code):
    score = (300 + 550 * fair.score).where(fair.index < 2400, code)
    data = fair.assign(score=score, label=np.resize([code, 1, 1], ROWS))
    with pytest.raises(InputError, match=f"'score' holds {code}"):
        audit(data, positive=str(code))


def test_a_column_whose_name_holds_an_equals_sign_takes_the_offer(coded):
    data = coded.rename(columns={"score": "P(y=1)"})
    assert audit(data, prediction="P(y=1)", missing="p(y=1)=-1").input.rows_used == 2400
    assert audit(data, prediction="P(y=1)", where="P(y=1)!=-1").input.rows_used == 2400


def test_a_correction_is_not_fitted_on_a_code(coded, tmp_path):
    coded.to_csv(tmp_path / "coded.csv", index=False)
    source, options = [tmp_path / "coded.csv"], {"out": str(tmp_path / "out.csv")}
    with pytest.raises(InputError, match="--missing score=-1"):
        run_correction(source, options, print)
    run_correction(source, options | {"missing": "score=-1"}, print)
    assert pd.read_csv(tmp_path / "out.csv").iloc[:, -1].count() == 2400


def test_choosing_rows_by_model_must_leave_one_model(fair):
    data = fair.assign(model=np.resize(["old", "a", "b"], ROWS))
    with pytest.raises(InputError, match="has 2 values"):
        audit(data, where="model!=old")
    assert audit(data, where="model=a").input.rows_used == ROWS // 3


@pytest.mark.parametrize(
    "name",
    [
        "applicant_race",
        "race_category",
        "EEO Race",
        "Race Group",
        "selfReportedRace",
        "applicant_race-1",
        "applicant_race_name_1",
    ],
)
def test_an_attribute_with_a_longer_name_is_audited_too(fair, name):
    data = fair.assign(**{name: np.where(fair.score > 0.5, "White", "Black")})
    result = audit(data, favourable="high")
    assert (result.input.groups, result.verdict) == (["sex", name], "flagged")


def test_every_column_that_tells_models_apart_is_checked(fair):
    with pytest.raises(InputError, match="'model_version' has 2 values"):
        audit(fair.assign(model_name="gbm", model_version=fair.index // 6000))


def test_an_ethnicity_does_not_stand_for_a_race(fair):
    data = fair.rename(columns={"sex": "Ethnicity"}).assign(**{"EEO Race/Ethnicity": fair.sex})
    assert audit(data).input.groups == ["Ethnicity", "EEO Race/Ethnicity"]


def test_a_column_that_may_be_an_attribute_is_named(fair):
    data = fair.assign(race_at_hire="White", age=40)
    assert "Not taken for groups: 'race_at_hire'." in repr(audit(data))
    assert "Not taken" not in repr(audit(data, groups="sex"))


def test_an_attribute_is_audited_once_and_only_if_it_is_the_persons(fair):
    others = dict.fromkeys(["sex_code", "interviewer_race", "customer_group", "age_code"], 1)
    assert audit(fair.assign(**others)).input.groups == ["sex"]


def test_rows_are_chosen_beside_a_column_of_binary_views(fair):
    table = pa.Table.from_pandas(fair.assign(kept=fair.index < 3000))
    people = pa.array([b"%d" % row for row in range(ROWS)], pa.binary_view())
    assert audit(table.append_column("id", people), where="kept=1").input.rows_used == 3000


@pytest.mark.parametrize(("weight", "verdict"), [(2, "clear"), (100, "inconclusive")])
def test_unscored_rows_count_by_their_weight(fair, weight, verdict):
    unscored = fair.index % 100 == 0  # 120 of the 6,000 women
    data = fair.assign(score=fair.score.mask(unscored), w=np.where(unscored, weight, 1))
    result = audit(data, weight="w", favourable="high")
    assert result.verdict == verdict
    share = round(120 * weight / (120 * weight + 5880), 3)
    assert result.input.left_out[0].weight_share_by_group == {"sex": {"F": share}}
