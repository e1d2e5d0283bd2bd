"""A reader that has gone, as after `| head`, must not cost the files."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "written"), [("report", "report.json"), ("compare", "comparison.json")]
)
def test_the_files_are_written_though_nobody_reads_the_summary(write_preds, command, written):
    preds = write_preds()
    out = preds.parent / "out"
    flags = ["--label", "", "--candidate", "y_true", "--format", "json", "--out", out]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        subprocess.run([sys.executable, "-m", "auditor", command, preds, *flags], stdout=pipe)
    assert (out / written).is_file()
