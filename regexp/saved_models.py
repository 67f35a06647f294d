"""A job's models as plain arrays and JSON, and back. Nothing in them is code."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from regexp.data.scaling import Scaler
from regexp.data.tables import Schema
from regexp.errors import UserError
from regexp.networks.blend import AnyPredictor, Blend
from regexp.networks.predictor import Predictor
from regexp.settings import Model
from regexp.statistics.bands import Band

SHIPPED_CODE = (None, "regexp.networks.cnn.small_cnn")
# Where shipped code lay when format 1 was released, and where it lies now.
MOVED_CODE = {"regexp.engine.cnn.small_cnn": "regexp.networks.cnn.small_cnn"}
SCHEMA = TypeAdapter(Schema)
SCALER_FIELDS = {field.name for field in fields(Scaler)}
Arrays = dict[str, np.ndarray]


def flatten(models: Mapping[str, AnyPredictor], schema: Schema) -> tuple[dict[str, Any], Arrays]:
    """A description of the models, and their arrays, named `<id>/<array>`.

    The arrays of a blend's parts are named `<id>/<part>/<array>`. `model` describes every network,
    except in those models whose parts are listed under `others`.
    """
    parts = {name: m.parts if isinstance(m, Blend) else (m,) for name, m in models.items()}
    first = next(iter(parts.values()))[0]
    description = {
        "model": first.model.model_dump(mode="json"),
        "others": {
            name: [part.model.model_dump(mode="json") for part in own]
            for name, own in parts.items()
            if any(part.model != first.model for part in own)
        },
        "n_outputs": first.n_outputs,
        "schema": SCHEMA.dump_python(schema, mode="json"),
    }
    arrays: Arrays = {}
    for name, model in models.items():
        arrays |= _prefixed(name, _arrays(model))
    return description, arrays


def _prefixed(prefix: object, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": value for name, value in arrays.items()}


def _arrays(model: AnyPredictor) -> Arrays:
    own = {name: value for name, value in vars(model).items() if isinstance(value, np.ndarray)}
    if not isinstance(model, Blend):
        return own | model.scaler.arrays() | {"log_target": np.array(model.scaler.log_target)}
    if model.band:
        own |= {"band": model.band.table, "log_band": np.array(model.band.log)}
    for at, part in enumerate(model.parts):
        own |= _prefixed(at, _arrays(part))
    return own


def restore(
    description: Mapping[str, Any], arrays: Arrays, trust_code: bool, model_id: str
) -> tuple[AnyPredictor, Schema]:
    """`arrays` are those of the one model, without its id in their names."""
    schema = SCHEMA.validate_python(description["schema"])
    listed = description.get("others", {}).get(model_id)

    # Format 1 says it once, for all of a job's models.
    logged = description.get("log_target", False)

    def part(at: int, own: Arrays) -> Predictor:
        model = _model(listed[at] if listed else description["model"], trust_code)
        stored: dict[str, Any] = own | {"log_target": bool(own.get("log_target", logged))}
        scaler = Scaler(**{name: stored[name] for name in stored.keys() & SCALER_FIELDS})
        common = model, schema.task, int(description["n_outputs"]), scaler, own["theta"]
        if "sigma" not in own:
            return Predictor(*common)
        from regexp.posterior.predictive import Predictive

        return Predictive(*common, own["sigma"], own.get("root"))

    if "shares" not in arrays:
        return part(0, arrays), schema
    parts = [
        part(at, {name.removeprefix(f"{at}/"): value for name, value in arrays.items()})
        for at in range(len(arrays["shares"]))
    ]
    band = Band(arrays["band"], bool(arrays.get("log_band", logged))) if "band" in arrays else None
    return Blend(tuple(parts), arrays["shares"], band), schema


def _model(stored: Mapping[str, Any], trust_code: bool) -> Model:
    model = Model.model_validate(stored)
    if model.target in MOVED_CODE:
        model = model.model_copy(update={"target": MOVED_CODE[model.target]})
    if model.target not in SHIPPED_CODE and not trust_code:
        raise UserError(
            f"This model is made by the code {model.target}, which opening a run does not execute. "
            "If you trust it, pass --trust-code (in Python, trust_code=True)."
        )
    return model
