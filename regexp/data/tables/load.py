"""Reading the table that training learns from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from regexp.data.columns import assignment
from regexp.data.columns.assignment import CATEGORICAL, DROP, NUMERIC, SPLIT, TARGET, WEIGHTS
from regexp.data.columns.numbers import decimal_mark
from regexp.data.columns.roles import Verdict, is_labels_by_type
from regexp.data.columns.schema import Notation, Schema, task_of
from regexp.data.columns.target import read_target
from regexp.data.readers.cells import Cells, matches, spread, text
from regexp.data.readers.files import Origin, name_of, read_origin
from regexp.data.readers.names import listing
from regexp.data.readers.reading import Reading
from regexp.data.tables.table import Draft, Table
from regexp.errors import UserError


def load_table(origin: Origin, reading: Reading) -> Table:
    """Read a file, decide what each column is, and encode it."""
    table = _draft(origin, reading).finish()
    _require_variety(table)
    pa.default_memory_pool().release_unused()  # the cells took more room than x does
    if table.split_key is not None and reading.split_kind == "group":
        return replace(table, split_key=table.split_key.astype(np.int64))
    return table


def _draft(origin: Origin, reading: Reading) -> Draft:
    wanted = [name for names in assignment.named_columns(reading).values() for name in names]
    cells = read_origin(origin, reading, wanted)
    _require_columns(cells, name_of(origin))
    keys = assignment.assign(cells, reading)
    targets = {name: cells.columns[name] for name, key in keys.items() if key == TARGET}
    if not reading.target:
        note = f"The target is the last column, {listing([*targets])}. Set dataset.target if not."
        cells = replace(cells, notes=(*cells.notes, note))
    decimal = _decimal(cells, keys, reading)
    notation = Notation(decimal, reading.missing, reading.match_case, cells.delimiter)
    target = read_target(targets, _task(targets, cells, reading), notation, reading.as_is)
    verdicts = _judge_inputs(cells, keys, notation, reading)
    extras = _extras(cells, keys, notation, reading)
    schema = Schema(
        task=task_of(target.classes),
        targets=tuple(targets),
        classes=target.classes,
        inputs=tuple(verdict.column for verdict in verdicts.values() if verdict.column),
        notation=notation,
        weights=extras["weights"][0] if "weights" in extras else None,
        unnamed=() if cells.has_header else tuple(cells.columns),
        encoding=reading.encoding,
    )
    return Draft(cells, schema, notation, target, verdicts, extras)


def _require_columns(cells: Cells, source: str) -> None:
    if cells.n_rows == 1:
        raise UserError(f"{source} has one row, and nothing can be learned from 1 sample.")
    if len(cells.columns) < 2:
        raise UserError(
            f"{source} has only the column {listing([*cells.columns])}, and a table needs a "
            "target and an input. If it has more, set dataset.delimiter."
        )


def _task(targets: dict[str, pa.ChunkedArray], cells: Cells, reading: Reading) -> str:
    is_labels = [is_labels_by_type(c, cells.declared.get(name)) for name, c in targets.items()]
    return "classification" if reading.task == "auto" and is_labels == [True] else reading.task


def _decimal(cells: Cells, keys: dict[str, str], reading: Reading) -> str | None:
    """The file's decimal mark: as given, as its cells show, or as its delimiter implies."""
    if reading.decimal is not None:
        return "," if reading.decimal in (",", "comma") else "."
    used = [c for name, c in cells.columns.items() if keys.get(name) not in (DROP, CATEGORICAL)]
    if mark := decimal_mark(used):
        return mark
    if cells.delimiter in (",", ";"):
        return "." if cells.delimiter == "," else None
    has_commas = any(matches(text(spread(c, 1000)), r".*\d,\d\d\d.*").any() for c in used)
    return None if has_commas else "."


def _judge_inputs(
    cells: Cells, keys: dict[str, str], notation: Notation, reading: Reading
) -> dict[str, Verdict]:
    verdicts = {
        name: assignment.judge_input(
            name, column, keys.get(name), cells.declared.get(name), notation, reading
        )
        for name, column in cells.columns.items()
        if keys.get(name) not in (TARGET, WEIGHTS)
    }
    if not any(verdict.column for verdict in verdicts.values()):
        raise _no_inputs([f'"{name}": {verdict.reason}' for name, verdict in verdicts.items()])
    return verdicts


def _no_inputs(reasons: Sequence[str]) -> UserError:
    why = f" ({'; '.join(reasons[:6])})" if reasons else ""
    return UserError(
        f"No column is left as an input{why}. To use an ignored column, name it in {NUMERIC} or "
        f"{CATEGORICAL}."
    )


def _extras(
    cells: Cells, keys: dict[str, str], notation: Notation, reading: Reading
) -> dict[str, tuple[str, np.ndarray]]:
    extras = {}
    for name, key in keys.items():
        column = cells.columns[name]
        if key == WEIGHTS:
            extras["weights"] = name, assignment.read_weights(name, column, notation)
        elif key == SPLIT and reading.split_kind != "random":
            extras["split"] = name, assignment.read_split_key(name, column, notation, reading)
    return extras


def _require_variety(table: Table) -> None:
    """Dropping rows for their weight or split key may have left the target constant."""
    if np.all(table.y == table.y[0]):
        raise UserError(
            f"{TARGET}={','.join(table.schema.targets)} has one value in the rows that are "
            "complete, and a target needs at least two. Fill in the gaps of the other rows."
        )
