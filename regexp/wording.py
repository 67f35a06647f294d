"""Numbers and users' words as text for people."""

import re
from typing import Any

import pandas as pd

LOSS_NAMES = {"mse": "mean squared error", "log_loss": "log loss"}
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Text that cannot steer a terminal."""
    return CONTROL.sub("\ufffd", str(text))


def number(value: Any, figures: int = 4) -> str:
    """A cell, to a few figures; empty for a gap.

    >>> number(0.000012345), number(1234.5678), number(123456.7), number(float("nan"))
    ('1.234e-5', '1235', '123457', '')
    """
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return plain(value)
    text = f"{value:.0f}" if 10**figures <= abs(value) < 1e7 else f"{value:.{figures}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def loss_name(rows: pd.DataFrame) -> str:
    return " or ".join(LOSS_NAMES[loss] for loss in rows["loss"].dropna().unique())


def setting(row: pd.Series, columns: list[str]) -> str:
    """A row's values in these columns, as overrides."""
    shown = [column for column in columns if pd.notna(row[column]) or "." in column]
    return " ".join(f"{plain(column)}={number(row[column]) or 'null'}" for column in shown)
