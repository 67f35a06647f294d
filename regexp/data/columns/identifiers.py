"""Telling whole numbers that label rows from whole numbers that measure something."""

import re

import numpy as np

THINGS = (
    "account|case|client|customer|employee|invoice|item|line|member|obs|order|passenger|patient|"
    "person|phone|policy|product|record|row|s|sample|serial|sl|sr|student|subject|ticket|"
    "transaction|user"
)
IDENTIFIER = re.compile(rf"(.* )?(id|uuid|guid)|id .*|pid|({THINGS}) ?(id|number|num|no|nr|key)")
POSITION = re.compile(r"#|no|nr|index|idx|row|order|key|obs|unnamed \d+|index level \d+|column 0")
PERIODS = "year|month|week|day|hour|minute|second|step"
PROGRESS = re.compile(rf"t|x|.*\b(time|age|dose|{PERIODS})s?\b.*")


def _words(name: str) -> str:
    """The name as lower-case words.

    >>> _words("PassengerId"), _words("row_no.")
    ('passenger id', 'row no')
    """
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_whole(values: np.ndarray) -> bool:
    return bool(np.all(values == np.round(values)))


def is_named_id(name: str, values: np.ndarray) -> bool:
    """Whether these are whole numbers under a name such as "customer_id"."""
    return bool(IDENTIFIER.fullmatch(_words(name))) and is_whole(values)


def is_row_number(name: str, numbers: np.ndarray, rows: np.ndarray) -> bool:
    """Whether `rows` hold their positions from 0 or 1, or differ under a name like "No".

    Being distinct or sorted is never enough: measurements and years are often both.
    """
    words, is_used = _words(name), rows & np.isfinite(numbers)
    values = numbers[is_used]
    if len(values) < max(3, 0.9 * rows.sum()) or PROGRESS.fullmatch(words):
        return False
    ahead = values - np.flatnonzero(is_used)
    if max((ahead == 0).mean(), (ahead == 1).mean()) > 0.9:
        return True
    if (
        not POSITION.fullmatch(words)
        or not is_whole(values)
        or len(np.unique(values)) < len(values)
    ):
        return False
    # A first column without a name may be a shuffled index, or just the first measurement.
    return words != "column 0" or bool(values.min() >= 0 and values.max() <= len(numbers))
