"""Dates as days since 30 December 1899, which is how spreadsheets count; times of day as hours."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.readers.cells import distinct, has_digits, is_gap, matches, spread, text

EPOCH = pd.Timestamp("1899-12-30", tz="UTC")
TIME = r"(?:,?[ T]+\d\d?[:.]\d\d.*)?"
YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{TIME}|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])"
YEAR_LAST = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d){TIME}"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
WORDED = (
    rf"(?:\w+, )?(?:(?:{DAY}[- ]{MONTH}|{MONTH} {DAY}),?[- ](?:\d\d){{1,2}}|{MONTH}[- ]\d{{4}})"
)
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[aApP][mM])?|\d\d?\.\d\d\.\d\d"
DATE = f"{YEAR_FIRST}|{YEAR_LAST}|{WORDED}{TIME}"


@dataclass(frozen=True)
class Dates:
    values: np.ndarray
    dayfirst: bool | None  # None where the cells do not depend on it, or do not tell
    unsure: str | None = None  # a cell such as "01/02/2024", where nothing tells the order
    is_mixed: bool = False  # whether some cells need one order and some the other


def looks_like_time(column: pa.ChunkedArray) -> bool:
    """Whether most of a sample is shaped like a date or a time of day."""
    words = text(spread(column, 1000))
    if not has_digits(words):
        return False
    return bool(2 * matches(words, f"{DATE}|{CLOCK}").sum() > (~is_gap(words)).sum())


def parse_dates(column: pa.ChunkedArray, dayfirst: bool | None) -> Dates:
    """Read a column with one day/month order: the one under which more cells are dates.

    `dayfirst` settles a tie. So do dots, as nobody writes month.day.year.
    """
    words, codes = distinct(text(column))
    if not matches(words, YEAR_LAST).any():
        return Dates(_days(words, dayfirst=False)[codes], None)
    by_day, by_month = _days(words, dayfirst=True), _days(words, dayfirst=False)
    n_day, n_month = (int(np.isfinite(days).sum()) for days in (by_day, by_month))
    if n_day != n_month:
        dayfirst = n_day > n_month
    elif dayfirst is None and matches(words, r"\d\d?\.\d\d?\..*").any():
        dayfirst = True
    chosen, other = (by_day, by_month) if dayfirst else (by_month, by_day)
    differ = np.flatnonzero(np.abs(by_day - by_month) > 0)
    unsure = words[differ[0]].as_py() if len(differ) and dayfirst is None else None
    is_mixed = (np.isnan(chosen) & np.isfinite(other)).sum() > len(words) // 100
    return Dates(chosen[codes], dayfirst, unsure, bool(is_mixed))


def _days(words: pa.Array, dayfirst: bool) -> np.ndarray:
    iso = pd.Series(_year_first(words, dayfirst), dtype="str").where(matches(words, DATE))
    stamps = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce")
    days = ((stamps.dt.as_unit("us") - EPOCH) / pd.Timedelta(days=1)).to_numpy(copy=True)
    # Names of months, AM and PM, and named zones need the slower parser. It would also swap a
    # month of 13 with the day, so it is not given those.
    rest = np.isnan(days) & (
        iso.str.contains("[a-zA-Z]{2}") & ~iso.str.match(r"\d{4}-(1[3-9]|[2-9]\d)")
    )
    if rest.any():
        days[rest] = (_stamps(iso[rest]) - EPOCH) / pd.Timedelta(days=1)
    return days


def _stamps(words: pd.Series) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(words, format="mixed", utc=True, errors="coerce").dt.as_unit("us")


def _year_first(words: pa.Array, dayfirst: bool) -> pa.Array:
    """31/01/24 as 2024-01-31. Two-digit years run from 1969 to 2068, as in POSIX."""
    pair = r"^(\d\d?[-/.]\d\d?[-/.])"
    for pattern, replacement in (
        (rf"{pair}(69|[7-9]\d)\b", r"\119\2"),
        (rf"{pair}(\d\d)\b", r"\120\2"),
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", r"\3-\2-\1" if dayfirst else r"\3-\1-\2"),
        (r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-"),
        (r",? +(\d\d?)\.(\d\d)\.(\d\d)$", r" \1:\2:\3"),
        (r"(\d),? +(\d\d?)[:.]", r"\1 \2:"),
    ):
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def parse_clock(column: pa.ChunkedArray) -> np.ndarray:
    """Hours since midnight.

    >>> parse_clock(pa.chunked_array([["18.30.00", "6:15 AM", "12:30 am", "noon"]])).tolist()
    [18.5, 6.25, 0.5, nan]
    """
    words, codes = distinct(text(column))
    clocks = pd.Series(words, dtype="str").where(matches(words, CLOCK)).str.lower()
    parts = clocks.str.extract(r"(\d+)[:.](\d+)(?:[:.]([\d.]+))? ?([ap]m)?")
    hours, minutes, seconds = (parts[i].astype(float) for i in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3] == "pm"))
    return np.asarray(hours + minutes / 60 + seconds.fillna(0) / 3600)[codes]
