"""Runs on the terminal: a short table, what it means, and where the files are."""

import os
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from regexp.results.merged import Merged
from regexp.results.tables import NUMBER
from regexp.views.overview import overview
from regexp.views.sentences import headline, sentences
from regexp.wording import number, plain

WIDTH = 100
MOST_ROWS = 60
SPARED = (
    "holdout_se",
    "cv_se",
    "log_posterior",
    "sparsity",
    "train",
    "error",
    "task",
    "schedule",
    "optimizer",
)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_table(cells: pd.DataFrame, bold: pd.Series | None = None) -> None:
    """A table is never cut to fit: a wide one runs on."""
    headings = [plain(name) for name in cells]
    rows = [[number(cell) for cell in row] for row in cells.itertuples(index=False)]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    width = 0
    for heading, *column in zip(headings, *rows, strict=True):
        numeric = all(NUMBER.fullmatch(text) for text in column if text)
        table.add_column(Text(heading), justify="right" if numeric else "left", no_wrap=True)
        width += 2 + max(map(cell_len, [heading, *column]))
    for at, row in enumerate(rows):
        table.add_row(
            *map(Text, row), style="bold cyan" if bold is not None and bold.iloc[at] else None
        )
    console = _console()
    console.width = width
    console.print(table)


def _narrowed(cells: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that can best be spared, while it is too wide."""
    for heading in SPARED:
        if sum(2 + max(map(cell_len, [name, *cells[name]])) for name in cells.columns) > WIDTH + 1:
            cells = cells.drop(columns=heading, errors="ignore")
    return cells


def print_summary(merged: Merged) -> None:
    console = _console()
    if not merged.results.empty:
        cells = overview(merged)
        shown = cells.head(MOST_ROWS)
        console.print(headline(merged), style="bold")
        print_table(_narrowed(shown.loc[:, shown.ne("").any()]), shown[""].str.contains("min|1se"))
        if len(cells) > len(shown):
            console.print(f"… and {len(cells) - len(shown)} more rows. See regexp show --help.")
        console.print()
        for sentence in sentences(merged):
            # A command must stay on one line, to be pasted.
            head, mark, command = sentence.partition(": regexp ")
            console.print(
                textwrap.fill(head, WIDTH, break_on_hyphens=False)
                + (f":\n  regexp {command}" if mark else "")
            )
    for run in merged.runs.values():
        if run.manifest["status"] == "failed":
            console.print(f"Its command with out={near(run.path)} tries the failed jobs again.")
        elif run.manifest["status"] != "complete":
            n_done = sum(job["status"] in ("ok", "diverged") for job in run.jobs.values())
            console.print(
                f"Unfinished: {n_done} of {len(run.jobs)} jobs are done. Its command with "
                f"out={near(run.path)} resumes it."
            )
        console.print(f"Files: {near(run.path)}")


def near(path: Path) -> str:
    """A path from the working folder, if it is inside it."""
    inside = path.absolute().is_relative_to(Path.cwd())
    return plain(os.path.relpath(path) if inside else path)


def reading_notes(data: Mapping[str, Any], columns: pd.DataFrame) -> Iterator[str]:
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
    reasons = [f"{row.column} ({row.reason})" for row in ignored.head(12).itertuples()]
    if reasons:
        yield plain(
            f"Ignored: {'; '.join(reasons)}"
            + f", and {len(ignored) - 12} more in columns.csv" * (len(ignored) > 12)
            + "."
        )
    yield from map(plain, data["notes"])
