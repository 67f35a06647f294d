"""Runs on the terminal: a short table, what it means, and where the files are."""

import textwrap
from collections.abc import Iterable, Iterator

import pandas as pd
from rich.console import Console
from rich.text import Text

from regexp.results.manifest import DONE, DataRecord
from regexp.results.merged import Merged, Viewable
from regexp.views.layout import WIDTH, fits, table_lines
from regexp.views.overview import overview
from regexp.views.sentences import sentences
from regexp.views.unasked import over_data_sets
from regexp.wording import near, plain

MOST_ROWS = 60
NAMED_COLUMNS = 12
# The headings that go first from a table that is too wide. A setting never goes.
SPARED = ("holdout_se", "log_posterior", "cv_se", "train", "rmse", "sparsity", "error")


def _print(lines: Iterable[Text]) -> None:
    Console(soft_wrap=True).print(Text("\n").join(lines))


def print_table(cells: pd.DataFrame) -> None:
    _print(table_lines(cells))


def print_sentences(said: Iterable[str]) -> None:
    _print([Text(), *map(_wrapped, said)])


def print_summary(merged: Merged) -> None:
    _print(_summary_lines(merged))


def summary_text(merged: Merged) -> str:
    return "\n".join(line.plain for line in _summary_lines(merged))


def _summary_lines(merged: Merged) -> Iterator[Text]:
    if not merged.results.empty:
        summary = overview(merged)
        cells = _narrowed(summary.cells)
        if not fits(cells):
            cells = _narrowed(overview(merged, bars=False).cells)
        yield Text(textwrap.fill(summary.headline, WIDTH), "bold")
        yield from table_lines(cells, list(summary.marked.head(MOST_ROWS)))
        if n_more := len(summary.cells) - len(cells):
            yield Text(f"… and {n_more} more rows. See regexp show --help.")
        if compared := over_data_sets(merged):
            yield Text()
            yield from table_lines(compared.table)
        yield Text()
        yield from map(_wrapped, sentences(merged, compared))
    for run in merged.runs.values():
        yield from map(Text, _whereabouts(run))


def _narrowed(cells: pd.DataFrame) -> pd.DataFrame:
    cells = cells.head(MOST_ROWS)
    for heading in SPARED:
        if not fits(cells):
            cells = cells.drop(columns=heading, errors="ignore")
    return cells


def _wrapped(sentence: str) -> Text:
    text, *commands = sentence.split("\n")
    lines = textwrap.wrap(text, WIDTH, break_on_hyphens=False)
    return Text("\n".join([*lines, *(f"  {command}" for command in commands)]))


def _whereabouts(run: Viewable) -> Iterator[str]:
    if run.path is None:
        return
    if error := run.manifest.get("error"):
        yield textwrap.fill(f"It was stopped: {plain(error)}", WIDTH)
    if run.manifest["status"] == "failed":
        yield f"Its command with out={near(run.path)} tries the failed jobs again."
    elif run.manifest["status"] != "complete":
        n_done = sum(job["status"] in DONE for job in run.jobs.values())
        yield (
            f"Unfinished: {n_done} of {len(run.jobs)} jobs are done. Its command with "
            f"out={near(run.path)} resumes it."
        )
    yield f"Files: {near(run.path)}"


def reading_notes(data: DataRecord, columns: pd.DataFrame) -> Iterator[str]:
    """How a table was read, from its entry in run.json and its columns.csv."""
    task = f"{len(data['classes'])} classes" if data["classes"] else "regression"
    roles = columns["role"].value_counts()
    inputs = ", ".join(
        f"{roles[role]:,} {role}" for role in ("numeric", "categorical", "date") if role in roles
    )
    yield plain(
        f"{data['name']}: {data['n_rows']:,} rows used, {data['n_dropped']:,} dropped, "
        f"{data['n_duplicates']:,} duplicates. "
        f"Target: {', '.join(data['targets'])} ({task}). Inputs: {inputs}."
    )
    ignored = columns[columns["role"] == "ignored"]
    reasons = [f"{row.column} ({row.reason})" for row in ignored.head(NAMED_COLUMNS).itertuples()]
    if reasons:
        n_more = len(ignored) - len(reasons)
        more = f", and {n_more} more in columns.csv" if n_more else ""
        yield plain(f"Ignored: {'; '.join(reasons)}{more}.")
    yield from map(plain, data["notes"])
