"""Runs in a notebook: the report's table, sentences and figures, with no file written."""

from regexp.results.merged import Merged
from regexp.views.report.canvas import render
from regexp.views.report.page import filled, plots


def html(merged: Merged) -> str:
    if merged.results.empty:
        return "<p>No job has finished yet.</p>"
    svgs = {plot: render(plot, ("svg",))["svg"] for plot in plots(merged)}
    return filled("cell.html", merged, svgs)
