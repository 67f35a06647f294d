"""Telling whole numbers that label something from whole numbers that measure something."""

import re

import numpy as np
import pyarrow as pa

from regexp.data.columns.parsing import Parser
from regexp.data.columns.schema import Notation
from regexp.data.readers.cells import is_text, matches, text

THINGS = (
    "account|case|client|customer|employee|invoice|item|line|member|obs|order|passenger|patient|"
    "person|phone|policy|product|record|row|s|sample|serial|sl|sr|student|subject|ticket|"
    "transaction|user"
)
IDENTIFIER = re.compile(rf"(.* )?(id|uuid|guid)|id .*|pid|({THINGS}) ?(id|number|num|no|nr|key)")
POSITION = re.compile(r"#|no|nr|index|idx|row|order|key|obs|column 0")
# What pandas and R call an index that has been through a file. It may repeat.
INDEX = re.compile(r"unnamed 0( \d+)?|index level \d+|row ?names?")
PERIODS = "year|month|week|day|hour|minute|second|step"
PROGRESS = re.compile(rf"t|x|.*\b(time|age|dose|{PERIODS})s?\b.*")
DIGITS = r"-?\d+(?:, ?\d+)*"


def _words(name: str) -> str:
    """The name as lower-case words.

    >>> _words("PassengerId"), _words("row_no.")
    ('passenger id', 'row no')
    """
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_whole(values: np.ndarray) -> bool:
    return all(np.array_equal(part, np.round(part)) for part in (values[:100], values))


def is_named_id(name: str, numbers: np.ndarray, rows: np.ndarray) -> bool:
    """Whether `rows` hold whole numbers under a name such as "customer_id"."""
    return bool(IDENTIFIER.fullmatch(_words(name))) and is_whole(
        numbers[rows & np.isfinite(numbers)]
    )


def is_row_number(name: str, numbers: np.ndarray, rows: np.ndarray) -> bool:
    """Whether `rows` count from 0 or 1, perhaps with skips, or differ under a name like "No".

    Being distinct or sorted is never enough: measurements and years are often both.
    """
    if np.count_nonzero(np.modf(numbers[:1000][rows[:1000]])[0]) > 500:  # a quick way out
        return False
    words, is_used = _words(name), rows & np.isfinite(numbers)
    values = numbers[is_used]
    if len(values) < max(3, 0.9 * rows.sum()):
        return False
    ahead = values - np.flatnonzero(is_used)
    if PROGRESS.fullmatch(words):
        return name == "X" and _skips(ahead)  # R reads its row names back under this name
    if max((ahead == 0).mean(), (ahead == 1).mean()) > 0.9:
        return True
    if not is_whole(values):
        return False
    if _skips(ahead) or INDEX.fullmatch(words) or name == "...1":
        return True
    if not POSITION.fullmatch(words) or len(np.unique(values)) < len(values):
        return False
    # Without a header, the first column may be a shuffled index, or just a measurement.
    return words != "column 0" or bool(values.min() >= 0 and values.max() <= len(numbers))


def _skips(ahead: np.ndarray) -> bool:
    """Whether a count runs ahead of the rows as it does once some were filtered out.

    It then starts low, never falls back, and steps by one in some places and by more in others.
    """
    if len(ahead) < 20 or ahead.min() < 0 or ahead[0] > 10 or ahead.max() > 10 * len(ahead):
        return False
    steps = np.diff(ahead)
    return bool(steps.min() >= 0 and 0.1 < (steps == 0).mean() < 1)


def is_coded(parser: Parser, rows: np.ndarray) -> bool:
    """Whether the cells are labels, though they are written in digits."""
    first = str(parser.cells[int(rows.argmax())].as_py() or "").strip()
    if not is_text(parser.cells) or re.fullmatch(r"-?\d*\.\d+.*", first):  # a quick way out
        return False
    words = text(parser.cells.filter(rows & parser.is_filled)).unique()
    if not len(words) or not matches(words, DIGITS).all():
        return False
    if matches(words, ".*,.*").any():
        return _are_choices(words, parser.notation)
    # A frame holds plain whole numbers as text only on purpose. Months and hours are padded too.
    is_padded = matches(words, r"0\d\d+").any() and not PROGRESS.fullmatch(_words(parser.name))
    return bool(is_padded or (parser.declared == "string" and _has_only_digits(parser, rows)))


def _has_only_digits(parser: Parser, rows: np.ndarray) -> bool:
    """A "?" among numbers is why pandas.read_csv left them as text, and no sign of labels."""
    return bool(matches(text(parser.cells.filter(rows)), r"-?\d*").all())


def _are_choices(words: pa.Array, notation: Notation) -> bool:
    """Whether cells such as "2,3" list the options picked in a survey, and are no decimals."""
    if len(words) > 5000 or not matches(words, r"[1-9]\d?(?:, ?[1-9]\d?)*").all():
        return False
    lists = [[int(part) for part in word.split(",")] for word in words.to_pylist()]
    if max(map(len, lists)) > 2:
        return True
    firsts, seconds = {each[0] for each in lists}, {each[1] for each in lists if len(each) == 2}
    is_one_set = 2 * len(firsts & seconds) >= len(seconds)
    is_rising = all(each == sorted(set(each)) for each in lists)
    return is_one_set and (notation.decimal != "," or (notation.delimiter == "," and is_rising))
