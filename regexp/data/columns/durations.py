"""Times of day as hours, and durations as seconds."""

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.readers.cells import distinct, matches, text

CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[aApP][mM])?|\d\d?\.\d\d\.\d\d"
COLONS = r"(-?)(?:(\d{1,5}) days?,? )?(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)"
SPELLED = r"(?:\d{1,5} ?(?:days?|hours?|hr|h|min|m|sec|s) ?)+|P(?:\d+D)?T(?:\d{1,5}[HMS])+"
DURATION = f"{COLONS}|{SPELLED}"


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


def parse_durations(column: pa.ChunkedArray) -> np.ndarray:
    """Seconds. One colon stands between minutes and seconds.

    >>> parse_durations(pa.chunked_array([["42:23", "100:00:01", "1h 30m", "1:75"]])).tolist()
    [2543.0, 360001.0, 5400.0, nan]
    """
    words, codes = distinct(text(column))
    cells = pd.Series(words, dtype="str")
    parts = cells.str.replace(r"(\d),(\d)", r"\1.\2", regex=True).str.extract(f"(?a)^{COLONS}$")
    days, hours, minutes, seconds = (parts[i].astype(float) for i in range(1, 5))
    total = ((days.fillna(0) * 24 + hours.fillna(0)) * 60 + minutes) * 60 + seconds
    spelled = pd.to_timedelta(cells.where(matches(words, SPELLED)), errors="coerce")
    return np.asarray(total.where(parts[0] != "-", -total).fillna(spelled.dt.total_seconds()))[
        codes
    ]


def are_times_of_day(words: pa.ChunkedArray) -> bool:
    """No clock shows 42:23, nor 19:47 beside 1:16:12 and 1:30:33, as a stopwatch does."""
    cells = words.filter(matches(words, f"{CLOCK}|{DURATION}"))
    hours = parse_clock(cells)
    if (~(hours < 25)).sum() > len(hours) / 100:
        return False
    is_short = matches(cells, r"\d+:\d+")
    if is_short.all() or is_short.mean() < 0.05:
        return True
    return bool(hours[~is_short].max() > np.median(hours[is_short]))
