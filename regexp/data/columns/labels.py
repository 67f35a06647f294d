"""Categories and classes: cells that mean the same label, however each was typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pyarrow as pa

from regexp.data.columns.schema import Notation
from regexp.data.readers.cells import distinct, is_text, text
from regexp.data.readers.names import tidy

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d*(?:[eE][-+]?\d\d?)?)?", re.ASCII)
WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0{0,2}|\.0+)?", re.ASCII)

TRUTHS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"), 1),
    **dict.fromkeys(("0", "false", "f", "no", "n", "falsch", "faux", "falso"), 0),
}


@dataclass(frozen=True)
class Labels:
    names: list[str]  # sorted, each in its commonest spelling
    codes: np.ndarray  # each row's index into `names`; -1 for a gap
    merged: list[str]  # the other spellings

    def counts(self, rows: np.ndarray | bool = True) -> np.ndarray:
        return np.bincount(self.codes[rows & (self.codes >= 0)], minlength=len(self.names))


def label_key(label: str, match_case: bool) -> str:
    """What the spellings of one label share. Zeros in front are part of a code.

    >>> [label_key(label, False) for label in (" Yes.", "020", "+1,0", "1.10")]
    ['yes', '020', '1', '1.10']
    """
    key = tidy(unicodedata.normalize("NFKC", label))
    if whole := WHOLE.fullmatch(key):
        return whole[1]
    key = key.removesuffix(".") or key
    return key if match_case else key.casefold()


def _loose_key(label: str, match_case: bool) -> str:
    """What is left of a label once a spreadsheet has taken it for a number.

    >>> [_loose_key(label, False) for label in ("020", "-0,50")]
    ['20', '-0.5']
    """
    key = label_key(label, match_case)
    if NUMBER.fullmatch(key) and len(key) < 28:
        return format(Decimal(key.replace(",", ".")).normalize() + 0, "f")
    return key


def _order(key: str) -> tuple[bool, float, str]:
    """Numbers by value, then words."""
    return (False, float(key.replace(",", ".")), key) if NUMBER.fullmatch(key) else (True, 0.0, key)


def parse_labels(column: pa.ChunkedArray, notation: Notation, gaps: Sequence[str] = ()) -> Labels:
    """Only empty cells, the user's codes and `gaps` are gaps: "NA" can be a label."""
    words, codes = distinct(text(column))
    spellings: list[str] = words.to_pylist()
    keys = [label_key(word, notation.match_case) for word in spellings]
    absent = ("", *notation.missing, *gaps, *(() if is_text(column) else ("nan", "inf", "-inf")))
    skipped = {_loose_key(word, False) for word in absent}
    commonest: dict[str, str] = {}
    for i in np.argsort(-np.bincount(codes), kind="stable"):
        if _loose_key(keys[i], False) not in skipped:
            commonest.setdefault(keys[i], tidy(spellings[i]))
    index = {key: i for i, key in enumerate(sorted(commonest, key=_order))}
    merged = [w for w, key in zip(spellings, keys, strict=True) if commonest.get(key, w) != w]
    lookup = np.array([index.get(key, -1) for key in keys], dtype=np.int64)
    return Labels([commonest[key] for key in index], lookup[codes], merged)


def recode(labels: Labels, known: Sequence[str], notation: Notation) -> np.ndarray:
    """Each row's index among the `known` labels; len(known) for another label, -1 for a gap."""
    case = notation.match_case
    exact = {label_key(label, case): i for i, label in enumerate(known)}
    keys = [_loose_key(label, case) for label in known]
    n_sharing = Counter(keys)
    near = {key: i for i, key in enumerate(keys) if n_sharing[key] == 1}
    lookup = [
        exact.get(label_key(name, case), near.get(_loose_key(name, case), len(known)))
        for name in labels.names
    ]
    return np.array([*lookup, -1], dtype=np.int64)[labels.codes]


def truth(label: str) -> int | None:
    return TRUTHS.get(label_key(label, False))


def are_truths(labels: Sequence[str]) -> bool:
    """Whether these are one way to say yes and one way to say no."""
    return len(labels) == 2 and {truth(label) for label in labels} == {0, 1}


def respelled(labels: Labels, known: Sequence[str]) -> Labels:
    """The labels, with each yes and no as the `known` pair spells it."""
    spellings = {truth(label): label for label in known}
    return replace(labels, names=[spellings.get(truth(name), name) for name in labels.names])


def merge_notes(name: str, labels: Labels) -> list[str]:
    if not labels.merged:
        return []
    return [
        f'In "{name}", labels such as "{tidy(labels.merged[0])}" were merged with their other '
        "spellings. Set dataset.match_case=true if case matters."
    ]
