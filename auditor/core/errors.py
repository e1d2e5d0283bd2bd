"""Exit codes, and the errors whose message the user sees in place of a traceback."""

import re
import shlex
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

VERDICT_EXIT_CODES = {"clear": 0, "flagged": 3, "inconclusive": 4}
DIFFERENCE_EXIT_CODE = 3

_FOLDERS = re.compile(
    r"""(?<![^\s'"(])(?:[A-Za-z]:)?[/\\]+(?:[^/\\\n'"]*[^/\\\s'"][/\\]+)*(?=\S)"""
)

# Settings by name, each with the text or texts that it should have.
Offer = Mapping[str, str | tuple[str, ...]]


class AuditError(Exception):
    """The program's surroundings failed: a missing library, a folder that cannot be written."""

    exit_code = 1

    def __init__(self, *message: str, without_cells: str | None = None) -> None:
        """A message that quotes a cell of the input also comes `without_cells`."""
        super().__init__(*message)
        self.without_cells = without_cells

    def for_storing(self) -> str:
        """The message for a file that others will read: with no cell and no absolute path."""
        return _FOLDERS.sub("", self.without_cells or str(self))


class InputError(AuditError, ValueError):
    """The data or the settings cannot be audited as they are."""

    exit_code = 2


class ChoiceError(InputError):
    """The user must choose. Each interface words the offered settings in its own way."""

    def __init__(self, problem: str, offer: Offer, without_cells: str | None = None) -> None:
        super().__init__(problem, without_cells=without_cells)
        self.problem, self.offer = problem, offer

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.problem, self.offer, self.without_cells)

    def __str__(self) -> str:
        return self.offering(shlex.join(self.flags()))

    def flags(self) -> list[str]:
        words = []
        for setting, given in self.offer.items():
            flag = "--group" if setting == "groups" else "--" + setting.replace("_", "-")
            for text in [given] if isinstance(given, str) else given:
                words += [flag, text]
        return words

    def offering(self, example: str) -> str:
        return f"{self.problem} Choose, for example:\n  {example}"


class NotFoundError(InputError):
    """Its arguments are the fact, and any hint at what there is."""

    def __str__(self) -> str:
        return "".join(self.args)

    def for_storing(self) -> str:
        """Without the hint: the columns of a file that has no header are cells."""
        return InputError(self.args[0]).for_storing()


class NoSuchColumnError(NotFoundError):
    """A column was named that the input lacks."""


def did_you_mean(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(given.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
