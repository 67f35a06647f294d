"""A table as arrays: the rows that can be used, and an account of how it was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from regexp.data.columns.labels import merge_notes
from regexp.data.columns.parsing import Parser, Values
from regexp.data.columns.schema import Schema
from regexp.data.columns.target import Target
from regexp.data.readers.cells import Cells, count_copies
from regexp.data.readers.names import count, listing
from regexp.errors import UserError

ROLES = {"clock": "date", "duration": "numeric"}  # in columns.csv, where not the kind itself


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    x: np.ndarray  # (rows, features), unscaled; NaN for gaps in numeric features
    y: np.ndarray  # (rows, outputs) floats, or (rows,) indices into schema.classes
    weights: np.ndarray | None
    split_key: np.ndarray | None  # numbers that stand for groups, or that sort in time order
    source_rows: np.ndarray  # each row's zero-based position among the file's data rows
    columns: pd.DataFrame  # column, role, reason, missing
    n_dropped: int
    n_duplicates: int
    notes: tuple[str, ...]


class Named(NamedTuple):
    name: str
    numbers: np.ndarray


@dataclass(frozen=True, eq=False)
class Draft:
    """A table whose target, weights and split key are read, and whose inputs are still cells."""

    cells: Cells
    parsers: dict[str, Parser]
    target: Target
    weights: Named | None
    split_key: Named | None

    @cached_property
    def needed(self) -> dict[str, tuple[str, np.ndarray]]:
        """The role and the gaps of each column that a row cannot do without."""
        gaps = zip(self.target.names, self.target.gaps.T, strict=True)
        extras = {"weights": self.weights, "split": self.split_key}
        return {name: ("target", gap) for name, gap in gaps} | {
            extra.name: (role, np.isnan(extra.numbers)) for role, extra in extras.items() if extra
        }

    @cached_property
    def rows(self) -> np.ndarray:
        """The positions of the rows that have a target, a weight and a split key."""
        rows = np.flatnonzero(~np.any([gaps for _, gaps in self.needed.values()], axis=0))
        if not len(rows):
            raise UserError(f"No row has a usable value in {listing([*self.needed])}. Check it.")
        return rows

    @cached_property
    def n_duplicates(self) -> int:
        return count_copies(self.cells.columns.values(), self.rows)

    def kept(self, extra: Named | None) -> np.ndarray | None:
        return extra.numbers[self.rows] if extra else None

    def table(
        self, schema: Schema, values: dict[str, Values], reasons: dict[str, str], x: np.ndarray
    ) -> Table:
        """`values` are those of the inputs, and `reasons` say why each column has its role."""
        return Table(
            schema=schema,
            x=x,
            y=self.target.y[self.rows],
            weights=self.kept(self.weights),
            split_key=self.kept(self.split_key),
            source_rows=self.rows,
            columns=pd.DataFrame(
                self._report(schema, values, reasons),
                columns=["column", "role", "reason", "missing"],
            ),
            n_dropped=self.cells.n_rows - len(self.rows),
            n_duplicates=self.n_duplicates,
            notes=self._notes(schema, values),
        )

    def _report(
        self, schema: Schema, values: dict[str, Values], reasons: dict[str, str]
    ) -> Iterator[tuple[str, str, str, int]]:
        kinds = {column.name: column.kind for column in schema.inputs}
        for name, parser in self.parsers.items():
            if name in self.needed:
                role, gaps = self.needed[name]
            elif name in kinds:
                role = ROLES.get(kinds[name], kinds[name])
                gaps = np.isnan(values[name].numbers)
            else:
                role, gaps = "ignored", ~parser.is_filled
            reason = schema.task if role == "target" else reasons.get(name, "")
            yield name, role, "" if role == "split" else reason, int(gaps.sum())

    def _notes(self, schema: Schema, values: dict[str, Values]) -> tuple[str, ...]:
        drops = [
            f'Dropped {count(int(gaps.sum()), "row")} with no usable value in "{name}".'
            for name, (_, gaps) in self.needed.items()
            if gaps.any()
        ]
        inputs = []
        for column in schema.inputs:
            inputs += values[column.name].stray_notes(column.name)
            if column.kind == "categorical":
                inputs += merge_notes(column.name, self.parsers[column.name].labels)
        return (*self.cells.notes, *self.target.notes, *drops, *abridged(inputs))


def abridged(notes: list[str]) -> list[str]:
    if len(notes) <= 6:
        return notes
    return [*notes[:5], f"{len(notes) - 5} more columns had cells like these."]
