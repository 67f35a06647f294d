"""`regexp show`: print stored runs. It never imports torch."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from regexp.cli.parsing import Parser, names
from regexp.cli.streams import write_data
from regexp.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from regexp.results.merged import Merged
    from regexp.views.across import Comparison
    from regexp.views.query import Query


def _parse(arguments: Sequence[str]) -> Namespace:
    parser = Parser(
        prog="regexp show", description="Print the results of one run, or of several merged."
    )
    add = parser.add_argument
    add_columns = partial(add, type=names, action="extend", default=[], metavar="A,B")
    add("runs", nargs="*", metavar="RUN", help="a run's folder; by default, latest")
    add("--table", metavar="NAME", help="any table of the run, such as folds or baselines")
    add(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="keep the rows that meet it, such as method=l1,l2 or 'alpha<0.01'; may be repeated",
    )
    add_columns("--sort", help="columns to sort by; --sort=-A falls")
    add_columns("--columns", help="columns to show; with --across, also the score to compare")
    add_columns("--by", help="average the chosen rows over the rest")
    add_columns("--across", help="rank the values of --by within each of these, such as dataset")
    add("--reference", metavar="VALUE", help="what --across measures against; by default, none")
    add("--format", choices=("csv", "markdown", "latex"))
    add("--report", nargs="?", const="", metavar="FOLDER", help="write one report for these runs")
    add("--open", action="store_true", help="open the report in a browser")
    flags = parser.parse_intermixed_args(list(arguments))
    if flags.reference and not flags.across:
        raise UserError("--reference needs --across, as in --by method --across dataset.")
    return flags


def main(arguments: Sequence[str]) -> int:
    flags = _parse(arguments)
    from regexp.results.manifest import read_manifest
    from regexp.results.merged import Merged
    from regexp.results.stored import StoredRun
    from regexp.views.filters import condition
    from regexp.views.query import Query, comparison_for, table_for
    from regexp.views.terminal import print_summary

    if flags.report and read_manifest(Path(flags.report)):  # As in `show --report RUN RUN`.
        flags.runs, flags.report = [flags.report, *flags.runs], ""
    merged = Merged([StoredRun(path) for path in flags.runs or ["latest"]])
    query = Query(
        table=(flags.table or "results").removesuffix(".csv"),
        where=[condition(text) for text in flags.where],
        by=list(dict.fromkeys(flags.by)),
        across=list(dict.fromkeys(flags.across)),
        reference=flags.reference,
        columns=flags.columns,
        sort=flags.sort,
    )
    compared = comparison_for(merged, query) if query.across else None
    if compared:
        _print_comparison(compared, query, flags.format)
    elif any((flags.format, flags.table, flags.where, flags.sort, flags.columns, flags.by)):
        _print_table(table_for(merged, query, every_column=flags.format == "csv"), flags.format)
    else:
        print_summary(merged)
    if flags.report is not None or flags.open:
        _report(merged, compared, flags)
    return 0


def _print_table(table: pd.DataFrame, form: str | None) -> None:
    from regexp.results.tables import to_csv
    from regexp.views.formats import FORMATS, page_of
    from regexp.views.terminal import print_table

    if form is None:
        print_table(table)
    else:
        write_data(to_csv(table) if form == "csv" else FORMATS[form](page_of(table)))


def _print_comparison(compared: Comparison, query: Query, form: str | None) -> None:
    from regexp.views.across import verdict
    from regexp.views.formats import FORMATS
    from regexp.views.published import published
    from regexp.views.query import ranking_for
    from regexp.views.terminal import print_sentences

    ranking = ranking_for(compared, query)
    if form in FORMATS:
        write_data(FORMATS[form](published(compared, list(ranking.index))))
        return
    _print_table(ranking, form)
    if form is None:
        print_sentences(verdict(compared))


def _report(merged: Merged, compared: Comparison | None, flags: Namespace) -> None:
    from regexp.results.places import report_folder
    from regexp.views.report.page import PAGE, write_report
    from regexp.wording import near

    first, *others = merged.runs.values()
    own = None if flags.report or others else first.path
    folder = own or report_folder(flags.report)
    if flags.report is not None or not (folder / PAGE).exists():
        write_report(merged, folder, compared)
    print(f"Report: {near(folder / PAGE)}", file=sys.stderr)
    if flags.open:
        import webbrowser

        webbrowser.open((folder / PAGE).absolute().as_uri())
