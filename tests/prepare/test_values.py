"""--missing, --positive and --where, and the wording of errors for other readers."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.core.group_spec import GroupSpec
from auditor.core.keywords import in_keywords, keyword_errors
from auditor.core.options import parse_options
from auditor.core.settings import Settings
from auditor.prepare.load import read_input


def test_missing_codes_hold_in_one_column_or_in_all(load):
    content = (
        "score,label,sex,age\n1,-1.0,a,30\n8888,1,b,40\n-1,0,8888,50\nERR,1,b,30\n3,1,b,8888\n"
    )
    rows, record = load(content, missing=["8888", "label=−1", "score=err"], control="age:35")
    np.testing.assert_equal([rows.scores, rows.labels], [[1, -1, 3], [np.nan, 0, 1]])
    assert rows.attributes[0].codes.tolist() == [0, -1, 1]
    np.testing.assert_equal(rows.controls["age"], [30, 50, np.nan])
    assert [(each.rows, each.by_group) for each in record.left_out] == [(2, {"sex": {"b": 2}})]


def test_a_missing_code_makes_strangers_of_ids(load):
    assert load("id,score,sex\n0,1,a\n0,2,b\n7,3,a\n", id="id", missing="id=0").rows.persons is None


@pytest.mark.parametrize(
    ("scores", "labels", "positive", "expected"),
    [
        ("0 1 2", None, ["1"], ("0 1 0", None)),
        ("Low Medium High", None, ["medium", "High"], ("0 1 1", None)),
        ("1 3 3", None, ["1", "2"], ("1 0 0", None)),
        ("1 2 2", "2 1 2", ["2"], ("0 1 1", "1 0 1")),
        ("1 2 9", "2 1 2", ["2"], ("1 2 9", "1 0 1")),
        ("1 2 9", "0 1 1", ["score=9"], ("0 0 1", "0 1 1")),
        ("yes no no", "bad good bad", ["good"], ("1 0 0", "0 1 0")),
        ("hire drop drop", "bad good so-so", ["good", "hire"], ("1 0 0", "0 1 0")),
        ("1 0 0", "yes no yes", ["no"], ("0 1 1", "0 1 0")),
        ("1 2 3", ">=5 <5 unknown", [">=5"], ("1 2 3", "1 0 nan")),
    ],
)
def test_positive_values_make_decisions(scores, labels, positive, expected, load):
    cells = zip(scores.split(), (labels or "0 0 0").split(), "aab", strict=True)
    content = "score,label,sex\n" + "".join(",".join(row) + "\n" for row in cells)
    rows = load(content, positive=positive, label="label" if labels else "").rows
    wanted = [text and [float(value) for value in text.split()] for text in expected]
    np.testing.assert_equal([rows.scores, rows.labels], wanted)


def test_words_are_settled_over_all_files(write):
    files = [write("score,sex\nLow,a\n", "1.csv"), write("score,sex\nHigh,b\n,b\n", "2.csv")]
    assert read_input(files, SampleOptions(positive=("High",))).load().rows.scores.tolist() == [
        0,
        1,
    ]


PLACES = (
    'score,sex,city,year\n1,F,"Bonn, DE",1\n2,M,Rome,1\nvoid,Female,Oslo,2\n4,F,,2\n,M,Rome,2\n'
)


@pytest.mark.parametrize(
    ("where", "scores", "excluded"),
    [
        (['city="bonn, de", Rome'], [1, 2], 2),
        (["City!=Oslo"], [1, 2, 4], 1),
        (["city!=Oslo", "year=1.0"], [1, 2], 3),
        (["city=Rome,"], [2, 4], 2),
        (["score!=void,1"], [2, 4], 2),
    ],
)
def test_where_keeps_rows_and_accounts_for_the_others(where, scores, excluded, load):
    rows, record = load(PLACES, where=where)
    assert rows.scores.tolist() == scores
    assert [each.rows for each in record.left_out if each.on_request] == [excluded]
    assert record.rows_read == 5 == record.rows_used + sum(each.rows for each in record.left_out)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (pd.to_datetime(["2026-01-01", "2026-01-01", "2026-02-01"]), "2026-01-01"),
        ([True, True, False], "1"),
        ([1, 1, 0], "True"),
        (np.array([0.7, 0.7, 0.2], "f4"), "0.7"),
    ],
)
def test_where_finds_a_value_in_a_typed_column(column, value):
    frame = pd.DataFrame({"score": [1, 2, 3], "sex": list("abb"), "x": column})
    assert read_input(frame, SampleOptions(where=(f"x={value}",))).load().rows.scores.tolist() == [
        1,
        2,
    ]


def test_python_and_toml_may_give_values_as_numbers():
    options = parse_options(SampleOptions, {"positive": [1, 2], "missing": -1})
    assert (options.positive, options.missing) == (("1", "2"), ("-1",))


def test_excluded_rows_are_counted_by_group(load):
    asked, unscored = load(PLACES, where="city!=Oslo").record.left_out
    assert (asked.by_group, unscored.by_group) == ({"sex": {"Female": 1}}, {"sex": {"M": 1}})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "city"}, "not of the form"),
        ({"where": "year>=1"}, "not of the form"),
        ({"where": "town=Rome"}, "no column 'town'"),
        ({"where": "city=Paris"}, "No row .* meets --where"),
        ({"missing": "scor=void"}, "Did you mean 'score'"),
        ({"prediction": "city", "positive": ["Rome", "Olso"]}, "Did you mean 'Oslo'"),
        ({"prediction": "year", "positive": "year=7"}, "has no '7'"),
        ({"positive": "city=Rome"}, "is none of them"),
    ],
)
def test_mistakes_in_these_options_stop_the_run(options, message, load):
    with pytest.raises(InputError, match=message):
        load(PLACES, **options)


@pytest.mark.parametrize(
    ("content", "options", "stored"),
    [
        ("score,sex\n1,a\nSmith,b\n", {}, "preds.csv, line 3, column 'score': the value is not"),
        ("score,sex,w\n1,a,-4711\n", {"weight": "w"}, "preds.csv, line 2, column 'w': the value"),
        ("score,sex\nSmith,a\nJones,b\n", {}, "The column 'score' holds words"),
        ("score,sex\n1,Smith\n", {}, "The column 'sex' has fewer than two groups"),
        ("Smith,4711,f\nJones,12,m\n", {}, "No column of preds.csv has"),
        ("Smith,4711,f\nJones,12,m\n", {"prediction": "p"}, "There is no column 'p' in preds.csv"),
    ],
)
def test_a_stored_error_has_no_cell_and_no_folder(content, options, stored, write):
    with pytest.raises(InputError) as stop:
        read_input(write(content, "my data/preds.csv"), SampleOptions(**options)).load()
    text = stop.value.for_storing()
    assert text.startswith(stored)
    assert not any(part in text for part in ("Smith", "4711", "/"))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give --max-dp 0.2.", "Give max_dp=0.2."),
        ("Give --label '', or --group age:25,40.", "Give label='', or groups='age:25,40'."),
        ("--dask reads files (--favourable high).", "dask reads files (favourable='high')."),
        ("Leave out --no-correction first.", "Leave out no_correction=True first."),
        ("Give --using FILE or --id 'x'.", "Give using=FILE or id='x'."),
        ("A person's '--id 7' isn't in a--id or --id.csv.", None),
        ('The group "it\'s --seed 3" has --gate.', None),
    ],
)
def test_python_gets_its_own_keywords(message, expected):
    assert in_keywords(message, Settings) == (expected or message)


def test_python_gets_an_offer_in_keywords(load):
    with pytest.raises(InputError) as stop, keyword_errors(Settings):
        load("x,z\n1.5,a\n2.5,b\n")
    assert str(stop.value).endswith("prediction='x', groups=['z']")


@pytest.mark.parametrize(
    ("text", "columns", "spec"),
    [
        ("age: 30, 50", (), GroupSpec("age", (30, 50))),
        ("code:EACH", (), GroupSpec("code", each=True)),
        ("q1: sex", (), GroupSpec("q1: sex")),
        ("wave:2", ["Wave:2"], GroupSpec("wave:2")),
        ("wave:2", ["wave", "wave2"], GroupSpec("wave", (2,))),
        ("a:b:-1.5", ["a:b"], GroupSpec("a:b", (-1.5,))),
    ],
)
def test_a_group_spec_reads_back_from_its_text(text, columns, spec):
    assert GroupSpec.parse(text, columns) == GroupSpec.parse(str(spec), columns) == spec


def test_one_column_of_a_later_file_cannot_stand_for_two(write):
    files = [write("score,SCORE,sex\n1,0,a\n", "1.csv"), write("score,sex\n2,b\n", "2.csv")]
    with pytest.raises(InputError, match=r"2\.csv has one column for 'score', 'SCORE'"):
        read_input(files, SampleOptions(prediction="score", label="SCORE"))


def test_where_refuses_values_on_several_lines(load):
    with pytest.raises(InputError, match="not one line of values"):
        load(PLACES, where=["city=Rome\nOslo"])


def test_where_and_missing_blank_a_column_of_string_views():
    sex, city = (pa.array(list(letters), pa.string_view()) for letters in ("abxb", "rrro"))
    table = pa.table({"score": [1, 2, 3, 4], "sex": sex, "city": city})
    rows = read_input(table, SampleOptions(where=("city=r",), missing=("x",))).load().rows
    assert rows.attributes[0].codes.tolist() == [0, 1, -1]
