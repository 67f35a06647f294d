"""A job's data, loaded and divided into training rows and the holdout."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from regexp.data import splits, tallies
from regexp.data.columns.identifiers import is_whole
from regexp.data.copies import copy_units, number_copies, repeated
from regexp.data.images import Shape, array_table, load_digits, load_images
from regexp.data.randomness import stream
from regexp.data.readers.files import Origin
from regexp.data.rows import Data, Rows
from regexp.data.synthetic import MAKERS
from regexp.data.tables import Encoder, Reading, Table, load_like, numeric_schema
from regexp.errors import UserError
from regexp.settings import Dataset, Holdout, Split

BUILTIN = Path(__file__).with_name("builtin")
TARGETS = {"concrete": "compressive_strength", "breast_cancer": "diagnosis", "penguins": "species"}
N_FRESH_HOLDOUT = 5000


class Loaded(NamedTuple):
    """`outline` has the rows without their inputs, which is all that a split needs.

    `fit` gives the table in the encoding that some of those rows decide.
    """

    outline: Data
    fit: Callable[[np.ndarray], Table]
    image_shape: Shape | None = None


@dataclass(frozen=True, eq=False)
class Source:
    """`table` says how the data was read. `row_numbers` are positions in the file of origin.

    `frames` names those of `data` and `test` that came as DataFrames.
    """

    dataset: Dataset
    table: Table
    train: Rows
    holdout: Rows
    row_numbers: np.ndarray
    image_shape: Shape | None = None
    frames: tuple[str, ...] = ()

    def fresh(self, replicate: int) -> Rows:
        """Another training set from the same truth."""
        rng = stream((self.dataset.seed, replicate), "fresh")
        data = MAKERS[self.dataset.name](self.dataset, self.dataset.n, rng)
        return _mislabelled(data.all_rows(), self.dataset.label_noise, rng)


class Library:
    """Loads each data set once for all the jobs of a run.

    `data` stands in for the file of `dataset=file`, and `test` for that of `dataset.test`.
    With `as_is`, no column is left out for what it looks like.
    """

    def __init__(
        self,
        data: pd.DataFrame | None = None,
        test: pd.DataFrame | None = None,
        *,
        as_is: bool = False,
    ) -> None:
        for name, frame in (("data", data), ("test", test)):
            if not isinstance(frame, pd.DataFrame | None):
                raise UserError(f"{name} must be a DataFrame, and not {type(frame).__name__}.")
        self.data, self.test, self.as_is = data, test, as_is
        self.tables: dict[tuple[Dataset, Split], Loaded] = {}
        self.sources: dict[tuple[Dataset, Split, Holdout], Source] = {}

    def source(self, dataset: Dataset, split: Split, holdout: Holdout) -> Source:
        key = dataset, split, holdout
        if key not in self.sources:
            make = _synthetic if dataset.name in MAKERS else self._real
            source = make(dataset, split, holdout)
            rng = stream((dataset.seed, holdout.seed), "label noise")
            train = _mislabelled(source.train, dataset.label_noise, rng)
            self.sources[key] = _with_data(source, train.data)
        return self.sources[key]

    def _real(self, dataset: Dataset, split: Split, holdout: Holdout) -> Source:
        origin, second = self._origins(dataset)
        reading = replace(_reading(dataset, split), as_is=self.as_is)
        if (dataset, split) not in self.tables:
            self.tables[dataset, split] = _load(origin, dataset, reading)
        outline, fit, shape = self.tables[dataset, split]
        train, test = _weighty(outline), Rows(outline, np.arange(0))
        notes: list[str] = []
        if second is None and holdout.fraction and splits.n_units(train) > 1:
            rng = stream((holdout.seed,), "holdout")
            train, test = splits.hold_out(train, holdout.fraction, rng)
            notes += _lopsided(train, test, holdout.fraction)
        table = fit(train.index)
        numeric = np.array([feature.numeric for feature in table.schema.features])
        data = replace(outline, x=table.x, numeric=numeric)
        rows = Rows(data, train.index), Rows(data, test.index)
        origins = {"data": origin, "test": second}
        frames = tuple(name for name, own in origins.items() if isinstance(own, pd.DataFrame))
        source = _noted(Source(dataset, table, *rows, table.source_rows, shape, frames), notes)
        if second is not None:
            source = _with_own_holdout(source, second, reading)
        return _with_weights_as_counts(source)

    def _origins(self, dataset: Dataset) -> tuple[Origin, Origin | None]:
        """Where the table comes from, and the user's own holdout if there is one."""
        if dataset.test is not None and self.test is not None:
            raise UserError("dataset.test and test both give the holdout. Leave out one of them.")
        second = self.test if dataset.test is None else Path(dataset.test).expanduser()
        if dataset.name != "file" or dataset.path:
            return Path(dataset.path or BUILTIN / f"{dataset.name}.csv").expanduser(), second
        if self.data is None:
            raise UserError("dataset=file needs dataset.path. For short, write dataset=PATH.")
        return self.data, second


