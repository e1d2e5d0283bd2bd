"""Small files that would take all of a machine are refused, under a cap on memory and time."""

import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from auditor.core.errors import InputError
from auditor.io import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

TOP = b"y_pred,sex\n"
MEGABYTE = b"1,f\n2,m\n" * (1 << 17)
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.prepare.load import read_input
for path in sys.argv[1:]:
    try:
        print(read_input(path, SampleOptions()).load().record.rows_read)
    except InputError as error:
        print(error)
"""


def far_cell():
    book = openpyxl.Workbook()
    book.active.append(["y_pred", "sex"])
    book.active["XFD1048576"] = " "
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_refusals_stay_within_the_caps(write):
    cases = {
        "xz": (lzma.compress(TOP) + lzma.compress(MEGABYTE) * 4000, "unpacks to over 256 MB"),
        "xlsx": (far_cell(), "row 1,048,576 and column 16,384"),
        "row": (gzip.compress(TOP + b"1,f\n2," + b"m" * (20 << 20), 1), "line 3: a row is over"),
        "columns": (TOP + b"1,f" + b"," * 900_000, "20,000 columns"),
        "later columns": (TOP + MEGABYTE + b"," * 900_000 + b"\n1,f\n", "20,000 columns"),
        "nested": (b'{"a": 1}\n{"a": ' + b"[" * 200_000 + b"]" * 200_000 + b"}", "nested"),
        "digits": (TOP + b"1,f\n" + b"1" * 60_000 + b"x,m\n", "line 3"),
        "long cell": (b"y_pred,sex,x\n1,f,a\n2,m," + b"a" * (3 << 20) + b"\n3,f,a\n", "3"),
    }
    paths = [write(content, name) for name, (content, _) in cases.items()]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for line, (_, expected) in zip(done.stdout.splitlines(), cases.values(), strict=True):
        assert expected in line


@pytest.mark.parametrize("names", [["preds.csv"], ["[Content_Types].xml", "xl/workbook.xml"]])
def test_zip_archives_and_workbooks_have_the_same_limit(names, load, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, TOP + MEGABYTE)
    with pytest.raises(InputError, match="200 times its size"):
        load(content.getvalue())
