"""The report's charts as matplotlib figures."""

from matplotlib.figure import Figure

from auditor.report.charts.canvas import chart_style
from auditor.report.sections import sections_of
from auditor.report.subject import Subject
from auditor.results.audit import Attribute, AuditResult


@chart_style()
def attribute_figures(result: AuditResult, attribute: Attribute) -> dict[str, Figure]:
    """Every chart that the attribute's figures allow, each with its title and legend."""
    return {
        name: chart.standalone()
        for section in sections_of(Subject(result, attribute))
        for name, draw in section.charts.items()
        if (chart := draw())
    }
