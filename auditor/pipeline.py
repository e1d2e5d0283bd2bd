"""From input and settings to a result: the one path that every interface takes."""

import hashlib
from pathlib import Path

from msgspec import structs

from auditor.analysis.audit import Progress, audit_sample
from auditor.analysis.result import AuditResult
from auditor.correction.specs import specs_to_audit
from auditor.correction.storage import load_correction
from auditor.data.load import Source, load_sample
from auditor.data.sample import Sample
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
    return audit_sample(_load(source, reading), settings, saved, using_sha256, progress)


def _load(source: Source, settings: Settings) -> Sample:
    if settings.dask is None:
        return load_sample(source, settings)
    from auditor.cluster.load import load_summary

    return load_summary(source, settings, settings.dask)
