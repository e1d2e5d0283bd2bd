"""What a section's module hands to its template."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from auditor.report.charts.canvas import Chart
from auditor.report.table import Table


@dataclass(frozen=True, kw_only=True)
class Section:
    """One topic in the results for one attribute."""

    name: str  # its template is sections/NAME.html
    heading: str
    finding: str  # opens the section, and stands for it where the attribute is given briefly
    answer: str = ""  # its line on page one, for a reader with no statistics
    text: Mapping[str, str | None] = field(default_factory=dict)
    # Drawing is slow, so a chart is drawn only if a template asks for it.
    charts: Mapping[str, Callable[[], Chart | None]] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    folded: Sequence[Table | None] = ()  # detail that the HTML folds away and the PDF leaves out
