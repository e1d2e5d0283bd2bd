"""Seeded noise through the parsers: every input ends in a result or in an input error."""

import csv
import io
import random
from contextlib import suppress

import pyarrow as pa
import pytest

from auditor.core.errors import InputError
from auditor.core.source_options import SourceOptions
from auditor.io.encoding import encoding_of
from auditor.io.files import InputFile
from auditor.io.footer import footer_size
from auditor.io.formats import open_table
from auditor.io.header import find_header, is_blank, starts_with_units
from auditor.io.numbers import BadValueError, Notation, parse_numbers
from auditor.io.syntax import Syntax
from auditor.io.table import Use

ROUNDS = 150
CELLS = [
    *("y_pred", "sex", "f", "Total", "Sum (3)", "Average", "(3 rows)", "---", "sep=;", "", " "),
    *(
        "1",
        "0.5",
        "-2",
        "1,5",
        "1.200",
        "1e999",
        "1e",
        "(20)",
        "$",
        "€3",
        "5%",
        "NA",
        "٣",
        "²",
        "−",
    ),
    *("[0.2,0.8]", "[", "é", "\ufeff", "\0", "\x85", "9" * 400),
]
MARKS = [",", ",", ",", ";", "\t", "|", "\n", "\n", "\r\n", "\r", '"', '""', ', "', '" ']


def noise(rng, pieces, most):
    return "".join(rng.choices(pieces, k=rng.randrange(most)))


def damaged_table(rng):
    lines = ["y_pred,sex,x\n", *(f"{n}.5,{'fm'[n % 2]},a\n" for n in range(rng.randrange(8)))]
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(lines))
        cut = rng.randrange(len(lines[at]) + 1)
        lines[at] = lines[at][:cut] + noise(rng, CELLS + MARKS, 6) + lines[at][cut:]
    return "".join(lines)


@pytest.mark.parametrize("seed", range(2))
def test_any_text_gives_a_table_or_an_input_error(seed):
    rng, tables = random.Random(seed), 0
    for _ in range(ROUNDS):
        text = damaged_table(rng) if rng.random() < 0.7 else noise(rng, CELLS + MARKS, 40)
        content = text.encode(rng.choice(["utf_8", "utf_8", "utf_16", "cp1252"]), "replace")
        with suppress(InputError):
            table = open_table(InputFile("f", held=content), SourceOptions(), ())
            uses = {place: rng.choice(list(Use)) for place in range(len(table.header))}
            (rows,) = {len(column) for column in table.read(uses, Notation()).values()}
            assert rows == len(table.cells_like(table.names))
            assert not rows or table.locate(rows - 1).startswith("line")
            tables += 1
    assert tables > ROUNDS / 3


def test_header_and_footer_lie_within_any_rows():
    rng = random.Random(0)
    for _ in range(4 * ROUNDS):
        rows = [rng.choices(CELLS, k=rng.randint(1, 4)) for _ in range(rng.randint(1, 12))]
        rows = [row for row in rows if not is_blank(row)] or [["x"]]
        assert 0 <= find_header(rows, ["x"]) < len(rows)
        assert 0 <= footer_size(rows) <= len(rows)
        assert len(rows) > 1 or not starts_with_units(rows)


def test_any_spellings_give_numbers_or_a_bad_value():
    rng, parsed = random.Random(0), 0
    pieces = [*CELLS[11:], *"0123456789" * 4, *".,.,' -+eE()"]
    for _ in range(2 * ROUNDS):
        texts = [noise(rng, pieces, 5) for _ in range(rng.randint(1, 3))]
        notation = Notation(rng.choice([None, ".", ","]), rng.random() < 0.5)
        try:
            parsed += len(parse_numbers(pa.array(texts), notation)) == len(texts)
        except BadValueError as bad:
            refused = bad
        else:
            continue
        assert refused.value == texts[refused.index]
    assert parsed > ROUNDS / 4


def strictly_read(text):
    """Python's own parser: each row that is not blank with its last line, or None."""
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        return [(reader.line_num, row) for row in reader if not is_blank(row)]
    except csv.Error:
        return None


def test_rows_and_misplaced_quotes_are_those_of_pythons_parser():
    rng, syntax, sound = random.Random(0), Syntax("f", ","), 0
    for _ in range(4 * ROUNDS):
        text = noise(rng, ["a", "1", " ", ",", ",", "\n", "\r\n", "\r", '"', '"a\nb"', '""'], 25)
        size, content = rng.randint(1, 30), text.encode()
        blocks = (content[start : start + size] for start in range(0, len(content), size))
        try:
            found = sorted(
                (last, list(row.values()))
                for line, block in syntax.whole_rows(blocks, 1)
                for rows in syntax.parse(block, 2, line)
                for last, row in zip(rows.last_lines, rows.fields.to_pylist(), strict=True)
                if not is_blank(row.values())
            )
            sound += 1
        except InputError:
            found = None
        assert found == strictly_read(text), repr(text)
    assert sound > ROUNDS


def test_any_name_in_utf8_is_known_as_such():
    rng = random.Random(0)
    for _ in range(4 * ROUNDS):
        top = rng.choice([0x100, 0x800, 0xD000])
        name = "".join(chr(rng.randrange(0xA0, top)) for _ in range(rng.randint(1, 4)))
        assert encoding_of(f"sex\n{name}\n1\n".encode(), None, "f") == "utf_8", name
