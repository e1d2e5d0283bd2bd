"""From input and settings to a result: the one path that every interface takes."""

from collections.abc import Callable
from functools import partial

from auditor.analysis.audit import Progress, audit_input
from auditor.core.errors import InputError
from auditor.core.rows import Segment
from auditor.core.settings import Settings
from auditor.correctors.fitted import FittedCorrection
from auditor.correctors.storage import load_correction
from auditor.correctors.using import reading_settings
from auditor.io.sources import Source
from auditor.prepare.load import WholeInput, read_input
from auditor.results.audit import AuditResult


def run_audit(
    source: Source, settings: Settings, progress: Progress = lambda stage: None
) -> AuditResult:
    if any(settings.by):
        raise InputError("--by gives several audits, and this takes one. Choose it with --where.")
    saved = load_correction(settings.using) if settings.using else None
    progress("Reading")
    return audit_input(_read(source, settings, saved).load(), settings, saved, progress)


def segment_audits(
    source: Source, settings: Settings, progress: Progress = lambda stage: None
) -> list[tuple[Segment, Callable[[], AuditResult]]]:
    """Read once, and give each segment of --by with the call that audits it."""
    saved = load_correction(settings.using) if settings.using else None
    progress("Reading")

    def audit(segment: Segment) -> AuditResult:
        progress(f"Auditing {', '.join(segment.values.values())}")
        return audit_input(segment.load(), settings, saved)

    return [
        (segment, partial(audit, segment)) for segment in _read(source, settings, saved).segments()
    ]


def _read(source: Source, settings: Settings, saved: FittedCorrection | None) -> WholeInput:
    reading = reading_settings(saved, settings) if saved else settings
    known_groups = saved.known_groups if saved else ()
    if reading.dask is None:
        return read_input(source, reading, known_groups)
    from auditor.cluster.load import summarise_input

    return summarise_input(source, reading, known_groups)
