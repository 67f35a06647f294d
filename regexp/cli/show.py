"""`regexp show`: print stored runs. It never imports torch."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from regexp.cli.parsing import Parser, names

if TYPE_CHECKING:
    import pandas as pd

    from regexp.results.merged import Merged


def _parse(arguments: Sequence[str]) -> Namespace:
    parser = Parser(
        prog="regexp show", description="Print the results of one run, or of several merged."
    )
    add = parser.add_argument
    add("runs", nargs="*", metavar="RUN", help="a run's folder; by default, latest")
    add("--table", metavar="NAME", help="any table of the run, such as folds or baselines")
    add("--sort", type=names, default=[], metavar="A,B", help="columns to sort by; --sort=-A falls")
    add("--columns", type=names, action="extend", default=[], metavar="A,B", help="columns to show")
    add(
        "--by",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="average the chosen rows over the rest",
    )
    add("--format", choices=("csv", "markdown", "latex"))
    add("--report", nargs="?", const="", metavar="FOLDER", help="write one report for these runs")
    add("--open", action="store_true", help="open the report in a browser")
    return parser.parse_intermixed_args(list(arguments))


def main(arguments: Sequence[str]) -> int:
    flags = _parse(arguments)
    from regexp.results.merged import Merged
    from regexp.results.stored import StoredRun, read_manifest
    from regexp.views.formats import FORMATS
    from regexp.views.terminal import print_summary, print_table

    if flags.report and read_manifest(Path(flags.report)):  # As in `show --report RUN RUN`.
        flags.runs, flags.report = [flags.report, *flags.runs], ""
    merged = Merged([StoredRun(path) for path in flags.runs or ["latest"]])
    if flags.format:
        sys.stdout.write(FORMATS[flags.format](_view(merged, flags)))
    elif flags.table or flags.sort or flags.columns or flags.by:
        print_table(_view(merged, flags))
    else:
        print_summary(merged)
    if flags.report is not None or flags.open:
        _report(merged, flags)
    return 0


def _view(merged: "Merged", flags: Namespace) -> "pd.DataFrame":
    from regexp.results.merged import require_columns, varying
    from regexp.views.averages import HEADLINE, averaged

    table = merged.table((flags.table or "results").removesuffix(".csv"))
    borrowed = [c for c in (*flags.by, *flags.columns) if c not in table and c in merged.results]
    if borrowed and "id" in table:  # Other tables take a row's setting from results.
        join = [*merged.job_keys, "id"]
        table = table.merge(merged.results[[*join, *dict.fromkeys(borrowed)]], on=join)
    require_columns(table, flags.columns, "--columns")
    require_columns(table, flags.by, "--by")
    if flags.by:
        table = averaged(merged, table, flags.by, flags.columns)
    keys = [key.removeprefix("-") for key in flags.sort]
    require_columns(table, keys, "--sort")
    if keys:
        table = table.sort_values(
            keys, ascending=[not key.startswith("-") for key in flags.sort], kind="stable"
        )
    if flags.by or (flags.format == "csv" and not flags.columns):
        return table
    if not flags.columns and "status" in table:  # All of results would not fit a screen or a page.
        extra = ("strength", "diff", "diff_low", "diff_high")
        short = [
            "run",
            "id",
            *varying(table),
            *HEADLINE,
            *extra,
            *keys,
            *["status"] * bool((table["status"] != "ok").any()),
        ]
        table = table[[column for column in dict.fromkeys(short) if column in table]]
    return table[flags.columns] if flags.columns else table.dropna(axis="columns", how="all")


def _report(merged: "Merged", flags: Namespace) -> None:
    from regexp.results.folder import report_folder
    from regexp.views.report.page import PAGE, write_report
    from regexp.views.terminal import near

    first, *others = merged.runs.values()
    own = None if flags.report or others else first.path
    folder = own or report_folder(flags.report)
    if flags.report is not None or not (folder / PAGE).exists():
        write_report(merged, folder)
    print(f"Report: {near(folder / PAGE)}", file=sys.stderr)
    if flags.open:
        import webbrowser

        webbrowser.open((folder / PAGE).absolute().as_uri())
