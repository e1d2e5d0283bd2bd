"""audit verify"""

from pathlib import Path
from typing import Annotated

import typer

from auditor.cli.console import progress, show
from auditor.core.errors import DIFFERENCE_EXIT_CODE


def verify(
    report: Annotated[Path, typer.Argument(metavar="REPORT", help="The report.json to check.")],
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="The predictions that it is of.")
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The report's saved correction, if it has moved."),
    ] = None,
    join: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Each file that the report joined, in the same order."),
    ] = None,
    sql: Annotated[
        str | None, typer.Option(metavar="QUERY", help="The report's query, in place of a file.")
    ] = None,
    database: Annotated[str | None, typer.Option(metavar="URL", help="For --sql.")] = None,
) -> None:
    """Repeat an audit with its recorded settings, and say whether every figure matches."""
    from auditor.verification import Inputs, verify_report

    inputs = Inputs(files or [], using, tuple(join or ()), sql, database)
    with progress() as stage:
        verification = verify_report(report, inputs, stage)
    show(*verification.lines())
    if not verification.matches:
        raise typer.Exit(DIFFERENCE_EXIT_CODE)
