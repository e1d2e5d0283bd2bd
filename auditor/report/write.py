"""Writing a report's files, so that a failure leaves an earlier report whole."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from auditor.core.errors import AuditError
from auditor.core.options import declared
from auditor.core.output_folder import locked, publish
from auditor.core.roles import given_for
from auditor.core.settings import Settings
from auditor.core.source_options import is_url
from auditor.report.formats import Rendered
from auditor.report.text import listed

Say = Callable[[str], None]

# With or without a list of what was written, these would be taken for part of the new report.
USUAL_FILES = ("report.html", "report.pdf", "report.json")
_SECONDS_FOR_ANOTHER_RUN = 60


def write_files(
    rendered: Rendered, out: Path, inputs: Collection[Path] = (), say: Say = lambda line: None
) -> list[Path]:
    """Write what could be rendered, even if the PDF could not. `say` is told of renamed files."""
    notes, refusal = [], f"Another run is writing to {out}."
    try:
        if rendered.files:
            with locked(out, patience=_SECONDS_FOR_ANOTHER_RUN, refusal=refusal):
                notes = publish(out, rendered.files, outdated=USUAL_FILES, inputs=inputs)
    except OSError as error:
        advice = ""
        if isinstance(error, PermissionError):
            advice = " If one of its files is open in a viewer, close it."
        raise AuditError(f"Cannot write the report to {out}: {error.strerror}.{advice}") from None
    for note in notes:
        say(note)
    paths = [out / name for name in rendered.files]
    if rendered.pdf_error:
        written = listed([str(path) for path in paths]) or "nothing"
        raise AuditError(f"{rendered.pdf_error} Written without it: {written}.")
    return paths


def named_files(files: Iterable[str], settings: Settings) -> list[Path]:
    """What a run reads, and so must not replace."""
    paths = list(files)
    for name, option in declared(Settings).items():
        if option.path:
            paths += given_for(settings, name)
    return [Path(path).expanduser() for path in paths if path and not is_url(path)]
