"""The table that `show`'s flags ask for."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from regexp.errors import UserError
from regexp.results.merged import Merged, require_columns, varying
from regexp.views.across import SCORES, Comparison, comparison
from regexp.views.averages import HEADLINE, averaged, to_average
from regexp.views.filters import Condition, filtered
from regexp.wording import listed

OF_THE_LEADERBOARD = ("strength", "diff", "diff_low", "diff_high")


@dataclass(frozen=True)
class Query:
    table: str
    where: Sequence[Condition]
    by: Sequence[str]
    across: Sequence[str]
    reference: str | None
    columns: Sequence[str]
    sort: Sequence[str]

    @property
    def sort_keys(self) -> list[str]:
        return [key.removeprefix("-") for key in self.sort]


def _rows(merged: Merged, query: Query) -> pd.DataFrame:
    """The rows that pass the conditions; for an average, only the chosen ones among them."""
    table, conditioned = merged.table(query.table), [each.column for each in query.where]
    named = [*query.by, *query.across, *conditioned]
    wanted = dict.fromkeys([*named, *query.columns])
    borrowed = [name for name in wanted if name not in table and name in merged.results]
    if borrowed and "id" in table:  # Other tables take a row's setting from results.
        join = [*merged.job_keys, "id"]
        table = table.merge(merged.results[[*join, *borrowed]], on=join)
    require_columns(table, query.by, "--by")
    require_columns(table, query.across, "--across")
    require_columns(table, conditioned, "--where")
    return filtered(to_average(merged, table, named) if query.by else table, query.where)


def _sorted(table: pd.DataFrame, query: Query) -> pd.DataFrame:
    require_columns(table, query.sort_keys, "--sort")
    rising = [not key.startswith("-") for key in query.sort]
    return table.sort_values(query.sort_keys, ascending=rising, kind="stable") if rising else table


def table_for(merged: Merged, query: Query, every_column: bool) -> pd.DataFrame:
    rows = _rows(merged, query)
    require_columns(rows, query.columns, "--columns")
    if query.by:
        return _sorted(averaged(merged, rows, query.by, query.columns), query)
    rows = _sorted(rows, query)
    if query.columns or every_column:
        return rows[list(query.columns or rows.columns)]
    if "status" in rows:  # All of results would not fit a screen or a page.
        names = ["run", "id", *varying(rows), *(each.column for each in query.where)]
        names += [*HEADLINE, *OF_THE_LEADERBOARD, *query.sort_keys]
        if rows["status"].ne("ok").any():
            names.append("status")
        rows = rows[[name for name in dict.fromkeys(names) if name in rows]]
    return rows.dropna(axis="columns", how="all")


def comparison_for(merged: Merged, query: Query) -> Comparison:
    """`columns` may name the score to compare."""
    if not query.by:
        raise UserError("--across needs --by, as in --by method --across dataset.")
    if query.table not in ("results", "leaderboard"):
        raise UserError(f"--across compares rows of results, and not of --table {query.table}.")
    if len(scores := [name for name in query.columns if name in SCORES]) > 1:
        raise UserError(f"--across compares one score, and --columns has {listed(scores)}.")
    score = scores[0] if scores else None
    return comparison(merged, _rows(merged, query), query.by, query.across, score, query.reference)


def ranking_for(compared: Comparison, query: Query) -> pd.DataFrame:
    table = _sorted(compared.table, query)
    if not (columns := [name for name in query.columns if name != compared.score]):
        return table
    require_columns(table, columns, "--columns")
    return table[list(dict.fromkeys([*query.by, *columns]))]
