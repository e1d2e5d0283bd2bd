"""The files that users keep: written whole or not at all, and checked when opened."""

import errno
import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from auditor.core.errors import InputError

Decoded = TypeVar("Decoded")

MAX_STORED_BYTES = 256 * 2**20
_PRIVATE = 0o600
_DRAFT = re.compile(r"\.draft-(\d{1,9})-.+")


@contextmanager
def replacing(
    target: Path, *, follow_link: bool = True, made_from: Collection[Path | None] = ()
) -> Iterator[Path]:
    """Yield a draft path that takes the target's place only if the block succeeds.

    The file keeps its permissions, but gives nobody access that a file in `made_from` denies.
    None stands for a source that is no local file, and leaves the owner alone with access.
    A link is written through, or else itself replaced.
    """
    place = Path(os.path.realpath(target)) if follow_link and target.is_symlink() else target
    place.parent.mkdir(parents=True, exist_ok=True)
    discard_abandoned_drafts(place.parent)
    old = _existing(place)
    sources = [source.stat() for source in made_from if source]
    # Writers choose the format by the name that the user gave.
    draft = draft_path(place.with_name(target.name))
    try:
        usual = _create(draft, 0o666)
        if old or made_from:
            _create(draft, _PRIVATE)
        yield draft
        with draft.open("r+b") as written:
            if (old or sources) and None not in made_from:
                _set_access(draft, old or usual, sources)
            os.fsync(written.fileno())
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)


def draft_path(place: Path) -> Path:
    """A hidden name beside `place`, which is cleared if this process is killed."""
    return place.with_name(f".draft-{os.getpid()}-{place.name}")


def discard_abandoned_drafts(folder: Path) -> None:
    for draft in list(folder.glob(".draft-*")):
        writer = _DRAFT.fullmatch(draft.name)
        if writer and not _may_be_writing(int(writer[1])):
            with suppress(OSError):
                draft.unlink()


def _may_be_writing(process: int) -> bool:
    if os.name == "nt":  # Windows itself refuses to delete a file that is being written
        return process == os.getpid()
    try:
        os.kill(process, 0)  # signal 0 only asks
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _create(draft: Path, mode: int) -> os.stat_result:
    draft.unlink(missing_ok=True)
    draft.touch(mode, exist_ok=False)
    return draft.stat()


def _existing(place: Path) -> os.stat_result | None:
    if not place.exists():
        return None
    if not (place.is_file() or place.is_dir() or place.is_symlink()):
        raise OSError(errno.EINVAL, "Not a regular file", str(place))  # never swap out a device
    return place.stat() if place.is_file() else None


def _set_access(draft: Path, like: os.stat_result, sources: list[os.stat_result]) -> None:
    new = draft.stat()
    if new.st_uid != like.st_uid:
        with suppress(OSError):  # only root may
            os.chown(draft, like.st_uid, -1)
    if new.st_gid != like.st_gid:
        with suppress(OSError):  # only a member may
            os.chown(draft, -1, like.st_gid)
    group = draft.stat().st_gid
    mode = stat.S_IMODE(like.st_mode)
    if group != like.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # another group gains nothing
    for source in sources:
        if not source.st_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
        if not source.st_mode & (stat.S_IRGRP if source.st_gid == group else stat.S_IROTH):
            mode &= ~stat.S_IRWXG
    with suppress(OSError):  # some file systems have no permissions
        draft.chmod(mode)


class _Header(msgspec.Struct):
    schema_version: int


@dataclass(frozen=True)
class StoredFile:
    """A JSON file of ours, in a version that this release can read."""

    path: Path
    what: str  # for messages, such as "an audit report"
    content: bytes
    version: int

    def decode(self, layout: type[Decoded]) -> Decoded:
        with validating(self.path, self.what):
            return msgspec.json.decode(self.content, type=layout)


@contextmanager
def validating(path: Path, what: str) -> Iterator[None]:
    """Turn a failure to decode or convert the file into an input error."""
    try:
        yield
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _damaged(path, what, str(error)) from None
    except RecursionError:
        raise _damaged(path, what, "it is nested too deeply") from None


def _damaged(path: Path, what: str, cause: str) -> InputError:
    return InputError(f"{path} is damaged, or is not {what}: {cause}.")


def read_stored(path: Path, newest: int, what: str) -> StoredFile:
    """Read a JSON file whose `schema_version` is at most `newest`."""
    try:
        with path.open("rb") as file:
            content = file.read(4096)
            if not content.lstrip().startswith(b"{"):
                raise _damaged(path, what, "it does not begin as a JSON object does")
            stated_size = os.fstat(file.fileno()).st_size  # a pipe states none
            if stated_size <= MAX_STORED_BYTES:
                content += file.read(stated_size or MAX_STORED_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if max(stated_size, len(content)) > MAX_STORED_BYTES:
        raise _damaged(path, what, f"it is over the limit of {MAX_STORED_BYTES >> 20} MB")
    with validating(path, what):
        version = msgspec.json.decode(content, type=_Header).schema_version
    if version > newest:
        raise InputError(
            f"{path} comes from a newer release: it has format version {version}, and this "
            f"one reads up to {newest}. Upgrade the auditor."
        )
    return StoredFile(path, what, content, version)
