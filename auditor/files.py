"""The files that users keep: written whole or not at all, and checked when opened."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from auditor.errors import InputError

Content = TypeVar("Content", bound=msgspec.Struct)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft path that takes the target's place only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{os.getpid()}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


class _Versioned(msgspec.Struct):
    schema_version: int


def read_versioned(path: Path, layout: type[Content], newest: int, what: str) -> Content:
    """Read and validate a JSON file whose `schema_version` is at most `newest`."""
    try:
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=_Versioned).schema_version
        if version > newest:
            raise InputError(
                f"{path} comes from a newer release: it has format version {version}, and this "
                f"one reads up to {newest}. Upgrade the auditor."
            )
        return msgspec.json.decode(content, type=layout)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not {what}: {error}.") from None
