"""Counts and ids that could be misread without any error."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.prepare.load import read_input
from auditor.prepare.persons import keys_of


def test_a_count_with_a_thousands_point_is_not_read_as_a_few(load):
    table = "sex,y_pred,count\nm,1,2.000\nm,0,500\nf,1,300\nf,0,1.000\n"
    with pytest.raises(InputError, match="--decimal"):
        load(table, count="count")
    assert load(table, count="count", decimal=",").record.rows_used == 3800


@pytest.mark.parametrize("total", ["Both", "All racial groups", "Combined"])
def test_a_row_for_everybody_is_not_counted_again(total):
    table = pd.DataFrame({"sex": ["f", "m", total], "hired": [30, 40, 70], "of": [100, 100, 200]})
    with pytest.raises(InputError, match="looks like a total"):
        read_input(table, SampleOptions(prediction="hired", out_of="of")).load()


def test_categorical_ids_are_read_across_chunks():
    names = np.array([f"person {number}" for number in range(300)]).reshape(3, 100)
    chunks = pa.chunked_array([pa.array(pd.Categorical(part)) for part in names])
    assert (keys_of(chunks) == keys_of(pa.chunked_array([names.ravel()]))).all()
