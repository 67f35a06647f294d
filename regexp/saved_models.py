"""A job's models as plain arrays and JSON, and back. Nothing in them is code."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from regexp.data.scaling import Scaler
from regexp.data.tables import Schema
from regexp.errors import UserError
from regexp.networks.predictor import Predictor
from regexp.settings import Model

SHIPPED_CODE = (None, "regexp.networks.cnn.small_cnn")
# Where shipped code lay when format 1 was released, and where it lies now.
MOVED_CODE = {"regexp.engine.cnn.small_cnn": "regexp.networks.cnn.small_cnn"}


def flatten(
    models: Mapping[str, Predictor], schema: Schema
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """What the models have in common, and their arrays, named `<id>/<array>`."""
    first = next(iter(models.values()))
    description = {
        "model": first.model.model_dump(mode="json"),
        "n_outputs": first.n_outputs,
        "log_target": first.scaler.log_target,
        "schema": TypeAdapter(Schema).dump_python(schema, mode="json"),
    }
    arrays = {
        f"{model}/{name}": value
        for model, predictor in models.items()
        for name, value in (vars(predictor) | vars(predictor.scaler)).items()
        if isinstance(value, np.ndarray)
    }
    return description, arrays


def restore(
    description: Mapping[str, Any], arrays: dict[str, np.ndarray], trust_code: bool
) -> tuple[Predictor, Schema]:
    model = Model.model_validate(description["model"])
    if model.target in MOVED_CODE:
        model = model.model_copy(update={"target": MOVED_CODE[model.target]})
    if model.target not in SHIPPED_CODE and not trust_code:
        raise UserError(
            f"This model is made by the code {model.target}, which opening a run does not execute. "
            "If you trust it, pass --trust-code (in Python, trust_code=True)."
        )
    schema = TypeAdapter(Schema).validate_python(description["schema"])
    scaling = {name: arrays[name] for name in arrays.keys() & {f.name for f in fields(Scaler)}}
    scaler = Scaler(**scaling, log_target=description["log_target"])
    common = model, schema.task, int(description["n_outputs"]), scaler, arrays["theta"]
    if "sigma" not in arrays:
        return Predictor(*common), schema
    from regexp.posterior.predictive import Predictive

    return Predictive(*common, arrays["sigma"], arrays.get("root")), schema
