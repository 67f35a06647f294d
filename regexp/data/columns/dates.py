"""Dates as days since 30 December 1899, which is how spreadsheets count."""

import re
import warnings
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.columns.durations import CLOCK, DURATION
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
PART = r"(?P<part>(?i:Q[1-4]|[HS][12]|M1[0-2]|M0?[1-9]|W[0-5]\d))"
YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
PERIODS = (f"{YEAR}[-/:. ]?{PART}", f"{PART}[-/ ]{YEAR}")
MONTHS_IN = {"M": 1, "Q": 3, "H": 6, "S": 6}
DATE = f"{YEAR_FIRST}|{YEAR_LAST}|{WORDED}{TIME}"
BEFORE_YEAR = rf"\d\d?[-/.]\d\d?[-/.]|(?:\w+, )?(?:{DAY}[- ]{MONTH}|{MONTH} {DAY}),?[- ]"


@dataclass(frozen=True)
class Dates:
    values: np.ndarray
    dayfirst: bool | None  # None where the cells do not depend on it, or do not tell
    unsure: str | None = None  # a cell such as "01/02/2024", where nothing tells the order
    is_mixed: bool = False  # whether some cells need one order and some the other


def looks_like_time(column: pa.ChunkedArray) -> bool:
    """Whether most of a sample is shaped like a date, a time of day or a duration."""
    words = text(spread(column, 1000))
    if not has_digits(words):
        return False
    shapes = "|".join([DATE, CLOCK, DURATION, *PERIODS])
    return bool(2 * matches(words, re.sub(r"\?P<\w+>", "", shapes)).sum() > (~is_gap(words)).sum())


def last_year(words: pa.ChunkedArray, now: int) -> int | None:
    """The end of the century that two-digit years lie in; None if there are none.

    Years that leave a wide gap stay in one run, which may reach a little past `now`.
    All others are in the past.
    """
    sample = words.take(np.arange(0, len(words), len(words) // 10_000 + 1))
    found = pc.extract_regex(sample, rf"^(?:{BEFORE_YEAR})(?P<year>\d\d)\b")
    years = np.unique(np.asarray(pc.struct_field(found, "year").drop_null().cast(pa.int64())))
    if not len(years):
        return None
    gaps = np.diff(years, append=years[0] + 100)
    latest = now + 10 - (now + 10 - int(years[gaps.argmax()])) % 100
    is_run = gaps.max() >= 10 and latest - 100 + gaps.max() >= 1900
    return latest + int(gaps.max()) // 2 if is_run else now


def parse_dates(column: pa.ChunkedArray, dayfirst: bool | None, last: int | None) -> Dates:
    """Read a column with one day/month order: the one under which more cells are dates.

    `dayfirst` settles a tie. So do dots, as nobody writes month.day.year.
    Two-digit years lie in the century that ends in `last`, by default 2068 as in POSIX.
    """
    words, codes = distinct(text(column))
    full = _with_century(words, last or 2068)
    if not matches(words, YEAR_LAST).any():
        return Dates(_days(_period_starts(full), dayfirst=False)[codes], None)
    by_day, by_month = _days(full, dayfirst=True), _days(full, dayfirst=False)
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


def _with_century(words: pa.Array, last: int) -> pa.Array:
    if not matches(words, rf"(?:{BEFORE_YEAR})\d\d\b.*").any():
        return words
    late = "|".join(f"{year:02}" for year in range(last % 100 + 1))
    for years, century in ((late, last // 100), (r"\d\d", last // 100 - 1)):
        pattern = rf"^({BEFORE_YEAR})({years})\b"
        words = pc.replace_substring_regex(words, pattern, rf"\1{century}\2")
    return words


def _period_starts(words: pa.Array) -> pa.Array:
    """2018Q2 as 2018-04-01, and likewise halves, months and ISO weeks."""
    for pattern in PERIODS:
        is_period = matches(words, pattern)
        found = pc.extract_regex(words.filter(is_period), pattern).to_pylist()
        starts = [_period_start(int(each["year"]), each["part"].upper()) for each in found]
        words = pc.replace_with_mask(words, pa.array(is_period), pa.array(starts, pa.string()))
    return words


def _period_start(year: int, part: str) -> str:
    number = int(part[1:])
    if part[0] == "W":
        return str(date.fromisocalendar(year, 1, 1) + timedelta(weeks=number - 1))
    return f"{year}-{(number - 1) * MONTHS_IN[part[0]] + 1:02}-01"


def _year_first(words: pa.Array, dayfirst: bool) -> pa.Array:
    """31/01/2024 as 2024-01-31."""
    for pattern, replacement in (
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", r"\3-\2-\1" if dayfirst else r"\3-\1-\2"),
        (r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-"),
        (r",? +(\d\d?)\.(\d\d)\.(\d\d)$", r" \1:\2:\3"),
        (r"(\d),? +(\d\d?)[:.]", r"\1 \2:"),
    ):
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words
