"""A saved correction on new rows: from the command line, in Python, and in the report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import ks_2samp

import auditor


def people(seed, gap=1.0, spread=1.0, rows=8000):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.5
    return pd.DataFrame(
        {
            "who": np.arange(rows),
            "sex": np.where(male, "m", "f"),
            "age": rng.integers(18, 70, rows),
            "risk": 10 + rng.normal(gap * male, np.where(male, spread, 1)).round(1),
        }
    )


def fair(path="o.csv"):
    return pd.read_csv(path, dtype=str)["fair_prediction"].to_numpy(float)


@pytest.fixture
def saved(run):
    """The rows, and the values that they got when c.json was fitted."""
    people(0).to_csv("p.csv", index=False)
    run(
        "correct p.csv --prediction risk --group sex --group age:40 --id who --alpha 0.8 --seed 5 "
        "--save c.json --out o.csv"
    )
    return people(0), fair()


def test_saved_settings_apply_to_any_batch(run, saved):
    data, expected = saved
    for rows in ([17], data.index[data["sex"] == "f"][::-1]):
        data.loc[rows].to_csv("n.csv", index=False)
        run("correct n.csv --using c.json --out o.csv")
        assert_array_equal(fair(), expected[rows])


def test_python_gives_the_same_values(saved):
    data, expected = saved
    correction = auditor.Correction.load("c.json")
    assert_array_equal(correction.apply(data["risk"], data, ids=data["who"]), expected)
    unnamed = data[["sex", "age"]].to_numpy()
    assert_array_equal(correction.apply(data["risk"], unnamed, ids=data["who"]), expected)


@pytest.mark.parametrize("named", [True, False])
def test_a_file_from_python_serves_the_commands(run, named):
    data = people(0)
    form = pd.Series if named else np.asarray
    correction = auditor.Correction.fit(form(data["risk"]), form(data["sex"]))
    correction.save("c.json")
    data.to_csv("p.csv", index=False)
    options = "--using c.json" + ("" if named else " --prediction risk")
    run(f"correct p.csv {options} --seed 4 --id who --out o.csv")
    reseeded = auditor.Correction(seed=4).fit(data["risk"], data["sex"])
    assert_array_equal(fair(), reseeded.apply(data["risk"], data["sex"], ids=data["who"]))
    run(f"report p.csv {options} --format json --out r")
    assert auditor.Report.load("r/report.json").attributes[0].correction.holds


def test_options_overrule_the_saved_ones(run, saved):
    data, expected = saved
    data.rename(columns={"age": "years", "who": "key"}).to_csv("n.csv", index=False)
    assert "overrule" in run("correct n.csv --using c.json --out o.csv", code=2).err
    line = "correct n.csv --using c.json --out o.csv --group years --group sex --id key"
    run(line)
    assert_array_equal(fair(), expected)
    run(f"{line} --alpha 0")
    assert_array_equal(fair(), data["risk"])
    run(f"{line} --ties keep")
    assert data.assign(fair=fair()).groupby(["sex", "age", "risk"])["fair"].nunique().max() == 1


def test_an_unseen_group(run, saved):
    Path("n.csv").write_text("who,sex,age,risk\n1,x,30,9.5\n2,F,30,9.5\n")
    assert "'x × under 40'" in run("correct n.csv --using c.json --out o.csv", code=2).err
    said = run("correct n.csv --using c.json --out o.csv --unseen keep")
    assert "1 of an unseen group ('x × under 40')" in said.out
    assert fair()[0] == 9.5 != fair()[1]


def test_the_report_measures_the_values_that_users_get(run, saved):
    new = people(1)
    new.to_csv("n.csv", index=False)
    run("correct n.csv --using c.json --out o.csv")
    run("report n.csv --using c.json --format json,html --out r")
    measured = json.loads(Path("r/report.json").read_text())["attributes"][-1]["correction"]
    cells = [values for _, values in pd.Series(fair()).groupby([new["sex"], new["age"] < 40])]
    widest = max(ks_2samp(a, b, method="asymp").statistic for a in cells for b in cells)
    assert (measured["saved"]["alpha"], measured["saved"]["dp"]) == (0.8, pytest.approx(widest))


@pytest.mark.parametrize(
    ("drift", "holds", "confirmed"),
    [({}, True, False), ({"spread": 2}, False, False), ({"gap": 1.4}, False, True)],
)
def test_drift(tmp_path, drift, holds, confirmed):
    old = people(0)
    auditor.Correction.fit(old["risk"], old["sex"]).save(tmp_path / "c.json")
    measured = auditor.audit(people(1, **drift), using=tmp_path / "c.json").attributes[0].correction
    assert (measured.holds, measured.optimum.confirmed) == (holds, confirmed)


def test_the_papers_own_predictions(run, real_data):
    path = real_data / "crime_paper_authors_rf.csv"
    run(f"correct '{path}' --prediction Y_pred --group S --split split --out o.csv")
    test = pd.read_csv("o.csv").query("split == 'test'")
    assert auditor.dp_distance(test["Y_pred"], test["S"]) == pytest.approx(0.602, abs=0.001)
    assert auditor.dp_distance(test["fair_prediction"], test["S"]) == pytest.approx(0.09, abs=0.02)
    assert ((test["fair_prediction"] - test["Y"]) ** 2).mean() == pytest.approx(0.032, abs=0.002)
