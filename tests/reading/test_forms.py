"""Every way of saving one table gives the same sample."""

import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.io.sources import sha256_of
from auditor.prepare.load import read_input

HEADER = ["y_true", "y_pred", "sex"]
ROWS = [
    [1, 1234.5, "männlich"],
    [0, 0.25, "weiblich"],
    [1, -3.0, "weiblich"],
    [0, 20.0, "männlich"],
]
COLUMNS = {name: [row[place] for row in ROWS] for place, name in enumerate(HEADER)}
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def text(delimiter=",", cell="{}", header=HEADER, **columns):
    rows = [header, *zip(*(COLUMNS | columns).values(), strict=True)]
    return "".join(delimiter.join(map(cell.format, row)) + "\n" for row in rows)


def scores(*values):
    return text(cell='"{}"', y_pred=values)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(COLUMNS | columns), content := io.BytesIO())
    return content.getvalue()


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("preds.csv", content)
        archive.writestr("__MACOSX/._preds.csv", "")
    return packed.getvalue()


CLEAN = text()
TOP, BODY = CLEAN.split("\n", 1)
JSON_LINES = "\n".join(map(json.dumps, RECORDS))
FORMS = {
    "clean": CLEAN,
    "semicolons": text(";"),
    "tabs": text("\t"),
    "pipes": text("|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "quoted": text(cell='"{}"'),
    "spaces": text(cell=" {} "),
    "spaces around quotes": text(cell=' "{}" '),
    "header case": text(header=["Y_TRUE", "Y Pred", "Sex"]),
    "blank rows": f"\n{TOP}\n\n   \n{BODY}\n\n",
    "bare separators": f"{TOP}\n,,\n{BODY},,\n,,,,\n",
    "bare separators of the right width": f"{CLEAN},,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": TOP + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in header": f"{TOP},\n{BODY}",
    "index column": pd.DataFrame(COLUMNS).to_csv(),
    "unnamed columns": text(header=[*HEADER, "", "", "", ""], **dict.fromkeys("abcd", range(4))),
    "title": f"Scores, by sex\n\n{CLEAN}",
    "padded title": f"Scores,,\n,,\n{CLEAN}",
    "export details": f"Exported by,Ann\nRows,4\nColumn,score\n{CLEAN}",
    "two header rows": f"Outcome,Model,Person\n{CLEAN}",
    "sep line": "sep=;\n" + text(";"),
    "total": f"{CLEAN}Total,1251.75,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "line break in a cell": text(header=[*HEADER, "note"], note=['"a\nb"', "", '"x,y"', '5" tall']),
    "decimal commas": text(";").replace(".", ","),
    "quoted decimal commas": scores("1234,5", "0,25", "-3", "20"),
    "thousands commas": scores("1,234.50", "0.25", "-3", "20"),
    "thousands points": scores("1.234,5", "0,25", "-3", "20"),
    "thousands spaces": scores("1\u202f234,5", "0,25", "−3", "20"),
    "thousands apostrophes": scores("1'234.5", "0.25", "-3", "20"),
    "dollars": scores("$1,234.50", "$ 0.25", "-$3", "$20"),
    "accounting": scores("$1,234.50", "$0.25", "($3.00)", "$20.00"),
    "euros": scores("1.234,50\xa0€", "0,25 €", "-3 €", "20 EUR"),
    "percent": scores("123450%", "25 %", "-300%", "2e3%"),
    "yes and no": text(y_true=["yes", "No", "YES ", "no"]),
    "true and false": text(y_true=["True", "FALSE", "true", "False"]),
    "spellings": text(sex=["männlich", "WEIBLICH ", "weiblich", "ma\u0308nnlich"]),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 with a title": f"Scores\n{CLEAN}  \n".encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "lz4": pa.compress(CLEAN.encode(), "lz4", asbytes=True),
    "zipped workbook": zipped(workbook(data=[HEADER, *ROWS])),
    "zip": zipped(CLEAN),
    "parquet": parquet(),
    "parquet types": parquet(
        y_true=[True, False, True, False],
        y_pred=[Decimal(str(score)) for score in COLUMNS["y_pred"]],
        sex=pa.array(COLUMNS["sex"], pa.large_string()).dictionary_encode(),
    ),
    "json lines": JSON_LINES,
    "json lines of mixed types": JSON_LINES.replace("0.25", '"0.25"'),
    "json array": json.dumps(RECORDS, indent=2),
    "excel": workbook(data=[HEADER, *ROWS]),
    "excel with extras": workbook(
        about=[["Made by", "Ann"]], data=[["Scores"], [], HEADER, *ROWS, [], ["Total", 1251.75]]
    ),
}


def assert_is_the_table(sample):
    assert sample.record.rows_read == sample.record.rows_used == 4
    assert sample.rows.scores.tolist() == COLUMNS["y_pred"]
    assert sample.rows.labels.tolist() == COLUMNS["y_true"]
    (sex,) = sample.rows.attributes
    assert [sex.names[code].lower() for code in sex.codes] == COLUMNS["sex"]


@pytest.mark.parametrize("form", FORMS)
def test_form(form, load):
    assert_is_the_table(load(FORMS[form]))


@pytest.mark.parametrize("form", ["clean", "gzip", "parquet", "excel", "json lines"])
def test_standard_input(form, monkeypatch, load):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    sample = read_input("-", SampleOptions()).load()
    assert_is_the_table(sample)
    assert sample.record.sha256 == load(content).record.sha256


FRAMES = {
    "pandas": pd.DataFrame(COLUMNS),
    "pandas index": pd.DataFrame(COLUMNS).set_index("sex"),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas mixed": pd.DataFrame(COLUMNS | {"y_pred": [1234.5, "0.25", -3, 20]}),
    "pandas lost category": pd.DataFrame(
        COLUMNS | {"y_true": pd.Categorical(["yes", "no"] * 2, ["no", "maybe", "yes"])}
    ),
    "polars": pl.DataFrame(COLUMNS),
    "polars categories": pl.DataFrame(COLUMNS).cast({"sex": pl.Categorical, "y_pred": pl.Float32}),
    "arrow slice": pa.concat_tables([pa.table(COLUMNS)] * 3).combine_chunks().slice(4, 4),
    "mapping": COLUMNS,
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frame(kind):
    assert_is_the_table(read_input(FRAMES[kind], SampleOptions()).load())


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (text(y_true=["hired", "rejected"] * 2), {"positive": ("Hired",)}),
        (text(y_true=[2, 1] * 2), {"positive": ("2",)}),
        (text(y_true=["no", "yes"] * 2), {"positive": ("no",)}),
        (CLEAN.encode("cp850"), {"encoding": "cp850"}),
        (text(":"), {"delimiter": ":"}),
        (workbook(old=[HEADER, ROWS[0]], new=[HEADER, *ROWS]), {"sheet": "New"}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_form_that_needs_an_option(content, options, load):
    assert_is_the_table(load(content, **options))


def test_several_sheets_of_predictions_need_a_choice(load):
    with pytest.raises(InputError, match=r"'old', 'new'.*--sheet"):
        load(workbook(old=[HEADER, *ROWS], new=[HEADER, *ROWS]))


def test_files_may_differ_in_format_and_column_order(write, tmp_path):
    first = write("sex;Y_PRED;y_true\nmännlich;1234,5;1\nweiblich;0,25;0\n", "a.csv")
    second = write("\n".join(map(json.dumps, RECORDS[2:])), "b.jsonl")
    for source in ([first, second], tmp_path / "[ab].*", tmp_path):
        sample = read_input(source, SampleOptions()).load()
        assert_is_the_table(sample)
        assert sample.record.files == ["a.csv", "b.jsonl"]
        assert sample.record.sha256 == sha256_of([second, first], SampleOptions())


def test_partition_keys_are_columns(tmp_path):
    pq.write_to_dataset(pa.table(COLUMNS), tmp_path, partition_cols=["sex"])
    (tmp_path / "_SUCCESS").touch()
    sample = read_input(tmp_path, SampleOptions()).load()
    assert sample.rows.attributes[0].names == ["männlich", "weiblich"]
    assert sorted(sample.rows.scores[sample.rows.attributes[0].codes == 0]) == [20, 1234.5]


@pytest.mark.parametrize("name", ["蛊驹钢氛", "Томо", "أنثى", "Größe", "№ 2 ㎡"])
def test_utf8_is_never_taken_for_windows_1252(name, load):
    assert name in load("score,sex\n1,a\n" + f"2,{name}\n" * 300).rows.attributes[0].names


LONG = "y_pred,sex\n" + "0.5,a\n0.75,b\n" * 200_000


@pytest.mark.parametrize(
    ("line", "score", "group"),
    [(b'"1,234.5",b', 1234.5, "b"), (b"2,\xe9", 2, "é"), (b" \n,\n2,b", 2, "b")],
)
def test_oddity_far_from_both_ends(line, score, group, load):
    sample = load(LONG.encode() + line + LONG[10:].encode())
    (sex,) = sample.rows.attributes
    assert sample.record.rows_read == 800_001
    assert (sample.rows.scores[400_000], sex.names[sex.codes[400_000]]) == (score, group)


@pytest.mark.parametrize("after", ["\n1,a\n", LONG[10:]], ids=["near the end", "midway"])
def test_open_quote_in_a_long_file(after, load):
    with pytest.raises(InputError, match="line 400002: a quote"):
        load(LONG + '2,"b' + after)
