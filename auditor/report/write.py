"""Writing a report's files, so that a failure leaves an earlier report whole."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from auditor.core.errors import AuditError
from auditor.core.options import declared
from auditor.core.output_folder import locked, publish
from auditor.core.roles import given_for
from auditor.core.settings import Settings
from auditor.core.source_options import is_url
from auditor.report.formats import render
from auditor.report.text import listed
from auditor.report.trend import Filing
from auditor.results.audit import AuditResult

Say = Callable[[str], None]

# With or without a list of what was written, these would be taken for part of the new report.
USUAL_FILES = ("report.html", "report.pdf", "report.json")
_SECONDS_FOR_ANOTHER_RUN = 60


def write_report(
    result: AuditResult,
    out: Path,
    *,
    inputs: Collection[Path] = (),
    say: Say = lambda line: None,
) -> list[Path]:
    """Write the formats that the settings name into `out`, and return their paths."""
    return write_documents(*report_files(result, Filing()), out, inputs=inputs, say=say)


def write_documents(
    contents: Mapping[str, bytes],
    pdf_error: AuditError | None,
    out: Path,
    *,
    inputs: Collection[Path] = (),
    say: Say = lambda line: None,
) -> list[Path]:
    """Write what could be rendered, even if the PDF could not. `say` is told of renamed files."""
    if contents:
        _write_files(contents, out, inputs, say)
    paths = [out / name for name in contents]
    if pdf_error:
        written = listed([str(path) for path in paths]) or "nothing"
        raise AuditError(f"{pdf_error} Written without it: {written}.")
    return paths


def named_files(files: Iterable[str], settings: Settings) -> list[Path]:
    """What a run reads, and so must not replace."""
    paths = list(files)
    for name, option in declared(Settings).items():
        if option.path:
            paths += given_for(settings, name)
    return [Path(path).expanduser() for path in paths if path and not is_url(path)]


def report_files(result: AuditResult, filing: Filing) -> tuple[dict[str, bytes], AuditError | None]:
    """By name, with the JSON last, since it marks a report as complete; and why there is no PDF."""
    contents, pdf_error = render(result, filing)
    return {f"report.{kind}": content for kind, content in contents.items()}, pdf_error


def _write_files(
    contents: Mapping[str, bytes], out: Path, inputs: Collection[Path], say: Say
) -> None:
    refusal = f"Another run is writing to {out}."
    try:
        with locked(out, patience=_SECONDS_FOR_ANOTHER_RUN, refusal=refusal):
            notes = publish(out, contents, outdated=USUAL_FILES, inputs=inputs)
    except OSError as error:
        advice = ""
        if isinstance(error, PermissionError):
            advice = " If one of its files is open in a viewer, close it."
        raise AuditError(f"Cannot write the report to {out}: {error.strerror}.{advice}") from None
    for note in notes:
        say(note)
