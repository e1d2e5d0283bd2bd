import datetime
import re
import tomllib

import pytest

from auditor.batch import starter
from auditor.batch.config import load_batch
from auditor.batch.starter import write_starter
from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.prepare.load import read_input


def test_the_starter_runs_as_it_is(project):
    project.export("pricing", gap=0.3)
    assert project.command("init", project.path("pricing").name).wait() == 0
    text = project.config.read_text()
    assert tomllib.loads(text)["audit"] == [
        {
            "name": "pricing",
            "input": "pricing-2026-01-01.csv",
            "prediction": "y_pred",
            "groups": ["sex"],
        }
    ]
    assert '# input = "pricing-{date}.csv"' in text
    project.config.write_text(text.replace('# format = ["html"]', 'format = ["json"]'))
    assert project.run().status == "flagged"


def test_odd_names_and_found_bands_are_written_exactly(project):
    file = project.folder / 'con.{x} & "y".csv'
    column = "a\\b <'é'> α = 1"
    file.write_text(f"{column},age\n" + "".join(f"{n},{n % 101}\n" for n in range(505)), "utf-8")
    config = project.folder / "jobs" / "audits.toml"
    write_starter(str(file), SampleOptions(prediction=column, groups=("age",)), config)
    audit = load_batch(config, datetime.date(2026, 1, 1)).audits[0]
    assert audit.inputs == [f"{config.parent}/../{file.name}"]
    assert (audit.settings.prediction, audit.settings.groups) == (column, ("age:25,50,75",))


def test_segments_and_joined_files_are_written_out(project):
    rows = "".join(f"{n},{n},{'ab'[n // 50]}\n" for n in range(100))
    project.path("a").write_text("person,y_pred,region\n" + rows)
    people = project.folder / "people.csv"
    people.write_text("person,sex\n" + "".join(f"{n},{'fm'[n % 2]}\n" for n in range(100)))
    options = SampleOptions(by=("region",), join=(str(people),), on=("person",))
    write_starter(str(project.path("a")), options, project.config)
    audit = tomllib.loads(project.config.read_text())["audit"][0]
    assert (audit["by"], audit["join"], audit["groups"]) == (["region"], ["people.csv"], ["sex"])


def test_a_database_keeps_its_user_and_loses_its_password(project, monkeypatch):
    project.export("a")
    whole = read_input([str(project.path("a"))], SampleOptions())
    monkeypatch.setattr(starter, "read_input", lambda files, options: whole)
    url = "postgresql://reader:hunter2@warehouse/risk?sslmode=require"
    write_starter(None, SampleOptions(sql="SELECT 1", database=url), project.config)
    audit = tomllib.loads(project.config.read_text())["audit"][0]
    assert audit["database"] == url.replace(":hunter2", "")


def test_a_file_is_never_overwritten(project):
    project.export("a")
    project.config.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_starter(str(project.path("a")), SampleOptions(), project.config)
    assert project.config.read_text() == "mine"


def test_unknown_columns_get_a_command_to_try(project):
    project.export("a", column="branch")
    message = project.command("init", project.path("a").name).communicate()[1]
    assert re.search("audit init .* --group branch", message)
    assert not project.config.exists()
