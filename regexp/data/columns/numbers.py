"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and $ 12 and 12 kg."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.columns.schema import Notation
from regexp.data.columns.units import CURRENCY
from regexp.data.readers.cells import (
    distinct,
    has_digits,
    is_gap,
    is_text,
    mask,
    matches,
    spread,
    text,
)

OTHER = {".": ",", ",": "."}
INFINITY = r"(?i)[-+−]?(?:inf|infinity|∞)"
LIMIT = r"^(?:[<>]=?|[≤≥]) ?|\+$"
SUFFIX = r"^(?P<number>[-+]?[\d.,' ]*\d(?:[eE][-+]?\d+)?)(?P<unit> ?[%°*#†‡(\[\pL]\S{0,7})?$"


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where a cell holds no number
    is_filled: np.ndarray  # false for gaps, infinities and the user's codes
    unsure: str | None = None  # a cell such as "1,234", where nothing tells the decimal mark
    # What stands beside the numbers: "<", "$", " kg", and each cell's index among those.
    affixes: tuple[str, ...] = ("",)
    codes: np.ndarray | None = None

    def units(self, rows: np.ndarray) -> Counter[str]:
        """How many numbers among `rows` have each unit, which is empty for a bare one."""
        rows = rows & np.isfinite(self.values)
        if self.codes is None:
            return Counter({"": int(np.count_nonzero(rows))})
        counts = Counter[str]()
        for affix, n in zip(self.affixes, np.bincount(self.codes[rows]).tolist(), strict=False):
            counts[affix.removeprefix("<")] += n
        return +counts

    def scaled(self, factor: Callable[[str], float | None]) -> np.ndarray:
        """Each value times the factor of its affix; NaN where that is None."""
        factors = np.array([factor(affix) for affix in self.affixes], dtype=float)
        if np.all(factors == 1):
            return self.values
        return self.values * factors[0 if self.codes is None else self.codes]


def _pattern(mark: str) -> str:
    point, group = re.escape(mark), f"[{OTHER[mark]} ']"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d\d\d" if mark == "." else ""
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d\d\d)+{lakhs}"
    return rf"[-+]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"


PATTERNS = {mark: _pattern(mark) for mark in OTHER}


