"""Whether some rows of a column hold numbers or times, and what they show of them."""

from dataclasses import replace
from datetime import date

import numpy as np

from regexp.data.columns.dates import last_year, looks_like_time
from regexp.data.columns.durations import are_times_of_day
from regexp.data.columns.identifiers import is_whole
from regexp.data.columns.parsing import Parser, Values
from regexp.data.columns.schema import Column
from regexp.data.columns.units import usual_unit
from regexp.data.readers.cells import is_text, spread, text
from regexp.errors import UserError


def as_measure(parser: Parser, rows: np.ndarray) -> Column | None:
    """The column as numbers, or else as times, if nearly all of `rows` are such."""
    column = as_numbers(parser, rows)
    return column if is_numeric(parser.values(column), rows) else _as_time(parser, rows)


def as_numbers(parser: Parser, rows: np.ndarray) -> Column:
    """The column as numbers, however few it has, unless their decimal mark is anybody's guess."""
    sample = slice(None, None, len(rows) // 10_000 + 1)
    numbers = parser.numbers.values[sample][rows[sample]]
    numbers = numbers[np.isfinite(numbers)]
    # Among a few whole numbers, ">3" is a level of its own.
    is_measured = len(np.unique(numbers)) > (10 if is_whole(numbers) else 2)
    column = Column(
        parser.name, unit=usual_unit(parser.numbers.units(rows)), reads_marks=is_measured
    )
    if parser.numbers.unsure and is_numeric(parser.values(column), rows):
        raise UserError(
            f'"{parser.numbers.unsure}" in the column "{parser.name}" may have a decimal mark or a '
            "thousands separator, and no other cell tells. Set dataset.decimal=point or "
            "dataset.decimal=comma."
        )
    return column


def is_numeric(values: Values, rows: np.ndarray) -> bool:
    """Whether the words among the numbers are strays, and not levels such as "3+"."""
    if not (n_strays := int(np.count_nonzero(values.is_stray & rows))):
        return True
    numbers = values.finite(rows)
    if len(numbers) >= 3 and n_strays <= max(1, len(numbers) / 100):
        return True
    is_varied = len(np.unique(numbers)) > 10
    return is_varied and (n_strays <= len(numbers) / 9 or len(values.strays(rows)) <= 3)


def _as_time(parser: Parser, rows: np.ndarray) -> Column | None:
    if not is_text(parser.cells) or not looks_like_time(cells := parser.cells.filter(rows)):
        return None
    words, enough = text(cells), max(0.9 * parser.is_filled[rows].sum() - 1, 1)
    last = last_year(words, date.today().year)
    dates = parser.dates(last)
    if dates.is_mixed:
        raise UserError(
            f'The column "{parser.name}" has dates with the day first and dates with the month '
            f"first. Write them one way, such as 2024-01-31, or set dataset.drop={parser.name}."
        )
    column = Column(parser.name, "date", dayfirst=dates.dayfirst, last_year=last)
    if len(parser.values(column).finite(rows)) < enough:
        column = Column(
            parser.name, "clock" if are_times_of_day(spread(words, 10_000)) else "duration"
        )
    elif dates.unsure:
        raise UserError(
            f'"{dates.unsure}" in the column "{parser.name}" may have the day or the month '
            "first, and no other cell tells. Set dataset.dayfirst=true or dataset.dayfirst=false."
        )
    return column if len(parser.values(column).finite(rows)) >= enough else None


def fitted(column: Column, values: Values, rows: np.ndarray) -> Column:
    """The column, with what `rows` show of its gaps, sizes and stray words."""
    numbers = values.finite(rows)
    sizes, span = _extremes(np.abs(numbers[numbers != 0])), _extremes(numbers)
    return replace(
        column,
        flags_gaps=bool(len(numbers) < np.count_nonzero(rows)),
        sizes=sizes,
        span=span,
        is_truth=sizes == (1, 1) and span == (0, 1),
        strays=tuple(values.strays(rows)[:20]),
    )


def _extremes(numbers: np.ndarray) -> tuple[float, float] | None:
    return (float(numbers.min()), float(numbers.max())) if len(numbers) else None
