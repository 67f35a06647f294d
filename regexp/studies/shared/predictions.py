"""A model's outputs as the columns that users read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regexp.data.tables import Schema
from regexp.statistics.losses import log_probabilities, predicted_classes


def by_target(name: str, values: np.ndarray, targets: Sequence[str]) -> dict[str, np.ndarray]:
    """`name`, or with several targets, `name_<target>` for each."""
    if len(targets) == 1:
        return {name: values[:, 0]}
    return {f"{name}_{target}": values[:, at] for at, target in enumerate(targets)}


def prediction_columns(
    schema: Schema, outputs: np.ndarray, interval: np.ndarray | None
) -> pd.DataFrame:
    if schema.classes:
        chances = np.exp(log_probabilities(outputs))
        columns = {"prediction": np.array(schema.classes)[predicted_classes(outputs)]}
        columns |= {f"p_{label}": chances[:, at] for at, label in enumerate(schema.classes)}
        return pd.DataFrame(columns)
    columns = by_target("prediction", outputs, schema.targets)
    if interval is not None:
        columns |= by_target("lower", interval[0], schema.targets)
        columns |= by_target("upper", interval[1], schema.targets)
    return pd.DataFrame(columns)