def decimal_mark(columns: Iterable[pa.ChunkedArray]) -> str | None:
    """The mark that more cells can be read by, in a sample of the columns. None for a tie."""
    texts = [column for column in columns if is_text(column)]
    n = max(10, min(1000, 20_000 // max(len(texts), 1)))
    sample = [chunk for column in texts for chunk in spread(column, n).chunks]
    words = text(pa.chunked_array([pa.concat_arrays(sample)] if sample else [], pa.string()))
    if not mask(pc.match_substring(words, ",")).any():
        is_sure = matches(words, r"-?(?:0\.\d+|\d*\.(?:\d\d?|\d{4,}))").any()
        return "." if is_sure else None
    return _likelier(*_readable(_split(words)[0]))


def _readable(words: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    return matches(words, PATTERNS["."]), matches(words, PATTERNS[","])


def _likelier(by_point: np.ndarray, by_comma: np.ndarray) -> str | None:
    lead = int(by_point.sum()) - int(by_comma.sum())
    return None if lead == 0 else "." if lead > 0 else ","


def parse_numbers(column: pa.ChunkedArray, notation: Notation) -> Numbers:
    parsed = _parse_text(column, notation) if is_text(column) else _plain(_cast(column))
    gaps = np.isinf(parsed.values)
    for code in notation.missing:
        with suppress(ValueError):
            gaps |= parsed.values == float(code.replace(",", "."))
    if not gaps.any():
        return parsed
    values = np.where(gaps, np.nan, parsed.values)
    return replace(parsed, values=values, is_filled=parsed.is_filled & ~gaps)


def compact(column: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray:
    """A long column of plain fractions as numbers, so that its text need not stay in memory."""
    if len(column) < 10_000 or not is_text(column):
        return column
    has_fractions = matches(column[:100], r"-?\d*[.,]\d+").mean() > 0.5
    values = _try_cast(column, mark) if has_fractions else None
    return column if values is None else pa.chunked_array([values])


def _plain(values: np.ndarray) -> Numbers:
    return Numbers(values, ~np.isnan(values))


def _cast(column: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(column.cast(pa.float64(), safe=False))


def _try_cast(words: pa.ChunkedArray, mark: str | None) -> np.ndarray | None:
    """The values, if every cell is a bare number with that decimal mark."""
    if mark != "." and pc.any(pc.match_substring(words, ".")).as_py():
        return None
    words = pc.replace_substring(words, ",", ".") if mark == "," else words
    with suppress(pa.ArrowInvalid):
        _cast(words[:100])  # a cast that fails is slow, so fail on few cells
        return _cast(words)
    return None


def _parse_text(column: pa.ChunkedArray, notation: Notation) -> Numbers:
    """Cheapest way first: most columns are bare numbers, and most of the rest only add gaps."""
    if (values := _try_cast(column, notation.decimal)) is not None:
        return _plain(values)
    words = text(column)
    gaps = is_gap(words, notation.missing)
    words = pc.if_else(gaps, None, words)
    if (values := _try_cast(words, notation.decimal)) is not None:
        return _plain(values)
    words = words.fill_null("")
    is_filled = ~gaps & ~matches(words, INFINITY)
    if not has_digits(words):
        return Numbers(np.full(len(words), np.nan), is_filled)
    return _parse_spellings(words, is_filled, notation.decimal)


def _parse_spellings(words: pa.ChunkedArray, is_filled: np.ndarray, mark: str | None) -> Numbers:
    """Spend the slow work on the cells that need it, and once on each different one."""
    is_plain = matches(words, rf"-?\d+(?:[{mark or '.'}]\d+)?")
    is_settled = bool(mark) and is_plain.mean() > 0.9  # or else the column may have its own mark
    is_plain &= is_settled
    values, codes = np.empty(len(words)), np.zeros(len(words), dtype=np.int64)
    values[is_plain] = _cast(pc.replace_substring(words.filter(is_plain), ",", "."))
    different, places = distinct(words.filter(~is_plain))
    bare, affixes = _split(pa.chunked_array([different]))
    own, unsure = _by_mark(bare, mark if is_settled else _likelier(*_readable(bare)) or mark)
    kinds, own_codes = distinct(pc.if_else(np.isnan(own), "", affixes))
    values[~is_plain], codes[~is_plain] = own[places], own_codes[places] + 1
    return Numbers(values, is_filled, unsure, ("", *kinds.to_pylist()), codes)


def _by_mark(bare: pa.ChunkedArray, mark: str | None) -> tuple[np.ndarray, str | None]:
    """Read each cell the one way that it can be read, and by `mark` if it can be read both ways."""
    by_point, by_comma = _readable(bare)
    as_comma = by_comma if mark == "," else by_comma & ~by_point
    values = np.full(len(bare), np.nan)
    for rows, point in ((as_comma, ","), (by_point & ~as_comma, ".")):
        digits = pc.replace_substring_regex(bare.filter(rows), f"[{OTHER[point]} ']", "")
        values[rows] = _cast(pc.replace_substring(digits, ",", "."))
    doubts = [] if mark else bare.filter(by_point & by_comma & matches(bare, ".*[.,].*"))
    return values, doubts[0].as_py() if len(doubts) else None


def _split(words: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Each cell's number, in ASCII with any minus sign in front, and what stood beside it.

    >>> [part.to_pylist() for part in _split(pa.chunked_array([["($5)", "≥ 3 kg"]]))]
    [['-5', '3'], ['$', '< kg']]
    """
    limits = currencies = ""
    if mask(pc.match_substring_regex(words, r"[^\x20-\x7e]|[$(<>]|[-+]$")).any():
        words = pc.utf8_normalize(words, "NFKC")
        limits = pc.if_else(pc.match_substring_regex(words, LIMIT), "<", "")
        signs = pc.extract_regex(words, f"(?P<sign>{CURRENCY})")
        currencies = pc.struct_field(signs, "sign").fill_null("")
        for pattern, replacement in (
            ("[−–]", "-"),
            ("’", "'"),
            (f"{LIMIT}| ?{CURRENCY} ?", ""),
            (r"^\((.+)\)$|^(.+)-$", r"-\1\2"),
        ):
            words = pc.replace_substring_regex(words, pattern, replacement)
    parts = pc.extract_regex(words, SUFFIX)
    units = pc.struct_field(parts, "unit").fill_null("")
    affixes = pc.binary_join_element_wise(limits, currencies, units, "")
    return pc.coalesce(pc.struct_field(parts, "number"), words), affixes
