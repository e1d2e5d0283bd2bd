"""The Python blocks of each page run in order, beside the demo's preds.csv."""

import re
from pathlib import Path

import pytest

from auditor.demo import write_demo

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    write_demo(tmp_path)
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))
        code = compile(lines_above + block[1], page, "exec")
        if "from airflow" not in block[1]:  # not a dependency, so only its syntax is checked
            exec(code, names)
