"""Runs in a notebook: the report's table, sentences and figures, with no file written."""

from regexp.results.merged import Merged
from regexp.views.report.canvas import render
from regexp.views.report.page import filled, plots
from regexp.views.unasked import over_data_sets


def html(merged: Merged) -> str:
    if merged.results.empty:
        return "<p>No job has finished yet.</p>"
    compared = over_data_sets(merged)
    svgs = {plot: render(plot, ("svg",))["svg"] for plot in plots(merged, compared)}
    return filled("cell.html", merged, compared, svgs)
