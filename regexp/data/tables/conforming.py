"""A column of a second table in training's terms, where its own cells leave a doubt."""

from dataclasses import replace

import numpy as np

from regexp.data.columns.numbers import OTHER
from regexp.data.columns.parsing import Parser, Values
from regexp.data.columns.schema import Column, Notation
from regexp.data.readers.names import listing
from regexp.errors import UserError

HELD = {"numeric": "numbers", "date": "dates", "clock": "times of day"}


def conform(parser: Parser, column: Column, trained: Notation) -> Values:
    if column.kind == "categorical":
        return parser.values(column)
    if column.kind == "numeric":
        values = _with_likely_mark(parser, column, trained).values(column)
    elif column.kind == "date":
        values = _dates(replace(parser, dayfirst=column.dayfirst), column)
    else:
        values = parser.values(column)
    # A column without one readable cell is the wrong column, unless all its cells are gaps.
    strangers = sorted(set(values.strays()) - set(column.strays))
    if strangers and np.isnan(values.numbers).all():
        raise UserError(
            f'The column "{column.name}" held {HELD[column.kind]} in training, and here it has '
            f"{listing(strangers)}. Correct it, or leave unknown cells empty."
        )
    return values


def _with_likely_mark(parser: Parser, column: Column, trained: Notation) -> Parser:
    """Where only "1,234" is to go by, take the likelier reading, unless its size rules it out."""
    own, cell = parser.notation, parser.numbers.unsure
    if not cell:
        return parser
    mark = "," if "," in cell and own.delimiter == ";" else "."
    if trained.decimal and own.delimiter in (None, trained.delimiter):
        mark = trained.decimal
    readings = (replace(parser, notation=replace(own, decimal=m)) for m in (mark, OTHER[mark]))
    return max(readings, key=lambda each: _n_familiar(each.values(column).numbers, column, 10))


def _n_familiar(numbers: np.ndarray, column: Column, slack: float) -> int:
    """How many numbers are of a size that training saw, give or take a factor of `slack`."""
    least, greatest = column.sizes or (0, np.inf)
    return int(((least / slack <= np.abs(numbers)) & (np.abs(numbers) <= greatest * slack)).sum())


def _dates(parser: Parser, column: Column) -> Values:
    if parser.dates.unsure or parser.dates.is_mixed:
        raise UserError(
            f'The dates in the column "{column.name}" do not show one order of day and month. '
            "Write them with the year first, such as 2024-01-31."
        )
    values = parser.values(column)
    if np.isfinite(values.numbers).any():
        return values
    days = parser.numbers.values  # a spreadsheet that lost its date format
    is_day = (days > 10_000) & (days < 80_000)
    return Values(np.where(is_day, days, np.nan), values.is_stray & ~is_day, parser.cells)
