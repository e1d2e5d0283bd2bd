"""From input and settings to a result: the one path that every interface takes."""

from collections.abc import Callable
from functools import partial

from auditor.analysis.audit import Progress, audit_input
from auditor.core.errors import InputError
from auditor.core.rows import Segment
from auditor.core.settings import Settings
from auditor.correctors.using import SavedForAudit, saved_for_audit
from auditor.io.sources import Source
from auditor.prepare.load import WholeInput, read_input
from auditor.results.audit import AuditResult


def run_audit(
    source: Source, settings: Settings, progress: Progress = lambda stage: None
) -> AuditResult:
    if any(settings.by):
        raise InputError("--by gives several audits, and this takes one. Choose it with --where.")
    using = saved_for_audit(settings)
    progress("Reading")
    return audit_input(_read(source, using).load(), settings, using.saved, using.sha256, progress)


def segment_audits(
    source: Source, settings: Settings, progress: Progress = lambda stage: None
) -> list[tuple[Segment, Callable[[], AuditResult]]]:
    """Read once, and give each segment of --by with the call that audits it."""
    using = saved_for_audit(settings)
    progress("Reading")

    def audit(segment: Segment) -> AuditResult:
        progress(f"Auditing {', '.join(segment.values.values())}")
        return audit_input(segment.load(), settings, using.saved, using.sha256)

    return [(segment, partial(audit, segment)) for segment in _read(source, using).segments()]


def _read(source: Source, using: SavedForAudit) -> WholeInput:
    known_groups = using.saved.known_groups if using.saved else ()
    if using.reading.dask is None:
        return read_input(source, using.reading, known_groups)
    from auditor.cluster.load import summarise_input

    return summarise_input(source, using.reading, known_groups)
