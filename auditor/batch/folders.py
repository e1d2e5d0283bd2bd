"""The output folder: one run at a time, and whole reports whenever the run is killed."""

import datetime
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from auditor.core.errors import InputError
from auditor.core.files import draft_path, replacing
from auditor.core.output_folder import WRITTEN_LIST, kept_note, locked, unchanged_files, unused_name
from auditor.report.write import USUAL_FILES

_DRAFT, _REPLACED, _FAILED = ".draft-", ".replaced-", ".error.txt"


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Hold the folder's lock, which the system frees when this process ends."""
    with locked(out, patience=0, refusal=f"Another batch is running on {out}."):
        _discard_drafts(out)
        yield


@dataclass(frozen=True)
class AuditFolder:
    """`<out>/<name>`: a folder for each date, and a note for each date whose last run failed."""

    path: Path

    def dated(self, date: datetime.date) -> Path:
        return self.path / date.isoformat()

    def dates(self, suffix: str = "") -> list[datetime.date]:
        dates = []
        for entry in self.path.glob(f"????-??-??{suffix}"):
            with suppress(ValueError):
                dates.append(datetime.date.fromisoformat(entry.name[:10]))
        return dates

    def draft(self, date: datetime.date) -> Path:
        """Where a worker writes. Only the process that holds the lock publishes."""
        return draft_path(self.dated(date))

    def publish(self, date: datetime.date) -> None:
        """Swap the draft in. `recover` completes or undoes a swap that is cut short."""
        draft, target = self.draft(date), self.dated(date)
        if target.is_dir() or target.is_symlink():
            target.rename(self.path / f"{_REPLACED}{date}")
        draft.rename(target)

    def recover(self) -> list[str]:
        """Finish or undo a swap, and say which files were renamed."""
        if self.path.is_symlink():
            raise InputError(f"{self.path} is a link, and a batch writes only inside its folder.")
        notes = []
        for replaced in list(self.path.glob(f"{_REPLACED}*")):
            target = self.path / replaced.name.removeprefix(_REPLACED)
            if not os.path.lexists(target):
                replaced.rename(target)
            elif replaced.is_symlink():
                replaced.unlink()  # what it leads to is not the batch's to move
            elif not target.is_symlink():
                notes += _carry_over(replaced, target)
                shutil.rmtree(replaced)
        _discard_drafts(self.path)
        return notes

    def note_failure(self, date: datetime.date, message: str | None) -> None:
        """Keep the failure for runs of other dates to show. None clears it."""
        if self.path.is_symlink():
            return
        if message is None:
            self._note(date).unlink(missing_ok=True)
        else:
            with replacing(self._note(date), follow_link=False) as draft:
                draft.write_text(message + "\n", encoding="utf-8", errors="backslashreplace")

    def failures(self) -> dict[datetime.date, str]:
        return {
            date: self._note(date).read_text(encoding="utf-8", errors="replace").strip()
            for date in self.dates(_FAILED)
        }

    def _note(self, date: datetime.date) -> Path:
        return self.path / f"{date}{_FAILED}"


def unlisted_audits(out: Path, names: Collection[str]) -> list[str]:
    """The folders in `out` that hold the history of an audit with none of these names."""
    # Some file systems give a name back in other capitals.
    listed = [out / name for name in names if (out / name).exists()]
    return sorted(
        path.name
        for path in out.iterdir()
        if path.name not in names
        and (AuditFolder(path).dates() or AuditFolder(path).dates(_FAILED))
        and not any(map(path.samefile, listed))
    )


def _carry_over(replaced: Path, target: Path) -> list[str]:
    """What people filed beside a report, or signed or edited in place, stays with the date."""
    for name in unchanged_files(replaced):
        (replaced / name).unlink()
    (replaced / WRITTEN_LIST).unlink(missing_ok=True)
    return list(_move_into(replaced, target))


def _move_into(source: Path, target: Path) -> Iterator[str]:
    for entry in list(source.iterdir()):
        place = target / entry.name
        if entry.is_dir() and not (entry.is_symlink() or place.is_symlink() or place.is_file()):
            yield from _move_into(entry, place)
            continue
        target.mkdir(parents=True, exist_ok=True)
        # A report in a format that is no longer written must not pass for this run's.
        if os.path.lexists(place) or entry.name in USUAL_FILES:
            yield kept_note(place, entry.rename(unused_name(place)).name)
        else:
            entry.rename(place)


def _discard_drafts(folder: Path) -> None:
    for draft in list(folder.glob(f"{_DRAFT}[0-9]*")):
        if draft.is_dir() and not draft.is_symlink():
            shutil.rmtree(draft)
        else:
            draft.unlink()
