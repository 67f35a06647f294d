"""Numbers and users' words as text for people."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

LOSS_NAMES = {"mse": "mean squared error", "log_loss": "log loss"}
MULTIPLES = {1e12: "trillions", 1e9: "billions", 1e6: "millions"}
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


def amount(value: float, figures: int = 3) -> str:
    """A number in a sentence.

    >>> amount(25_432.1), amount(7.977e8), amount(0.012345)
    ('25,400', '798,000,000', '0.0123')
    """
    rounded = float(f"{value:.{figures}g}")
    return f"{rounded:,.0f}" if 100 <= abs(rounded) < 1e13 else number(rounded, figures)


def multiple(value: float) -> tuple[float, str]:
    """What to count a large value in, such as the squared error of a price, and the name of it."""
    return next(((size, name) for size, name in MULTIPLES.items() if value >= size), (1, ""))


def change(before: float, after: float) -> str:
    """What a quantity does on the way from one value to another, free of its units if it can be.

    >>> change(2.0, 1.0), change(1.0, 1.2), change(1.0, 30.0), change(-0.1, 0.2)
    ('falls by 50%', 'rises by 20%', 'rises 30-fold', 'goes from -0.1 to 0.2')
    """
    if min(before, after) <= 0:
        return f"goes from {amount(before)} to {amount(after)}"
    ratio = after / before
    if not 1 / 20 < ratio < 3:
        return f"{'rises' if ratio > 1 else 'falls'} {amount(max(ratio, 1 / ratio), 2)}-fold"
    if abs(ratio - 1) < 0.01:
        return "stays the same"
    return f"{'rises' if ratio > 1 else 'falls'} by {abs(ratio - 1):.0%}"


def listed(words: Iterable[object], most: int = 12) -> str:
    """
    >>> listed("a"), listed("abc"), listed("abcde", most=2)
    ('a', 'a, b and c', 'a, b and 3 more')
    """
    names = [plain(word) for word in words]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def with_command(text: str, command: str) -> str:
    """A sentence that ends in a command, which gets a line of its own so that it can be pasted."""
    return f"{text}:\n{plain(command)}"


def near(path: Path) -> str:
    """A path from the working folder, if it is inside it."""
    inside = path.absolute().is_relative_to(Path.cwd())
    return plain(os.path.relpath(path) if inside else path)


def loss_name(rows: pd.DataFrame) -> str:
    return " or ".join(LOSS_NAMES[loss] for loss in rows["loss"].dropna().unique())


def key_of(column: str) -> str:
    """The key that sets a column of results."""
    return "steps" if column == "max_steps" else plain(column)


def setting(row: pd.Series, columns: Sequence[str], figures: int = 4) -> str:
    """A row's values in these columns, as overrides."""
    shown = [column for column in columns if pd.notna(row[column]) or "." in column]
    return " ".join(f"{key_of(name)}={number(row[name], figures) or 'null'}" for name in shown)
