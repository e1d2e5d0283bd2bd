"""audit correct"""

from typing import Any

from auditor.cli.console import progress, say, show
from auditor.cli.flags import with_flags
from auditor.cli.report import Files
from auditor.correctors.options import CorrectOptions


@with_flags(CorrectOptions)
def correct(files: Files = None, **given: Any) -> None:
    """Write the rows again, with scores that close the gap between the groups."""
    from auditor.correctors.run import run_correction

    run = run_correction
    if given.get("dask") is not None:
        from auditor.cluster.correct import run_correction_on_cluster

        run = run_correction_on_cluster
    with progress() as stage:
        lines, caution = run(files or [], given, stage)
    show(*lines, *(f"Wrote {given[name]}" for name in ("out", "save") if given.get(name)))
    say(caution)
