"""The settings that say how to read the input, and which column plays which role."""

from typing import Annotated, Literal

import msgspec

from auditor.options import option


class ColumnOptions(msgspec.Struct, frozen=True, kw_only=True):
    """What every command that reads predictions accepts."""

    prediction: Annotated[
        str | None, option("Column of the model's scores or decisions.", metavar="COL")
    ] = None
    groups: Annotated[
        tuple[str, ...],
        option(
            "Column of a sensitive attribute; repeat for several. Cut a number into bands "
            "with age:25,40,65, or keep its values apart with code:each.",
            flag="--group",
            metavar="COL",
        ),
    ] = ()
    weight: Annotated[
        str | None, option("Column of sampling or exposure weights.", metavar="COL")
    ] = None
    id: Annotated[
        str | None, option("Column that identifies the person; '' for none.", metavar="COL")
    ] = None
    split: Annotated[
        str | None,
        option(
            "Column in which 'train' or 'calibration' marks the rows that calibrate the "
            "correction.",
            metavar="COL",
        ),
    ] = None
    sheet: Annotated[str | None, option("Sheet of an Excel workbook.", metavar="NAME")] = None
    encoding: Annotated[str | None, option("Text encoding, such as cp1250.", metavar="NAME")] = None
    delimiter: Annotated[
        str | None, option("Character between the fields, or 'tab'.", metavar="CHAR")
    ] = None
    quotes: Annotated[
        Literal["enclose", "text"] | None,
        option("Whether quotes enclose cells or are ordinary text, where a file leaves it open."),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, option("Decimal mark, where the numbers leave it open.")
    ] = None


class SampleOptions(ColumnOptions, frozen=True, kw_only=True):
    """Adds the columns that only an audit reads."""

    label: Annotated[
        str | None, option("Column of the true outcomes; '' for none.", metavar="COL")
    ] = None
    positive: Annotated[
        str | None, option("The value that means 1 in labels and decisions.", metavar="WORD")
    ] = None
    control: Annotated[
        str | None,
        option("Column of a legitimate factor; DP is also measured within it.", metavar="COL"),
    ] = None