def _load(origin: Origin, dataset: Dataset, reading: Reading) -> Loaded:
    if isinstance(origin, Path) and (dataset.name == "digits" or dataset.is_npz):
        table, shape = load_images(origin, dataset.task) if dataset.is_npz else load_digits(origin)
        return Loaded(_table_data(table), lambda _: table, shape)
    encoder = Encoder(origin, reading)
    draft, timed = encoder.draft, reading.split_kind == "time"
    split_key, weights = draft.kept(draft.split_key), draft.kept(draft.weights)
    y, n_classes = draft.target.y[draft.rows], len(draft.target.classes)
    plain_inputs = cache(encoder.plain_inputs)
    if reading.split_kind == "random" and weights is not None and tallies.are_counts(weights):
        columns = [*plain_inputs(), *y.reshape(len(y), -1).T]
        if tallies.is_tally(columns, weights):
            return _unfolded(encoder, y, tallies.unfolding(weights))
    units = _units(split_key, timed, lambda: number_copies(plain_inputs()))
    return Loaded(replace(_outline(y, n_classes, weights, units), timed=timed), encoder.fit)


def _unfolded(encoder: Encoder, y: np.ndarray, unfolding: tallies.Unfolding) -> Loaded:
    origins, weights, lots = unfolding
    outline = _outline(y[origins], len(encoder.draft.target.classes), weights, lots)
    return Loaded(outline, lambda train: unfolding.applied(encoder.fit(np.unique(origins[train]))))


def _outline(
    y: np.ndarray, n_classes: int, weights: np.ndarray | None, units: np.ndarray | None
) -> Data:
    return Data(np.empty((len(y), 0)), y, np.empty(0, dtype=bool), n_classes, weights, units=units)


def _weighty(data: Data, start: int = 0) -> Rows:
    rows = data.all_rows().take(slice(start, None))
    return rows.take(rows.weights > 0)


def _noted(source: Source, notes: Iterable[str]) -> Source:
    return replace(source, table=replace(source.table, notes=(*source.table.notes, *notes)))


def _with_data(source: Source, data: Data) -> Source:
    return replace(
        source, train=Rows(data, source.train.index), holdout=Rows(data, source.holdout.index)
    )


def _with_own_holdout(source: Source, origin: Origin, reading: Reading) -> Source:
    table, data = source.table, source.train.data
    if source.image_shape and isinstance(origin, Path):
        own, _ = load_images(origin, reading.task, table.schema)
    else:
        own = load_like(origin, table.schema, reading)
    data = _joined(data, _table_data(own, data.timed))
    numbers = np.concatenate([table.source_rows, own.source_rows])
    source = replace(source, holdout=_weighty(data, start=len(table.y)), row_numbers=numbers)
    name = origin.name if isinstance(origin, Path) else "test"
    notes = (f"{name}: {note}" for note in (*own.notes, *_overlaps(table, own, data.timed)))
    return _noted(_with_data(source, data), notes)


def _with_weights_as_counts(source: Source) -> Source:
    """A likelihood takes weights for numbers of rows."""
    data, weights = source.train.data, source.train.weights
    if data.weights is None:
        return source
    subject = f'The weights in "{source.table.schema.weights}"'
    if is_whole(weights):
        return _noted(source, [f"{subject} are whole numbers, so a row counts as that many rows."])
    note = f"{subject} have fractions, so they are relative, and were scaled to average 1."
    return _noted(_with_data(source, replace(data, weights=data.weights / weights.mean())), [note])


