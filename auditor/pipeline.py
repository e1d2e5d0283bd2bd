"""From input and settings to a result: the one path that every interface takes."""

import hashlib
from pathlib import Path

from msgspec import structs

from auditor.analysis.audit import Progress, audit_sample
from auditor.analysis.result import AuditResult
from auditor.correction.specs import aligned, specs_to_audit
from auditor.correction.storage import load_correction
from auditor.data.load import Source, load_sample
from auditor.settings import Settings


def run_audit(
    source: Source, settings: Settings, progress: Progress = lambda stage: None
) -> AuditResult:
    saved = using_sha256 = None
    reading = settings
    if settings.using:
        path = Path(settings.using).expanduser()
        saved = load_correction(path)
        using_sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        reading = structs.replace(
            settings,
            prediction=settings.prediction or saved.columns.prediction,
            groups=specs_to_audit(saved, settings.groups),
            id=saved.columns.id if settings.id is None else settings.id,
        )
    progress("Reading")
    if settings.dask is None:
        sample = load_sample(source, reading)
    else:
        from auditor.cluster.load import load_summary

        sample = load_summary(source, reading, settings.dask)
    if saved:
        saved = aligned(saved, [factor.specs[0] for factor in sample.attributes])
    return audit_sample(sample, settings, saved, using_sha256, progress)
