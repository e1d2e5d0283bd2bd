"""report.json: writing it, and opening what any earlier release wrote."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec

from auditor.analysis.result import SCHEMA_VERSION, AuditResult
from auditor.errors import InputError

View = TypeVar("View", bound=msgspec.Struct)

_NUMBER_LIST = re.compile(rb"\[\n[-+\d.e,\snul]+\]")


class _Versioned(msgspec.Struct):
    schema_version: int


def to_json(result: AuditResult) -> bytes:
    """Strict, indented JSON with each curve on one line."""
    indented = msgspec.json.format(msgspec.json.encode(result), indent=1)
    return _NUMBER_LIST.sub(lambda numbers: b"".join(numbers[0].split()), indented) + b"\n"


def load_report(path: Path, view: type[View]) -> View:
    """Read a report.json as `AuditResult`, or faster as a struct with only some of its fields."""
    try:
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=_Versioned).schema_version
        if version > SCHEMA_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this release reads up to "
                f"{SCHEMA_VERSION}. Upgrade the auditor."
            )
        return msgspec.json.decode(content, type=view)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not an audit report: {error}.") from None
