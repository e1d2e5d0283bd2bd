import os
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import structs

from auditor.analysis.storage import to_json
from auditor.core.errors import AuditError, InputError
from auditor.report.formats import report_files
from auditor.report.write import write_files
from tests.report.conftest import two_groups


@pytest.fixture
def write(audited, tmp_path):
    def written(mode="constant", **settings):
        result = audited(mode)
        settings = structs.replace(result.settings, **{"format": ("html", "json"), **settings})
        return write_files(
            report_files(structs.replace(result, settings=settings)), tmp_path / "out"
        )

    return written


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_it_writes_the_formats_asked_for_with_the_json_last(write, tmp_path, monkeypatch):
    landed, swap = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda draft, to: landed.append(swap(draft, to)))
    paths = write(format=("json", "html"))
    assert paths == landed[-2:] == [tmp_path / "out/report.html", tmp_path / "out/report.json"]
    assert set(contents(tmp_path / "out")) == {path.name for path in paths}


def test_an_earlier_runs_other_formats_are_set_aside(write, tmp_path):
    earlier = write()[0].read_bytes()
    write("needs_favourable", format=("json",))
    found = contents(tmp_path / "out")
    assert set(found) == {"earlier-report.html", "report.json"}
    assert found["earlier-report.html"] == earlier


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space left on device"), AuditError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failed_run_leaves_the_earlier_report_whole(write, tmp_path, monkeypatch, fault, raised):
    write()
    earlier, write_bytes = contents(tmp_path / "out"), Path.write_bytes

    def fail_on_html(path, content):
        write_bytes(path, content[:100])
        if path.suffix == ".html":
            raise fault

    monkeypatch.setattr(Path, "write_bytes", fail_on_html)
    with pytest.raises(raised):
        write("needs_favourable")
    assert contents(tmp_path / "out") == earlier


def test_without_pango_the_rest_is_written_and_the_message_says_what_to_install(tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library libpango-1.0-0')")
    two_groups().to_csv(tmp_path / "preds.csv", index=False)
    run = subprocess.run(
        [sys.executable, "-m", "auditor", "report", "preds.csv", "--out", "out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "apt install libpango" in run.stderr
    assert "report.html" in run.stderr
    assert "Traceback" not in run.stderr
    assert set(contents(tmp_path / "out")) == {"report.html", "report.json"}


@pytest.mark.parametrize(
    ("kind", "unwanted"),
    [
        ("json", {"matplotlib", "weasyprint"}),
        ("html", {"matplotlib.pyplot", "weasyprint"}),
    ],
)
def test_a_format_imports_only_what_it_needs(audited, tmp_path, kind, unwanted):
    result = audited("plain")
    result = structs.replace(result, settings=structs.replace(result.settings, format=(kind,)))
    (tmp_path / "saved.json").write_bytes(to_json(result))
    script = """
import sys, pathlib
from auditor.analysis import storage
from auditor.report import formats, terminal, write
from auditor.results.audit import AuditResult
saved = storage.load_report(pathlib.Path("saved.json"), AuditResult)
formats.preload(saved.settings.format)
write.write_files(formats.report_files(saved), pathlib.Path("out"))
terminal.summary(saved)
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert not unwanted & set(loaded.split())


def test_a_house_style_replaces_or_extends_single_files(write, tmp_path):
    (tmp_path / "sections").mkdir()
    (tmp_path / "house.css").write_text("h1 { color: teal }")
    (tmp_path / "sections/sign_off.html").write_text(
        '{% include "built-in/sections/sign_off.html" %}<p>Filed by {{ settings.author }}</p>'
    )
    page = write(templates=str(tmp_path), author="Risk & Audit")[0].read_text(encoding="utf-8")
    for part in ("color: teal", "Reviewed by", "Filed by Risk &amp; Audit", "Method and limits"):
        assert part in page


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        (None, "", "needs a folder"),
        ("styles.css", "", "replaces no template"),
        ("report.html", "\n{% if %}", "report.html is broken at line 2"),
        ("report.html", "{{ result.verdit }}", "verdit"),
    ],
)
def test_a_bad_house_style_is_an_input_error(write, tmp_path, name, source, message):
    folder = tmp_path / "house"
    if name:
        folder.mkdir()
        (folder / name).write_text(source)
    with pytest.raises(InputError, match=message):
        write(templates=str(folder))
    assert not (tmp_path / "out").exists()
