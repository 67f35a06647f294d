"""Images as rows of pixels: the shipped digits, or a user's .npz."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from regexp.data.tables import Schema, Table, numeric_schema
from regexp.errors import UserError

Shape = tuple[int, ...]
IMAGE_KEYS, LABEL_KEYS = ("x", "X", "images"), ("y", "Y", "labels")


def array_table(schema: Schema, x: np.ndarray, y: np.ndarray) -> Table:
    """A table for data that is already numbers."""
    names = [feature.name for feature in schema.features]
    columns = pd.DataFrame(
        {
            "column": [*names, *schema.targets],
            "role": ["numeric"] * len(names) + ["target"],
            "reason": [""] * len(names) + [schema.task],
            "missing": [*np.isnan(x).sum(0), 0],
        }
    )
    return Table(schema, x, y, None, None, np.arange(len(x)), columns, 0, 0, ())


def load_digits(path: Path) -> tuple[Table, Shape]:
    """Every pixel is kept, even one that is always blank, so that rows stay images."""
    frame = pd.read_csv(path)
    *pixels, target = frame.columns
    schema = numeric_schema(pixels, target, [str(digit) for digit in range(10)])
    return array_table(schema, frame[pixels].to_numpy(float), frame[target].to_numpy()), (1, 8, 8)


def _array(path: Path, keys: tuple[str, ...]) -> np.ndarray:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            found = {key: arrays[key] for key in keys if key in arrays}
            present = ", ".join(arrays)
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be read as an .npz of plain arrays: {error}") from error
    if not found:
        raise UserError(f"{path} has no array named {' or '.join(keys)}. It has: {present}.")
    return next(iter(found.values()))


def read_pixels(path: Path) -> tuple[np.ndarray, Shape]:
    """(images, values) and one image's (channels, height, width). Channels may be first or last."""
    images = _array(path, IMAGE_KEYS)
    if images.ndim not in (3, 4) or images.dtype.kind not in "biuf" or not images.size:
        raise UserError(
            f"{path} holds images of shape {images.shape} and type {images.dtype}. They must be "
            "numbers, shaped (images, height, width), with or without an axis for channels."
        )
    if images.ndim == 3:
        images = images[:, None]
    elif images.shape[3] < images.shape[1]:
        images = images.transpose(0, 3, 1, 2)
    x = images.reshape(len(images), -1).astype(float)
    return np.where(np.isfinite(x), x, np.nan), images.shape[1:]


def pixel_names(shape: Shape) -> list[str]:
    return ["pixel_" + "_".join(map(str, place)) for place in np.ndindex(*shape)]


def load_images(path: Path, task: str, like: Schema | None = None) -> tuple[Table, Shape]:
    """Labels are classes unless they have fractions or `task` says otherwise."""
    (x, shape), y = read_pixels(path), _array(path, LABEL_KEYS).ravel()
    if len(y) != len(x):
        raise UserError(f"{path} has {len(x)} images and {len(y)} labels. Give one for each.")
    labelled = np.isfinite(y) if y.dtype.kind == "f" else np.ones(len(y), dtype=bool)
    x, y = x[labelled], y[labelled]
    fractional = y.dtype.kind == "f" and bool((y % 1).any())
    y = y.astype(int) if y.dtype.kind == "f" and not fractional else y
    numbers = task == "regression" or (task == "auto" and fractional)
    classes = () if numbers else [str(label) for label in np.unique(y)]
    schema = like or numeric_schema(pixel_names(shape), "y", classes)
    _require_shape(path, shape, schema)
    table, rows = array_table(schema, x, _targets(path, y, schema)), np.flatnonzero(labelled)
    return replace(table, source_rows=rows, n_dropped=len(labelled) - len(rows)), shape


def _require_shape(path: Path, shape: Shape, schema: Schema) -> None:
    if [feature.name for feature in schema.features] != pixel_names(shape):
        raise UserError(
            f"{path} holds images of (channels, height, width) {shape}, unlike the inputs of "
            "training. Give images of training's size, or a table if it had one."
        )


def _targets(path: Path, y: np.ndarray, schema: Schema) -> np.ndarray:
    if not schema.classes:
        if y.dtype.kind not in "biuf":
            raise UserError(f"dataset.task=regression needs numbers, and {path} has text labels.")
        return y.astype(float)[:, None]
    codes = pd.Index(schema.classes).get_indexer(pd.Index(y.astype(str)))
    if len(schema.classes) < 2 or (codes < 0).any():
        raise UserError(f"{path} needs two classes or more, and only those that training has.")
    return codes


def pixel_frame(path: Path, schema: Schema) -> pd.DataFrame:
    x, shape = read_pixels(path)
    _require_shape(path, shape, schema)
    return pd.DataFrame(x, columns=pixel_names(shape))
