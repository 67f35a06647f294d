"""A table as arrays: the rows that can be used, and an account of how it was read."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from regexp.data.columns.roles import Verdict
from regexp.data.columns.schema import Notation, Schema
from regexp.data.columns.target import Target
from regexp.data.readers.cells import Cells, count_copies
from regexp.data.readers.names import count, listing
from regexp.data.tables.encoding import build_x
from regexp.errors import UserError


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    x: np.ndarray  # (rows, features), unscaled; NaN for gaps in numeric features
    y: np.ndarray  # (rows, outputs) floats, or (rows,) indices into schema.classes
    weights: np.ndarray | None
    split_key: np.ndarray | None  # group indices, or floats that sort in time order
    source_rows: np.ndarray  # each row's zero-based position among the file's data rows
    columns: pd.DataFrame  # column, role, reason, missing
    n_dropped: int
    n_duplicates: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Draft:
    """A table whose columns are read, with all its rows still in."""

    cells: Cells
    schema: Schema
    notation: Notation
    target: Target
    verdicts: dict[str, Verdict]  # of the columns that are inputs or ignored
    extras: dict[str, tuple[str, np.ndarray]] = field(default_factory=dict)  # role: name, values

    def finish(self) -> Table:
        """Drop the rows that lack a target, a weight or a split key, and encode the rest."""
        needed = self._needed()
        rows = np.flatnonzero(~np.any([gaps for _, gaps in needed.values()], axis=0))
        if not len(rows):
            raise UserError(f"No row has a usable value in {listing([*needed])}. Check the file.")
        extras = {role: values[rows] for role, (_, values) in self.extras.items()}
        verdicts = self.verdicts | {
            name: Verdict(role, self.schema.task * (role == "target"), int(gaps.sum()))
            for name, (role, gaps) in needed.items()
        }
        return Table(
            schema=self.schema,
            x=build_x(self.cells.columns, self.schema, self.notation, rows),
            y=self.target.y[rows],
            weights=extras.get("weights"),
            split_key=extras.get("split"),
            source_rows=rows,
            columns=_report({name: verdicts[name] for name in self.cells.columns}),
            n_dropped=self.cells.n_rows - len(rows),
            n_duplicates=count_copies(self.cells.columns.values(), rows),
            notes=self._notes(needed),
        )

    def _needed(self) -> dict[str, tuple[str, np.ndarray]]:
        """The role and the gaps of each column that a row cannot do without."""
        gaps = zip(self.schema.targets, self.target.gaps.T, strict=True)
        extras = {name: (role, np.isnan(values)) for role, (name, values) in self.extras.items()}
        return {name: ("target", gap) for name, gap in gaps} | extras

    def _notes(self, needed: dict[str, tuple[str, np.ndarray]]) -> tuple[str, ...]:
        drops = [
            f'Dropped {count(int(gaps.sum()), "row")} with no usable value in "{name}".'
            for name, (_, gaps) in needed.items()
            if gaps.any()
        ]
        inputs = [note for verdict in self.verdicts.values() for note in verdict.notes]
        if len(inputs) > 6:
            inputs[5:] = [f"{len(inputs) - 5} more columns had cells like these."]
        return (*self.cells.notes, *self.target.notes, *drops, *inputs)


def _report(verdicts: dict[str, Verdict]) -> pd.DataFrame:
    rows = [(name, v.role, v.reason, v.n_missing) for name, v in verdicts.items()]
    return pd.DataFrame(rows, columns=["column", "role", "reason", "missing"])
