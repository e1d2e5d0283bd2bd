import pandas as pd
import pytest

from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.io import delimited, memory
from auditor.prepare.load import read_input

HEADER = "y_pred,sex,note\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1,f,a\n,,\n,,\n2,m,b\n,,",
        "1,f,a\r\n,,\r\n2,m,b\r\n",
        '1,f,"a\n3,""c""\n"\n2,m,b\n',
        '1,"f",a\n\n2,m,b\n',
        "1,f,a\n\n,,\n2,m,b\n",
    ],
)
def test_bare_separators_and_line_breaks_in_cells_are_no_rows(rows, load):
    sample = load(HEADER + rows)
    assert (sample.record.rows_read, sample.rows.scores.tolist()) == (2, [1, 2])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_bare_separators_need_no_second_parse(end, load, monkeypatch):
    monkeypatch.delattr(delimited, "read_uneven")
    # Over a block, so that a line straddles two.
    rows = ",,\n" + "0.5,f,a\n,,\n0.25,m,b\n" * 60_000 + ",,\n" * 3 + ",,"
    sample = load((",,\n" + HEADER + rows).replace("\n", end))
    assert (sample.record.rows_read, sample.rows.scores.sum()) == (120_000, 45_000)


@pytest.mark.parametrize("rows", [",,\n,,c\n", ',,"c\n,,\n"\n'])
def test_a_row_that_is_blank_only_in_the_used_columns_still_counts(rows, load):
    record = load(HEADER + "1,f,a\n2,m,b\n" + rows).record
    assert (record.rows_read, record.rows_used) == (3, 2)


@pytest.mark.parametrize("pair", [("$1", "€2"), ("1 USD", "2 CHF"), ("$1", "A$2"), ("(£1)", "$2")])
def test_two_currencies_are_an_error(pair, load):
    with pytest.raises(InputError, match=r"line 3, column 'y_pred'.*one currency"):
        load("y_pred,sex\n{},f\n{},m\n".format(*pair))


@pytest.mark.parametrize("pair", [("$1", "2 USD"), ("1 €", "2"), ("1 kr", "2 kr.")])
def test_one_currency_may_be_written_in_two_ways(pair, load):
    assert load("y_pred,sex\n{},f\n{},m\n".format(*pair)).rows.scores.tolist() == [1, 2]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(("available", "warned"), [(10**5, True), (10**6, False)])
def test_too_large_a_file_draws_a_warning(kind, available, warned, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(memory, "memory_bytes", lambda: available)
    monkeypatch.setattr(memory, "_SURELY_FITS_BYTES", 0)
    frame = pd.DataFrame({"y_pred": range(4000), "sex": ["f", "m"] * 2000})
    getattr(frame, f"to_{kind}")(tmp_path / "p", index=False)
    read_input(tmp_path / "p", SampleOptions()).load()
    assert ("--dask local" in caplog.text) == warned
