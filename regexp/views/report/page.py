"""One self-contained page, and its figures as files."""

import base64
from itertools import chain
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from regexp.results import atomic
from regexp.results.merged import Merged
from regexp.views.overview import overview
from regexp.views.report import curvature, fits, paths, posterior, ranking
from regexp.views.report.canvas import Plot, render
from regexp.views.sentences import headline, sentences
from regexp.views.terminal import reading_notes

PAGE = "report.html"
MOST_ROWS = 200


def plots(merged: Merged) -> list[Plot]:
    rows = merged.results[merged.results["status"] == "ok"]
    if rows.empty:
        return []
    kinds = (ranking, curvature, paths, fits, posterior)
    return [plot for kind in kinds for plot in kind.plots(merged, rows)]


def write_report(merged: Merged, folder: Path) -> None:
    if merged.results.empty:
        return
    figures = []
    for plot in plots(merged):
        files = render(plot)
        for kind, content in files.items():
            atomic.write(folder / "figures" / f"{plot.name}.{kind}", content)
        figures.append({"plot": plot, "svg": base64.b64encode(files["svg"]).decode()})
    cells = overview(merged)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("page.html").render(
        headline=headline(merged),
        sentences=sentences(merged),
        cells=cells.head(MOST_ROWS).loc[:, cells.ne("").any()],
        n_more=max(len(cells) - MOST_ROWS, 0),
        figures=figures,
        data_notes=_data_notes(merged),
        runs=merged.runs,
    )
    atomic.write(folder / PAGE, page)


def _data_notes(merged: Merged) -> list[str]:
    sound = merged.results[merged.results["status"] == "ok"].drop_duplicates(merged.job_keys)
    readings = {repr(merged.record(row)["data"]): row for _, row in sound.iterrows()}
    notes = (
        reading_notes(merged.record(row)["data"], merged.about("columns", row, "job"))
        for row in readings.values()
    )
    return list(dict.fromkeys(chain(*notes)))
