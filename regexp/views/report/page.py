"""One self-contained page, and its figures as files."""

import base64
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from regexp.results import atomic
from regexp.results.merged import Merged
from regexp.views import lessons
from regexp.views.across import Comparison
from regexp.views.formats import page_of
from regexp.views.overview import overview
from regexp.views.report import curvature, evidence, fits, paths, posterior, ranking
from regexp.views.report.canvas import Plot, render
from regexp.views.sentences import sentences
from regexp.views.terminal import reading_notes
from regexp.views.unasked import over_data_sets

PAGE = "report.html"
MOST_ROWS = 200


def plots(merged: Merged, compared: Comparison | None) -> list[Plot]:
    if merged.sound.empty:
        return []
    first = [lesson.plot] if (lesson := lessons.of(merged)) else []
    if compared:
        first.append(ranking.rank_plot(compared))
    kinds = (ranking, curvature, paths, fits, evidence, posterior)
    usual = [plot for kind in kinds for plot in kind.plots(merged)]
    return first + [plot for plot in usual if plot.name not in {each.name for each in first}]


def filled(
    template: str, merged: Merged, compared: Comparison | None, svgs: Mapping[Plot, bytes]
) -> str:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template(template).render(
        overview=overview(merged),
        ranking=compared and page_of(compared.table),
        most_rows=MOST_ROWS,
        sentences=sentences(merged, compared),
        figures={plot: base64.b64encode(svg).decode() for plot, svg in svgs.items()},
        data_notes=_data_notes(merged),
        runs=merged.runs,
    )


def write_report(merged: Merged, folder: Path, compared: Comparison | None = None) -> None:
    if merged.results.empty:
        return
    compared = compared or over_data_sets(merged)
    svgs = {}
    for plot in plots(merged, compared):
        files = render(plot, ("svg", "pdf"))
        for kind, content in files.items():
            atomic.write(folder / "figures" / f"{plot.name}.{kind}", content)
        svgs[plot] = files["svg"]
    atomic.write(folder / PAGE, filled("page.html", merged, compared, svgs))


def _data_notes(merged: Merged) -> list[str]:
    readings = {repr(job.record["data"]): job for job in merged.jobs}.values()
    notes = (reading_notes(job.record["data"], job.table("columns")) for job in readings)
    return list(dict.fromkeys(note for own in notes for note in own))
