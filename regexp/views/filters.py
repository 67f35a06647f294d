"""`show --where`: conditions on a table's rows."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regexp.errors import UserError
from regexp.wording import listed, number

CONDITION = re.compile(r"\s*([^<>=!\s][^<>=!]*?)\s*(<=|>=|!=|==?|<|>)\s*(.*)")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


@dataclass(frozen=True)
class Condition:
    column: str
    relation: str
    value: str

    def __str__(self) -> str:
        return f"--where {self.column}{self.relation}{self.value}"

    def holds(self, table: pd.DataFrame) -> pd.Series:
        cells = table[self.column]
        if self.relation in ORDERINGS:
            numbers = _numbers(cells)
            if numbers.count() < cells.count() or np.isnan(bound := _number(self.value)):
                raise UserError(f"{self} needs numbers on both sides. For names, use = or !=.")
            return ORDERINGS[self.relation](numbers, bound)
        # The whole comes first, for a name with a comma in it.
        words = [self.value, *COMMA_OUTSIDE_BRACKETS.split(self.value)]
        found = pd.concat([_equal(cells, word.strip()) for word in words], axis=1).any(axis=1)
        return ~found if self.relation == "!=" else found


def condition(text: str) -> Condition:
    if not (found := CONDITION.fullmatch(text)):
        raise UserError(
            f"--where {text} is not a condition. Write one such as method=l1,l2 or 'alpha<0.01', "
            "with =, !=, <, <=, > or >=."
        )
    return Condition(*found.groups())


def filtered(table: pd.DataFrame, conditions: Sequence[Condition]) -> pd.DataFrame:
    for each in conditions:
        if not (kept := each.holds(table)).any():
            values = table[each.column].dropna().map(number).unique()
            hint = f" The values are {listed(values)}." if len(values) else ""
            raise UserError(f"{each} leaves no row.{hint}")
        table = table[kept]
    return table


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce").astype(float)


def _number(word: str) -> float:
    return _numbers(pd.Series([word])).iloc[0]


def _equal(cells: pd.Series, word: str) -> pd.Series:
    """A cell equals its value, and also the rounded text that the terminal shows for it."""
    if word in ("", "null"):
        return cells.isna()
    shown = cells.map(number)
    if word in ("true", "false"):
        return shown.str.lower() == word
    return (shown == word) | np.isclose(_numbers(cells), _number(word), rtol=1e-9, atol=0)
