"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and $ 12 and 12 kg."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.columns.schema import Notation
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
UNIT = r"^(?:[-+(]?[$€£¥₹]? ?[-+]?[\d.,' ]*\d\)?) ?(?P<unit>[%°\pL][^\s]{0,7})$"


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where a cell holds no number
    is_filled: np.ndarray  # false for gaps, infinities and the user's codes
    unsure: str | None = None  # a cell such as "1,234", where nothing tells the decimal mark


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
    return _likelier(*_readable(_bare(words)))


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
    values, unsure = _parse_spellings(words, notation.decimal)
    return Numbers(values, ~gaps & ~matches(words, INFINITY), unsure)


def _parse_spellings(words: pa.ChunkedArray, mark: str | None) -> tuple[np.ndarray, str | None]:
    """Spend the slow work on the few cells that need it, or else once on each different cell."""
    if not has_digits(words):
        return np.full(len(words), np.nan), None
    is_plain = matches(words, rf"-?\d+(?:[{mark or '.'}]\d+)?")
    if mark and is_plain.mean() > 0.9:
        values = np.empty(len(words))
        values[is_plain] = _cast(pc.replace_substring(words.filter(is_plain), ",", "."))
        values[~is_plain], _ = _by_mark(_bare(words.filter(~is_plain)), mark)
        return values, None
    different, codes = distinct(words)
    bare = _without_unit(_bare(pa.chunked_array([different])))
    values, unsure = _by_mark(bare, _likelier(*_readable(bare)) or mark)
    return values[codes], unsure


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


def _bare(words: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells in ASCII digits, without a currency sign and with any minus sign in front."""
    if not mask(pc.match_substring_regex(words, r"[^\x20-\x7e]|[$(]|-$")).any():
        return words
    words = pc.utf8_normalize(words, "NFKC")
    for pattern, replacement in (
        ("[−–]", "-"),
        ("’", "'"),
        (" ?[$€£¥₹] ?", ""),
        (r"^\((.+)\)$|^(.+)-$", r"-\1\2"),
    ):
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def _without_unit(words: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells without their unit, if they have just one: "1st" and "2nd" are not measurements."""
    found = pc.struct_field(pc.extract_regex(spread(words, 1000), UNIT), "unit").drop_null()
    found = found.filter(~matches(found, r"[eE][-+]?\d+"))
    if not len(found):
        return words
    top = max(found.value_counts().to_pylist(), key=lambda unit: unit["counts"])
    n_filled = mask(pc.not_equal(spread(words, 1000), "")).sum()
    if top["counts"] < max(0.9 * len(found), 0.5 * n_filled):
        return words
    return pc.replace_substring_regex(words, rf" ?\Q{top['values']}\E$", "")
