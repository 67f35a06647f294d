"""regexp from Python: `run` a command, or `load` a stored run."""

from collections.abc import Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from regexp.config.from_python import Overrides, words_of
from regexp.data import tables
from regexp.data.images import pixel_frame
from regexp.errors import UserError
from regexp.results.merged import Merged
from regexp.results.stored import StoredRun
from regexp.shell import call_text

# These names stay quoted below, or `inspect.signature` would fail to find them.
if TYPE_CHECKING:
    from torch import nn

    from regexp.networks.blend import AnyPredictor

Inputs = pd.DataFrame | str | PathLike[str]


class Run(StoredRun):
    """`model` is an id in `results`. Without one, the run's chosen model is used."""

    def __init__(
        self,
        path: str | PathLike[str],
        trust_code: bool = False,
        written: Mapping[str, bytes] | None = None,
    ) -> None:
        super().__init__(path, written)
        self.trust_code = trust_code
        self._models: dict[str, tuple[AnyPredictor, tables.Schema]] = {}

    def __repr__(self) -> str:
        from regexp.views.terminal import summary_text

        try:
            return summary_text(Merged([self]))
        except UserError as damage:
            return str(damage)

    def _repr_html_(self) -> str | None:
        from regexp.views.notebook import html

        try:
            return html(Merged([self]))
        except UserError:  # The notebook then shows the repr, which names the damage.
            return None

    def _model(self, model: str | None) -> tuple["AnyPredictor", tables.Schema]:  # noqa: UP037
        from regexp.saved_models import restore

        model = model or self.chosen_id()
        if model not in self._models:
            self._models[model] = restore(*self.model_parts(model), self.trust_code, model)
        return self._models[model]

    def read(self, inputs: Inputs, model: str | None = None) -> pd.DataFrame:
        """A file's cells, read the way that training read its own. A frame passes through."""
        if isinstance(inputs, pd.DataFrame):
            return inputs
        if not isinstance(inputs, str | PathLike):
            kind = type(inputs).__name__
            raise UserError(f"The inputs must be a DataFrame or a file's path, and not {kind}.")
        path, schema = Path(inputs).expanduser(), self._model(model)[1]
        return (pixel_frame if path.suffix == ".npz" else tables.read_cells)(path, schema)

    def notes(self, cells: pd.DataFrame, model: str | None = None) -> list[str]:
        """What was skipped in reading these inputs, and which of their cells count as gaps."""
        return [*cells.attrs.get("notes", ()), *tables.surprises(cells, self._model(model)[1])]

    def encode(self, inputs: Inputs, model: str | None = None) -> np.ndarray:
        """(rows, inputs) for `to_module`: numbers as they are, and indicators for categories."""
        return tables.encode(self.read(inputs, model), self._model(model)[1])

    def predict(
        self, inputs: Inputs, model: str | None = None, threshold: float | None = None
    ) -> pd.DataFrame:
        """One row for each input row: `prediction`, with `p_<class>`, or `lower` and `upper`.

        Of two classes, the second is predicted where its probability is `threshold` or more.
        """
        from regexp.studies.shared.predictions import prediction_columns

        frame, (predictor, schema) = self.read(inputs, model), self._model(model)
        x = self.encode(frame, model)
        columns = prediction_columns(schema, *predictor.predictions(x))
        if threshold is not None:
            columns["prediction"] = _thresholded(columns, schema, threshold)
        return columns.set_axis(frame.index)

    def to_module(self, model: str | None = None) -> "nn.Module":  # noqa: UP037
        """A torch module from encoded inputs to predictions in the target's units, or logits."""
        return self._model(model)[0].to_module()


def _thresholded(columns: pd.DataFrame, schema: tables.Schema, threshold: float) -> np.ndarray:
    if len(schema.classes) != 2:
        has = f"has {len(schema.classes)}" if schema.classes else "predicts numbers"
        raise UserError(f"--threshold needs two classes, and this model {has}. Leave it out.")
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise UserError(f"--threshold {threshold} must be a probability, from 0 to 1.")
    first, second = schema.classes
    return np.where(columns[f"p_{second}"] >= threshold, second, first)


def run(
    command: str,
    overrides: Overrides = (),
    *,
    data: pd.DataFrame | None = None,
    test: pd.DataFrame | None = None,
    multirun: bool = False,
) -> Run:
    """Do what `regexp COMMAND OVERRIDES...` does, quietly, and return the finished run.

    `overrides` are a list of key=value strings, or a dict. `data` takes the place of a file, and
    `test` of `dataset.test`. `multirun` is -m. Bad input raises `regexp.UserError`, a ValueError.
    """
    from regexp.config.composition import Request
    from regexp.frames import Frames
    from regexp.running import Listener, carry_out

    frames, words = Frames(data, test), words_of(overrides)
    if multirun:
        words = ["-m", *words]
    request = Request(command, frames.with_dataset(words))
    given = [name for name, frame in frames._asdict().items() if frame is not None]
    folder = carry_out(request, frames, call_text(command, words, given), Listener())
    return Run(folder.path, trust_code=True, written=folder.written)


def load(path: str | PathLike[str] = "latest", trust_code: bool = False) -> Run:
    """Open a run's folder. Models made of the user's own code need `trust_code`."""
    return Run(path, trust_code)
