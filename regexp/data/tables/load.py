"""The table that training learns from: read once, and encoded as its training rows decide."""

from dataclasses import replace

import numpy as np

from regexp.data.columns import assignment
from regexp.data.columns.assignment import CATEGORICAL, DROP, NUMERIC, SPLIT, TARGET, WEIGHTS
from regexp.data.columns.numbers import compact, decimal_mark
from regexp.data.columns.parsing import Parser
from regexp.data.columns.roles import Verdict
from regexp.data.columns.schema import Notation, Schema, task_of
from regexp.data.columns.target import read_target
from regexp.data.readers.cells import Cells, is_text, matches, spread, text
from regexp.data.readers.files import Origin, name_of, read_origin
from regexp.data.readers.names import listing
from regexp.data.readers.reading import Reading
from regexp.data.tables.encoding import build_x
from regexp.data.tables.table import Draft, Named, Table, abridged
from regexp.errors import UserError


def load_table(origin: Origin, reading: Reading) -> Table:
    """Read a table, and encode it as all its rows decide."""
    return Encoder(origin, reading).fit()


class Encoder:
    """`draft` has all that a split needs. `fit` then types and encodes the inputs."""

    def __init__(self, origin: Origin, reading: Reading) -> None:
        wanted = [name for names in assignment.named_columns(reading).values() for name in names]
        cells = read_origin(origin, reading, wanted)
        _require_table(cells, name_of(origin))
        self.reading, self.keys = reading, assignment.assign(cells, reading)
        decimal = _decimal(cells, self.keys, reading)
        self.notation = Notation(decimal, reading.missing, reading.match_case, cells.delimiter)
        for name in [name for name in cells.columns if name not in self.keys]:
            cells.columns[name] = compact(cells.columns[name], decimal)
        self.draft = self._draft(cells)
        self._encoded: dict[object, np.ndarray] = {}  # so that splits which agree share one x

    def fit(self, train: np.ndarray | None = None) -> Table:
        """The table, in the encoding that the rows at `train` among `draft.rows` decide."""
        draft, verdicts = self.draft, self._judge(train)
        inputs = tuple(verdict.column for verdict in verdicts.values() if verdict.column)
        if not any(column.varies or not self.reading.as_is for column in inputs):
            raise _no_inputs(verdicts)
        schema = Schema(
            task=task_of(draft.target.classes),
            targets=draft.target.names,
            classes=draft.target.classes,
            inputs=inputs,
            notation=self.notation,
            weights=draft.weights.name if draft.weights else None,
            unnamed=() if draft.cells.has_header else tuple(draft.parsers),
            encoding=self.reading.encoding,
            outputs=draft.target.outputs,
        )
        values = {column.name: draft.parsers[column.name].values(column) for column in inputs}
        layout = tuple(replace(column, sizes=None, span=None, strays=()) for column in inputs)
        if layout not in self._encoded:
            self._encoded[layout] = build_x(schema, values, draft.rows)
        reasons = {name: verdict.reason for name, verdict in verdicts.items()}
        table = draft.table(schema, values, reasons, self._encoded[layout])
        notes = abridged([verdict.note for verdict in verdicts.values() if verdict.note])
        return replace(table, notes=(*table.notes, *notes))

    def plain_inputs(self) -> list[np.ndarray]:
        """One number for each input of each row, by which to find copies before any split."""
        columns = (verdict.column for verdict in self._judge(None).values() if verdict.column)
        numbers = [self.draft.parsers[column.name].values(column).numbers for column in columns]
        is_whole = len(self.draft.rows) == self.draft.cells.n_rows
        return numbers if is_whole else [each[self.draft.rows] for each in numbers]

    def _judge(self, train: np.ndarray | None) -> dict[str, Verdict]:
        rows = np.full(self.draft.cells.n_rows, train is None)
        if train is not None:
            rows[self.draft.rows[train]] = True
        return {
            name: assignment.judge_input(parser, self.keys.get(name), rows, self.reading)
            for name, parser in self.draft.parsers.items()
            if self.keys.get(name) not in (TARGET, WEIGHTS)
        }

    def _draft(self, cells: Cells) -> Draft:
        reading, weights, split_key = self.reading, None, None
        parsers = {
            name: Parser(name, column, self.notation, reading.dayfirst, cells.declared.get(name))
            for name, column in cells.columns.items()
        }
        target = read_target([parsers[n] for n, key in self.keys.items() if key == TARGET], reading)
        if not reading.target and cells.target not in target.names:
            note = f"The target is the last column, {listing(target.names)}. Set {TARGET} if not."
            cells = replace(cells, notes=(*cells.notes, note))
        for name, key in self.keys.items():
            if key == WEIGHTS:
                weights = Named(name, assignment.read_weights(parsers[name]))
            elif key == SPLIT and reading.split_kind != "random":
                split_key = Named(name, assignment.read_split_key(parsers[name], reading))
        draft = Draft(cells, parsers, target, weights, split_key)
        _require_variety(draft)
        return draft


def _require_table(cells: Cells, source: str) -> None:
    if cells.n_rows == 1:
        raise UserError(f"{source} has one row, and nothing can be learned from 1 sample.")
    if len(cells.columns) < 2:
        way_out = " If it has more, set dataset.delimiter." if cells.delimiter else ""
        raise UserError(
            f"{source} has only the column {listing([*cells.columns])}, and a table needs a "
            f"target and an input.{way_out}"
        )


def _decimal(cells: Cells, keys: dict[str, str], reading: Reading) -> str | None:
    """The file's decimal mark: as given, as its cells show, or as its delimiter implies."""
    if reading.decimal is not None:
        return "," if reading.decimal in (",", "comma") else "."
    used = [c for name, c in cells.columns.items() if keys.get(name) not in (DROP, CATEGORICAL)]
    if mark := decimal_mark(used):
        return mark
    if cells.delimiter in (",", ";"):
        return "." if cells.delimiter == "," else None
    # A point is a decimal mark, unless 1.230 stands beside 987 as a thousand and more would.
    samples = (text(spread(column, 1000)) for column in used if is_text(column))
    is_unsure = any(
        matches(words, r".*\d,\d\d\d.*").any()
        or (matches(words, r"\d+\.\d\d0").any() and matches(words, r"\d\d\d").any())
        for words in samples
    )
    return None if is_unsure else "."


def _no_inputs(verdicts: dict[str, Verdict]) -> UserError:
    reasons = [f'"{name}": {"constant" if v.column else v.reason}' for name, v in verdicts.items()]
    why = f" ({'; '.join(reasons[:6])})" if reasons else ""
    return UserError(
        f"No column is left as an input{why}. To use an ignored column that varies, name it in "
        f"{NUMERIC} or {CATEGORICAL}."
    )


def _require_variety(draft: Draft) -> None:
    """Dropping rows for their weight or split key may have left the target constant."""
    y = draft.target.y[draft.rows]
    if np.all(y == y[0]):
        raise UserError(
            f"{TARGET}={','.join(draft.target.names)} has one value in the rows that are "
            "complete, and a target needs at least two. Fill in the gaps of the other rows."
        )
