"""Opening a file as the format that its first bytes say it is."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from regexp.data.readers.cells import Cells
from regexp.data.readers.delimited import read_delimited
from regexp.data.readers.frames import frame_cells
from regexp.data.readers.reading import Reading
from regexp.errors import UserError, suggestion

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


Origin = Path | pd.DataFrame


def name_of(origin: Origin) -> str:
    return origin.name if isinstance(origin, Path) else "The DataFrame"


def read_origin(origin: Origin, reading: Reading, wanted: Sequence[str]) -> Cells:
    """The cells of a table. The `wanted` names help to find its sheet and its header."""
    if isinstance(origin, Path):
        cells = _read_file(origin, reading, wanted)
    else:
        for key in ("header", "delimiter", "sheet", "encoding"):
            if getattr(reading, key) is not None:
                raise UserError(f"dataset.{key} has no effect on a DataFrame. Leave it out.")
        cells = frame_cells(origin, wanted)
    if not cells.n_rows:
        raise UserError(f"{name_of(origin)} has no rows of data.")
    return cells


def _read_file(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    try:
        _require_file(path)
        return _read(path, reading, wanted)
    except (OSError, pa.ArrowException, csv.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise UserError(f"{path} cannot be read: {cause}. Check it, or save it again.") from error


def _require_file(path: Path) -> None:
    if not path.exists():
        nearby = (file.name for file in path.parent.glob("*"))
        raise UserError(f"{path} does not exist.{suggestion(path.name, nearby)}")
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise UserError(f"{path} is {kind}. Give the path of a saved table.")


def _read(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    with path.open("rb") as file:
        magic = file.read(5)
    if magic.startswith(WORKBOOK):
        from regexp.data.readers.workbook import read_workbook

        return read_workbook(path, reading, wanted)
    if reading.sheet is not None:
        raise UserError(f"dataset.sheet={reading.sheet} needs a workbook, and {path} is not one.")
    if magic == b"PAR1\x15":
        return frame_cells(_read_parquet(path), wanted)
    return read_delimited(path, reading, wanted)


def _read_parquet(path: Path) -> pd.DataFrame:
    """Parquet has no categories of numbers, but pandas' own notes in the file name them."""
    import pyarrow.parquet

    with path.open("rb") as file:
        table = pyarrow.parquet.ParquetFile(file).read(use_threads=False)
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    for column in described:
        at = table.schema.get_field_index(column["field_name"])
        if column["pandas_type"] == "categorical" and at >= 0:
            table = table.set_column(at, column["field_name"], table[at].dictionary_encode())
    return table.to_pandas(integer_object_nulls=True, use_threads=False)
