"""report.json: writing it, and opening what any earlier release wrote."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from auditor.core.files import Decoded, StoredFile, read_stored, validating
from auditor.core.record import InputRecord
from auditor.core.settings import Settings
from auditor.results.audit import SCHEMA_VERSION

_NUMBER_LIST = re.compile(rb"\[\n[-+\d.e,\snul]+\]")


def to_json(result: object) -> bytes:
    """Strict, indented JSON with each curve on one line."""
    indented = msgspec.json.format(msgspec.json.encode(result), indent=1)
    return _NUMBER_LIST.sub(lambda numbers: b"".join(numbers[0].split()), indented) + b"\n"


def load_report(path: Path, view: type[Decoded]) -> Decoded:
    """Read a report.json as `AuditResult`, or faster as a struct with only some of its fields."""
    stored = read_stored(path, SCHEMA_VERSION, "an audit report")
    if stored.version == 1:
        stored = _from_version_1(stored)
    return stored.decode(view)


def _from_version_1(stored: StoredFile) -> StoredFile:
    """The verdict and figures stay as recorded. Only the settings change their form."""
    parts = stored.decode(dict[str, msgspec.Raw])
    with validating(stored.path, stored.what):
        settings, record = (
            msgspec.json.decode(parts.get(key, b"null"), type=dict[str, Any])
            for key in ("settings", "input")
        )
    for name in ("threshold", "control", "positive"):
        settings[name] = [] if settings.get(name) is None else [settings[name]]
    # What version 1 did by default is written out, so that its rows are read as they were.
    settings |= {role: record.get(role) or "" for role in ("prediction", "label", "id", "split")}
    settings["groups"] = settings.get("groups") or record.get("groups")
    settings["positive"] = settings["positive"] or [""]
    settings |= {"missing": ["", f"{settings['prediction']}="], "by": [""], "count": ""}
    changed = {"schema_version": 2, "rules_version": 1, "settings": settings}
    return replace(stored, content=msgspec.json.encode(parts | changed), version=2)


def with_todays_defaults(migrated: Settings, record: InputRecord) -> Settings:
    """A version 1 report's settings as they were given, without what its migration wrote out."""
    found: dict[str, Any] = {role: () if role == "groups" else None for role in record.inferred}
    found |= {role: None for role in ("id", "split") if not getattr(record, role)}
    positive = tuple(filter(None, migrated.positive))
    return msgspec.structs.replace(
        migrated, missing=(), by=(), count=None, positive=positive, **found
    )
