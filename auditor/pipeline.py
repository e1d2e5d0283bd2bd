"""From input and settings to a result: the one path that every interface takes."""

import hashlib
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from auditor.analysis.audit import Progress, audit_sample
from auditor.analysis.result import AuditResult
from auditor.correction.fitted import FittedCorrection
from auditor.correction.storage import load_correction
from auditor.data.load import Source, load_sample
from auditor.data.sample import Sample
from auditor.errors import InputError
from auditor.settings import Settings


def run_audit(
    source: Source, settings: Settings, progress: Progress = lambda stage: None
) -> AuditResult:
    saved = using_sha256 = None
    reading = settings
    if settings.using:
        saved = load_correction(Path(settings.using))
        using_sha256 = hashlib.sha256(Path(settings.using).read_bytes()).hexdigest()
        reading = structs.replace(
            settings,
            prediction=settings.prediction or saved.columns.prediction,
            groups=settings.groups or saved.columns.groups,
            id=saved.columns.id if settings.id is None else settings.id,
        )
    progress("Reading")
    if settings.dask is None:
        sample = load_sample(source, reading)
    else:
        from auditor.cluster.load import load_summary

        sample = load_summary(source, reading, settings.dask)
    return audit_sample(sample, settings, saved and _bound(saved, sample), using_sha256, progress)


def _bound(saved: FittedCorrection, sample: Sample) -> FittedCorrection:
    """The saved correction, naming the attributes of this sample that it corrects.

    Columns that were renamed since, or never had names, are matched by their order.
    """
    audited = {factor.specs[0].casefold(): factor.specs[0] for factor in sample.attributes}
    specs = tuple(audited.get(spec.casefold(), "") for spec in saved.columns.groups)
    if not specs or not all(specs):
        specs = tuple(audited.values())
    if len(specs) != len(saved.groups[0].parts):
        raise InputError(
            f"The saved correction is for {len(saved.groups[0].parts)} attribute(s) "
            f"{list(saved.columns.groups)}, and this audit has {list(specs)}. "
            "Give the same columns with --group."
        )
    return replace(saved, columns=replace(saved.columns, groups=specs))
