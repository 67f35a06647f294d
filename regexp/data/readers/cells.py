"""A table as its file has it: named Arrow columns of text, or of numbers where it is typed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MAX_VALUES = 2_000_000_000
GAP_WORDS = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "missing", r"\n"),
    *("?", "-", "--", "---", "–", "—", ".", "..", "...", ":"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)


# What a file or a frame says of a column, beyond its cells. A header leaves the first columns
# "unnamed" where they hold row names.
Declared = Literal["category", "string", "index", "unnamed"]


@dataclass(frozen=True)
class Cells:
    columns: dict[str, pa.ChunkedArray]
    notes: tuple[str, ...] = ()
    has_header: bool = True
    delimiter: str | None = None
    declared: dict[str, Declared] = field(default_factory=dict)
    target: str | None = None  # the column that the format sets apart as one

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type))


def text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each cell as text without padding; empty for a null."""
    return pc.utf8_trim(column.cast(pa.string()).fill_null(""), " \t\r\n\0\xa0\u3000")


def is_gap(words: pa.ChunkedArray, codes: Iterable[str] = ()) -> np.ndarray:
    """Which trimmed cells are empty, a usual word for a gap, or one of the user's `codes`."""
    gaps = pa.array([*GAP_WORDS, *(code.strip().lower() for code in codes)])
    return mask(pc.is_in(pc.utf8_lower(words), gaps))


def has_digits(words: pa.ChunkedArray) -> bool:
    """A quick way out before patterns that take a millisecond a column to compile."""
    return bool(mask(pc.match_substring_regex(words, "[0-9０-９]")).any())


def matches(words: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def mask(flags: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(flags, dtype=bool)


def distinct(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The different cells in order of appearance, and each row's index among them."""
    encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
    return encoded.dictionary, np.asarray(encoded.indices, dtype=np.int64)


def spread(column: pa.ChunkedArray, n: int) -> pa.ChunkedArray:
    """About `n` cells, in ten runs from along the column; all of them if it is short."""
    if len(column) <= n:
        return column
    runs = [column.slice(i * len(column) // 10, max(n // 10, 1)) for i in range(10)]
    return pa.chunked_array([chunk for run in runs for chunk in run.chunks], column.type)


def written(values: Iterable[object]) -> pa.ChunkedArray:
    return pa.chunked_array([[None if v is None else str(v) for v in values]], pa.string())


def count_copies(columns: Iterable[pa.ChunkedArray], rows: np.ndarray) -> int:
    """How many of `rows` repeat an earlier one in every column."""
    group = np.zeros(len(rows), dtype=np.int64)
    for column in columns:
        values, codes = distinct(column.take(rows))
        group = pd.factorize(group * len(values) + codes)[0]
        shared = np.bincount(group)[group] > 1
        rows, group = rows[shared], group[shared]
        if not len(rows):
            break
    return len(rows) - len(np.unique(group))
