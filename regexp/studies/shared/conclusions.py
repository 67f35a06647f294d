"""What a command tells the views, and the phrases that commands share. Nothing here needs torch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regexp.results.merged import JobResults, varying
from regexp.settings import STRENGTHS
from regexp.wording import change, number, setting

Sentences = Callable[[JobResults], Iterable[str]]
STRENGTH_COLUMNS = (*STRENGTHS, "max_steps")
# A smaller change in variance is mostly the error of estimating it.
NOTABLE = 0.1
# These methods search over several strengths at once, and have no grid.
SEARCHES = ("mix", "candidate", "blend")


def _nothing(job: JobResults) -> Iterable[str]:
    return ()


@dataclass(frozen=True)
class Conclusions:
    """A command's part of the summary: its headline `columns`, its `answer`, and then `advice`.

    `table` holds the rows to show. `implied` are columns that for this command are results, and
    not settings. `figures` are the kinds that suit it, of "path", "history" and "posterior".
    """

    columns: tuple[str, ...]
    answer: Sentences
    advice: Sentences = _nothing
    table: str = "results"
    implied: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()


def bias_column(rows: pd.DataFrame) -> str:
    """bias² itself where the truth is known for every row that has a decomposition."""
    n_known = rows["bias2_plus_noise"].count()
    return "bias2" if rows["bias2"].count() == n_known > 0 else "bias2_plus_noise"


def bias_name(column: str) -> str:
    return "bias²" if column == "bias2" else "bias² + noise"


def strength_words(row: pd.Series, rows: pd.DataFrame) -> str:
    words = setting(row, varying(rows) or ["alpha"])
    return f"{words} (lambda={number(row['lambda'], 3)})" if row["lambda"] > 0 else words


def strength(values: pd.Series) -> pd.Series:
    """A column of strengths on a scale that rises as they get stronger, and is 0 for off."""
    numbers = values.astype(float)
    if values.name in ("max_steps", "max_norm"):
        return (1 / numbers).replace(np.inf, 0)
    return numbers


def edges(row: pd.Series, path: pd.DataFrame) -> dict[str, str]:
    """The strengths in which a row is a path's "strongest" or "weakest". Off is no edge."""
    found: dict[str, str] = {}
    if row["method"] in SEARCHES:
        return found
    for name in (name for name in STRENGTH_COLUMNS if path[name].nunique() > 1):
        tried = strength(path[name])
        own = tried[path["id"] == row["id"]].iloc[0]
        if own == tried.max():
            found[name] = "strongest"
        # Past early stopping's longest run comes the whole one, which is the method `none`.
        elif own == tried.min() and own > 0 and row["method"] != "early_stopping":
            found[name] = "weakest"
    return found


def edge_words(row: pd.Series, path: pd.DataFrame) -> list[str]:
    return [f"{setting(row, [name])} is the {end} tried" for name, end in edges(row, path).items()]


def trade_off(job: JobResults) -> Iterator[str]:
    """Bias and variance, from the weakest setting of a path to the chosen or the strongest one."""
    keys = varying(job.sound)
    if len(keys) != 1 or keys[0] not in STRENGTH_COLUMNS:
        return
    path = job.sound.dropna(subset="variance").sort_values(keys[0], key=strength)
    if path.empty:
        return
    weak, strong = path.iloc[0], path.iloc[-1] if job.chosen is None else job.chosen
    if abs(strong["variance"] - weak["variance"]) > NOTABLE * weak["variance"]:
        bias = bias_column(path)
        changes = [f"variance {change(weak['variance'], strong['variance'])}"]
        if pd.notna(weak[bias]) and pd.notna(strong[bias]):
            changes.append(f"{bias_name(bias)} {change(weak[bias], strong[bias])}")
        yield f"From {setting(weak, keys)} to {number(strong[keys[0]])}, {' and '.join(changes)}."
