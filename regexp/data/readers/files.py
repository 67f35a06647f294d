"""Opening a file as the format that its first bytes say it is."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from regexp.data.readers.cells import Cells, plain
from regexp.data.readers.delimited import read_delimited
from regexp.data.readers.header import Top, name_columns
from regexp.data.readers.names import tidy
from regexp.data.readers.reading import Reading
from regexp.errors import UserError, suggestion

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    """The cells of a table. The `wanted` names help to find its sheet and its header."""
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
        return _read_parquet(path, reading)
    return read_delimited(path, reading, wanted)


def _read_parquet(path: Path, reading: Reading) -> Cells:
    import pyarrow.parquet

    with path.open("rb") as file:
        table = pyarrow.parquet.ParquetFile(file).read(use_threads=False)
    # pandas stores its index last, where it would be taken for the target.
    is_index = [name.startswith("__index_level_") for name in table.column_names]
    table = table.select(sorted(range(table.num_columns), key=lambda i: not is_index[i]))
    names = [tidy(name) for name in table.column_names]
    body = pa.table([plain(column) for column in table.columns], names=names)
    return name_columns(Top(names, 0, ()), body, path.name, reading)