def _lopsided(train: Rows, test: Rows, fraction: float) -> Iterator[str]:
    wanted = fraction * (len(train) + len(test))
    if not wanted / 2 - 1 < len(test) < 2 * wanted + 1:
        yield (
            f"The holdout has {len(test):,} rows instead of about {wanted:,.0f}, because rows "
            "that must stay together come in very uneven lots. Its scores are rough."
        )


def _synthetic(dataset: Dataset, split: Split, holdout: Holdout) -> Source:
    make = MAKERS[dataset.name]
    own = make(dataset, dataset.n, stream((dataset.seed,), "data"))
    data = _joined(own, make(dataset, N_FRESH_HOLDOUT, stream((holdout.seed,), "fresh holdout")))
    names = [f"x{number + 1}" for number in range(own.x.shape[1])]
    schema = numeric_schema(names, "y", [str(label) for label in range(own.n_classes)])
    spans = zip(own.x.min(axis=0).tolist(), own.x.max(axis=0).tolist(), strict=True)
    inputs = (replace(column, span=span) for column, span in zip(schema.inputs, spans, strict=True))
    schema, rows = replace(schema, inputs=tuple(inputs)), data.all_rows()
    train, test = rows.take(slice(dataset.n)), rows.take(slice(dataset.n, None))
    return Source(dataset, array_table(schema, own.x, own.y), train, test, rows.index)


def _overlaps(table: Table, test: Table, timed: bool) -> Iterator[str]:
    """The ways in which the user's own holdout breaks the rule of the split."""
    shared = {"have the same inputs as a training row": repeated(test.x, table.x)}
    if test.split_key is not None and table.split_key is not None:
        if timed:
            shared["are no later than training's last"] = test.split_key <= table.split_key.max()
        else:
            shared["are of a group that training has"] = np.isin(test.split_key, table.split_key)
    for what, rows in shared.items():
        if rows.any():
            yield f"{rows.sum():,} of its {len(rows):,} rows {what}, which may flatter the score."


def _reading(dataset: Dataset, split: Split) -> Reading:
    keys = dataset.model_dump(include={field.name for field in fields(Reading)})
    if dataset.name in TARGETS:
        keys["target"] = (TARGETS[dataset.name],)
    return Reading(**keys, split_column=split.column, split_kind=split.name)


def _units(
    split_key: np.ndarray | None, timed: bool, copies: Callable[[], np.ndarray | None]
) -> np.ndarray | None:
    """Which rows stay together. With no column to tell the time, the order of the rows does."""
    if split_key is not None:
        return np.unique(split_key, return_inverse=True)[1]
    return None if timed else copies()


def _table_data(table: Table, timed: bool = False) -> Data:
    sources = [feature.column for feature in table.schema.features]
    units = _units(table.split_key, timed, lambda: copy_units(table.x, sources))
    return replace(_outline(table.y, len(table.schema.classes), table.weights, units), x=table.x)


def _joined(first: Data, second: Data) -> Data:
    a, b = first.all_rows(), second.all_rows()
    weighted = first.weights is not None
    return replace(
        first,
        x=np.concatenate([first.x, second.x]),
        y=np.concatenate([first.y, second.y]),
        weights=np.concatenate([a.weights, b.weights]) if weighted else None,
        truth=None if a.truth is None or b.truth is None else np.concatenate([a.truth, b.truth]),
        units=np.concatenate([a.units, b.units + len(a)]),
    )


def _mislabelled(rows: Rows, share: float, rng: np.random.Generator) -> Rows:
    """Give `share` of the rows another class, or for a number, the target of another row."""
    if not share:
        return rows
    data, y = rows.data, rows.data.y.copy()
    hit = rng.choice(rows.index, round(share * len(rows)), replace=False)
    if data.n_classes:
        y[hit] = (y[hit] + rng.integers(1, data.n_classes, len(hit))) % data.n_classes
    else:
        y[hit] = y[rng.choice(rows.index, len(hit))]
    return Rows(replace(data, y=y), rows.index)


def require_positive_targets(source: Source) -> None:
    if (lowest := source.train.data.y.min()) <= 0:
        raise UserError(
            f"dataset.target_transform=log needs targets above 0, and the lowest is {lowest:g}. "
            "Leave the key out, or shift the column."
        )
