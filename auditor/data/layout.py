"""How a delimited text file is laid out, decided once for all of its rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from auditor.data.header import (
    HEAD_ROWS,
    Row,
    find_header,
    is_blank,
    is_footer,
    known_names,
    named_keys,
)
from auditor.data.options import ColumnOptions
from auditor.errors import InputError

_DELIMITERS = ",;\t|"
_END_BYTES = 1 << 16
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t|]*[\r\n]', re.IGNORECASE)

# A long free-text cell is no error.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    encoding: str
    delimiter: str
    line_end: str
    header: Row  # without the empty name that a trailing separator adds
    width: int  # fields in a data row
    lines_above: int  # above the header
    data_line: int  # lines up to the first row
    head: list[Row]
    spaced_quotes: bool  # `1, "a" `, where Arrow would take the quotes for text
    footer: bool = False
    regular: bool = True  # as far as the two ends show, Arrow can parse it as it is
    least_rows: int = 0  # with fewer, an open quote may have swallowed lines, which Arrow allows
    sound_quotes: bool = False  # known to enclose whole cells, which may then hold line ends
    lines_before: int = 0  # in earlier parts of the file


def encoding_of(content: bytes, given: str | None, source: str) -> str:
    if given:
        try:
            " ".encode(given)
        except LookupError:
            raise InputError(f"There is no encoding {given!r}. Try cp1252 or utf-8.") from None
        return codecs.lookup(given).name
    from charset_normalizer import from_bytes

    # Left free, it reads Windows-1252 as other code pages. A table is not prose, and judging it as
    # prose turns Chinese in UTF-8 into Windows-1252, so it is shown next to nothing to judge.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=4,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its "
            "encoding with --encoding."
        )
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding


def decode(content: bytes, encoding: str, source: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{source} is not text in {encoding}. Name its encoding with --encoding."
        ) from None


def records(
    lines: Iterable[str], delimiter: str, spaced_quotes: bool, strict: bool = False
) -> Iterator[tuple[int, int, list[str]]]:
    """Each row that is not blank, after the numbers of its first and last line.

    Under `strict`, a misplaced quote ends the rows, with an empty one at that place.
    """
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced_quotes, strict=strict)
    previous = 0
    try:
        for row in reader:
            if not is_blank(row):
                yield previous + 1, reader.line_num, row
            previous = reader.line_num
    except csv.Error:
        yield previous + 1, reader.line_num, []


def sniff(start: bytes, whole: bool, options: ColumnOptions, source: str) -> Layout:
    """The layout of a file that begins with these bytes, or consists of them if `whole`."""
    if not whole:
        # Two ASCII bytes end a character in UTF-8 and UTF-16 alike.
        ends = (end for end in range(len(start), 0, -2) if start[end - 2 : end].isascii())
        start = start[: next(ends, 0)]
    encoding = encoding_of(start, options.encoding, source)
    text = start.decode(encoding, "replace").removeprefix("\ufeff")
    if "\0" in text[:8] or text.startswith("%PDF"):
        raise InputError(
            f"{source} is not a CSV, Parquet, Excel or JSON Lines file. If it is text, name its "
            "encoding with --encoding."
        )
    declared = _SEP_LINE.match(text)
    delimiters = _given_delimiter(options) or (declared[1] if declared else _DELIMITERS)
    lines = list(islice(io.StringIO(text, newline=""), 4 * HEAD_ROWS))
    if declared:
        lines[0] = "\n"
    if not whole and len(lines) > 2:
        lines.pop()
    named = named_keys(options)
    present = [delimiter for delimiter in delimiters if delimiter in text] or [delimiters[0]]
    layouts = [layout for mark in present if (layout := _layout(lines, mark, encoding, named))]
    if not layouts:
        raise InputError(f"{source} is empty.")

    def fit(layout: Layout) -> tuple[float, ...]:
        even = sum(len(row) == layout.width for row in layout.head) / max(len(layout.head), 1)
        width = len(layout.header)
        return (
            width > 1,
            known_names(layout.header, named),
            round(even, 1),
            -layout.data_line,
            width,
        )

    return max(layouts, key=fit)


def _given_delimiter(options: ColumnOptions) -> str | None:
    delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    if delimiter and (len(delimiter) > 1 or not delimiter.isascii() or delimiter in '"\r\n'):
        raise InputError(f"--delimiter takes one ASCII character or 'tab', not {delimiter!r}.")
    return delimiter


def _layout(lines: list[str], delimiter: str, encoding: str, named: set[str]) -> Layout | None:
    mark = re.escape(delimiter)
    spaced = bool(re.search(f'{mark} +"[^"{mark}]|[^"{mark}]" +[{mark}\r\n]', "".join(lines)))
    found = list(islice(records(lines, delimiter, spaced), HEAD_ROWS))
    if not found:
        return None
    place = find_header([row for _, _, row in found], named)
    first_line, last_line, header = found[place]
    head: list[Row] = [row for _, _, row in found[place + 1 :]]
    while not header[-1].strip() and all(is_blank(row[len(header) - 1 :]) for row in head):
        header.pop()
    width = len(head[0]) if head else len(header)
    line = lines[last_line - 1]
    return Layout(
        encoding=encoding,
        delimiter=delimiter,
        line_end=line[len(line.rstrip("\r\n")) :] or "\n",
        header=header,
        width=width,
        lines_above=first_line - 1,
        data_line=last_line,
        head=head,
        spaced_quotes=spaced,
        regular=not spaced and width >= len(header),
    )


def surveyed(layout: Layout, blocks: Iterable[bytes]) -> Layout:
    """Add what only the whole file shows: a footer, and how many lines must become rows."""
    line_end = layout.line_end[-1]
    breaks, quoted, start, previous, last = 0, False, b"", b"", b""
    for block in blocks:
        breaks += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(line_end)))
        quoted = quoted or b'"' in block
        start, previous, last = start or block[:2], last, block
    # UTF-16 needs its byte-order mark.
    end = (start + (previous + last)[-_END_BYTES:]).decode(layout.encoding, "replace")
    lines = breaks - end[len(end.rstrip("\r\n")) :].count(line_end) + 1
    backwards = reversed(re.split("[\r\n]", end)[1:])
    last_row = next((row for _, _, row in records(backwards, layout.delimiter, True)), [])
    footer = is_footer(last_row, layout.head)
    return replace(
        layout,
        footer=footer,
        head=layout.head[:-1] if footer else layout.head,
        least_rows=lines - layout.data_line if quoted else 0,
    )
