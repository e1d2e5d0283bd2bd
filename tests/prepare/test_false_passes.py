"""Ordinary files whose gap is hidden unless the way they were made is noticed."""

import numpy as np
import pandas as pd
import pytest

from auditor import InputError, audit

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
        [-1, 0, 1],
        range(-1, 6),
        np.linspace(-1, 1, 201),
        range(100),
        range(1000),
        [499, 999, 1999, 9999],
        [*np.linspace(0, 1, ROWS - 1), 9999],  # one stray is a wild score
    ],
)
def test_the_end_of_a_scale_is_no_code(fair, values):
    assert audit(fair.assign(score=np.resize(values, ROWS))).input.rows_used == ROWS


@pytest.mark.parametrize(("weight", "verdict"), [(2, "clear"), (100, "inconclusive")])
def test_unscored_rows_count_by_their_weight(fair, weight, verdict):
    unscored = fair.index % 100 == 0  # 120 of the 6,000 women
    data = fair.assign(score=fair.score.mask(unscored), w=np.where(unscored, weight, 1))
    result = audit(data, weight="w", favourable="high")
    assert result.verdict == verdict
    share = round(120 * weight / (120 * weight + 5880), 3)
    assert result.input.left_out[0].weight_share_by_group == {"sex": {"F": share}}
