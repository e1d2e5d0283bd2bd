"""A section as its template sees it, with its tables placed and its charts ready to draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from auditor.report.charts.canvas import chart_style
from auditor.report.picture import Picture
from auditor.report.sections.section import Section
from auditor.report.table import Table


@dataclass(frozen=True)
class Placed:
    """A table in its section. It is an excerpt if `rows_in_all` is given."""

    table: Table
    appendix_number: int | None = None  # where the whole is
    rows_in_all: int = 0


def in_full(table: Table) -> Placed:
    return Placed(table.within_bounds())


class PlacedSection:
    def __init__(self, section: Section, place: Callable[[Table], Placed] = in_full) -> None:
        self.name, self.heading = section.name, section.heading
        self.finding, self.answer, self.text = section.finding, section.answer, section.text
        self.tables = {
            name: place(table.without_empty_columns())
            for name, table in section.tables.items()
            if table.rows
        }
        whole = [
            replace(section.tables[name], title=f"{placed.table.title}, in full")
            for name, placed in self.tables.items()
            if placed.rows_in_all and not placed.appendix_number
        ]
        self.folded = [
            table.within_bounds().without_empty_columns()
            for table in [*whole, *section.folded]
            if table and table.rows
        ]
        self._charts = section.charts
        self._drawn: dict[str, Picture | None] = {}

    def pictures(self, *names: str) -> list[Picture]:
        """Those of the named charts that it has. The HTML and the PDF share each drawing."""
        for name in names:
            if name in self._charts and name not in self._drawn:
                with chart_style():
                    chart = self._charts[name]()
                self._drawn[name] = Picture.of(chart) if chart else None
        return [picture for name in names if (picture := self._drawn.get(name))]
