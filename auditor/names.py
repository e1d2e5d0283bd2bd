"""When two spellings name the same group, in one file or across files."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"([-+]?\d+)[.,]0{1,2}")


def tidy_name(text: str) -> str:
    """The name as it is shown: single spaces, composed accents, and `1.0` as `1`."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    whole = _WHOLE_NUMBER.fullmatch(name)
    return whole[1] if whole else name


def name_key(text: str) -> str:
    """Equal for all spellings of one group, and empty for an unknown group."""
    return tidy_name(unicodedata.normalize("NFKC", text)).casefold()


def cell_name(parts: tuple[str, ...]) -> str:
    """The name of an intersection's cell. Quotes keep two different cells from sharing one."""
    if len(parts) == 1:
        return parts[0]
    return " × ".join(repr(part) if "×" in part else part for part in parts)
