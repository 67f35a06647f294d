"""A column of a second table in training's terms, where its own cells leave a doubt."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.columns.numbers import OTHER
from regexp.data.columns.parsing import Parser, Values
from regexp.data.columns.schema import Column, Notation
from regexp.data.columns.units import FLAG, is_known, ratio
from regexp.data.readers.cells import mask, text
from regexp.data.readers.names import listing
from regexp.errors import UserError

HELD = {"numeric": "numbers", "date": "dates", "clock": "times of day", "duration": "durations"}


def conform(parser: Parser, column: Column, trained: Notation) -> Values:
    if column.kind == "categorical":
        return parser.values(column)
    if column.kind == "numeric":
        values = _in_trained_unit(_with_likely_mark(parser, column, trained), column)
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


def _in_trained_unit(parser: Parser, column: Column) -> Values:
    """A bare number is in training's unit. Only sizes can tell 0.32 from 32%."""
    values, own, trained = parser.values(column), parser.own_unit, column.unit
    if trained is None or (column.reads_marks and FLAG.fullmatch(f" {own}") and not trained):
        return values
    if (own and not trained) or (not own and trained == "%"):
        values = parser.values(replace(column, unit=own))
        factors = {"%": (1, 0.01), "": (1, 100)}.get(own, (1,))
        if factor := _only_fit(values.numbers, column, factors):
            return replace(values, numbers=values.numbers * factor)
        raise _other_unit(column, own)
    if not trained or not values.is_stray.any():
        return values
    # Words that training took for gaps stay gaps.
    is_lost = values.is_stray & ~mask(
        pc.is_in(text(parser.cells), pa.array(column.strays, pa.string()))
    )
    for unit in parser.numbers.units(is_lost):
        if unit and not ratio(unit, trained) and (is_known(unit) or unit.strip() == own):
            raise _other_unit(column, unit)
    return values


def _only_fit(numbers: np.ndarray, column: Column, factors: tuple[float, ...]) -> float | None:
    """The factor that gives most numbers a familiar size, unless another does as well."""
    numbers = numbers[np.abs(numbers) > 0]
    if not len(numbers):
        return 1
    fits = [_n_familiar(numbers * factor, column, 2) for factor in factors]
    is_clear = fits.count(max(fits)) == 1 and 2 * max(fits) >= len(numbers)
    return factors[fits.index(max(fits))] if is_clear else None


def _other_unit(column: Column, own: str) -> UserError:
    trained, here = (
        f'in "{unit.strip()}"' if unit else "without a unit" for unit in (column.unit, own)
    )
    return UserError(
        f'The column "{column.name}" held numbers {trained} in training, and here it has them '
        f"{here}, which cannot be converted with certainty. Write them as training had them."
    )


def _n_familiar(numbers: np.ndarray, column: Column, slack: float) -> int:
    """How many numbers are of a size that training saw, give or take a factor of `slack`."""
    least, greatest = column.sizes or (0, np.inf)
    return int(((least / slack <= np.abs(numbers)) & (np.abs(numbers) <= greatest * slack)).sum())


def _dates(parser: Parser, column: Column) -> Values:
    dates = parser.dates(column.last_year)
    if dates.unsure or dates.is_mixed:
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
