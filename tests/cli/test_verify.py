import json
from pathlib import Path

import pytest

REPORT = Path("preds-audit/report.json")


@pytest.fixture
def audited(run, write_preds):
    file = write_preds()
    run("report", file, "--format", "json", "--seed", "7", "--threshold", "0.2")
    return file


def test_the_same_data_matches_under_another_name(run, audited):
    done = run("verify", REPORT, audited.rename("archived.csv"))
    assert done.code == 0
    assert "Every figure matches" in done.out


def test_an_edited_figure_is_named(run, audited):
    report = json.loads(REPORT.read_text())
    report["attributes"][0]["dp"]["value"] = 0.05
    REPORT.write_text(json.dumps(report))
    done = run("verify", REPORT, audited)
    assert done.code == 3
    assert "The data matches" in done.out
    assert "attributes[0].dp.value: 0.05 in the report" in done.out


def test_reordered_rows_are_other_data_with_the_same_figures(run, audited):
    header, *rows = audited.read_text().splitlines()
    audited.write_text("\n".join([header, *reversed(rows)]))
    done = run("verify", REPORT, audited)
    assert done.code == 3
    assert "The data differs" in done.out
    assert "Every figure matches" in done.out


@pytest.mark.parametrize(
    ("content", "words"), [("{", "damaged"), ('{"schema_version": 99}', "newer release")]
)
def test_an_unreadable_report_is_bad_input(run, audited, content, words):
    REPORT.write_text(content)
    done = run("verify", REPORT, audited)
    assert done.code == 2
    assert words in done.err
