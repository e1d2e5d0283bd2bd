"""audit init"""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from auditor.cli.console import show
from auditor.cli.flags import with_flags
from auditor.core.column_options import SampleOptions
from auditor.core.options import parse_options


@with_flags(SampleOptions)
def init(
    file: Annotated[
        str | None,
        typer.Argument(metavar="FILE", help="A file of predictions. Leave out with --sql."),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write; it is never overwritten.")
    ] = Path("audits.toml"),
    **given: Any,
) -> None:
    """Write a commented audits.toml for `audit batch`, from the columns of a file."""
    from auditor.batch.starter import write_starter
    from auditor.report.wording.rows import roles

    record = write_starter(file, parse_options(SampleOptions, given), out)
    next_step = f"Wrote {out}. Check it, then run: audit batch {shlex.quote(str(out))}"
    show(f"Columns: {roles(record)}", *record.notes, next_step)
