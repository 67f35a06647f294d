"""What the user says about a table: the `dataset.*` keys."""

from dataclasses import dataclass
from typing import Literal

from regexp.errors import UserError

CHOICES = {
    "task": ("auto", "regression", "classification"),
    "decimal": (".", ",", "point", "comma"),
}


@dataclass(frozen=True)
class Reading:
    """How to read a table. None means "detect". Columns go by name or zero-based position."""

    target: tuple[str, ...] = ()  # none: the last column; several: several numeric outputs
    task: str = "auto"
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # more codes for a gap, such as "-200"
    weights: str | None = None
    split_column: str | None = None
    split_kind: str = "random"
    numeric: tuple[str, ...] = ()  # numeric inputs, whatever they look like
    header: bool | None = None
    delimiter: str | None = None  # one character, or comma, semicolon, tab, space, pipe
    decimal: str | None = None  # point or comma
    dayfirst: bool | None = None
    sheet: str | None = None
    encoding: str | None = None  # of a file that is not Unicode; Windows-1252 unless given
    match_case: bool = False  # whether "a" and "A" are different labels
    max_levels: int | Literal["auto"] = "auto"
    as_is: bool = False  # whether every column is an input, whatever it looks like
    levels: frozenset[str] | None = None  # in a second file: the levels that training saw

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (value := getattr(self, key)) not in (None, *choices):
                words = " or ".join(choice for choice in choices if choice.isalpha())
                raise UserError(f"dataset.{key}={value} is not known. Set it to {words}.")
