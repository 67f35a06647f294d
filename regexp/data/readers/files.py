"""Opening a file as the format that its first bytes say it is."""

import csv
import lzma
import re
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from regexp.data.readers.archives import unpack
from regexp.data.readers.cells import Cells
from regexp.data.readers.delimited import read_delimited
from regexp.data.readers.formats import FORMATS, Format
from regexp.data.readers.frames import frame_cells
from regexp.data.readers.names import listing, match_columns
from regexp.data.readers.reading import Reading
from regexp.errors import UserError, suggestion

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What is no table, though a delimiter would cut it into one.
FOREIGN_STARTS = (
    rb"<[?!]|<\w.*</\w+>|%PDF|%!PS|\{\\rtf",  # markup and documents
    rb"""\[\s*+[\[\d"-]|\{[\s']|.*^\{"\w""",  # JSON other than records, and Python's
    rb"(?:\w+=\S+\s){2}|\d+,[\d,]+(?: \d+:\S+){2,}$",  # logs, and libsvm with several labels
    rb".*^(?:CREATE TABLE|INSERT INTO|\\begin\{)",
    rb".{0,200}\0\0\0",  # no text has these, not even UTF-16
)
FOREIGN = re.compile(rb"\s*+(?:%b)" % b"|".join(FOREIGN_STARTS), re.DOTALL | re.MULTILINE)
FOREIGN_SUFFIX = re.compile(r"(?i)\.(ya?ml|toml|ini|sql|tex|vw|py|pkl|npy|mat)")
FAULTS = (OSError, EOFError, pa.ArrowException, csv.Error, BadZipFile, lzma.LZMAError, zlib.error)

Origin = Path | pd.DataFrame


def name_of(origin: Origin) -> str:
    return origin.name if isinstance(origin, Path) else "The DataFrame"


def read_origin(origin: Origin, reading: Reading, wanted: Sequence[str]) -> Cells:
    """The cells of a table. The `wanted` names help to find its sheet and its header."""
    if isinstance(origin, Path):
        cells = _read_file(origin, reading, wanted)
    else:
        _refuse_keys(reading, ("header", "delimiter", "sheet", "encoding"), "a DataFrame")
        cells = frame_cells(origin, wanted)
    if not cells.n_rows:
        raise UserError(f"{name_of(origin)} has no rows of data.")
    return cells


def _read_file(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    try:
        _require_file(path)
        with TemporaryDirectory() as folder:
            return _read(*unpack(path, _head(path), reading, Path(folder)), wanted)
    except FAULTS as error:
        cause = getattr(error, "strerror", None) or _first_line(error)
        raise UserError(f"{path} cannot be read: {cause}. Check it, or save it again.") from error


def _require_file(path: Path) -> None:
    if not path.exists():
        nearby = (file.name for file in path.parent.glob("*"))
        raise UserError(f"{path} does not exist.{suggestion(path.name, nearby)}")
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise UserError(f"{path} is {kind}. Give the path of a saved table.")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 18).removeprefix(b"\xef\xbb\xbf")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removesuffix(".")[:200] or type(error).__name__


def _refuse_keys(reading: Reading, keys: Sequence[str], what: str) -> None:
    for key in keys:
        if getattr(reading, key) is not None:
            raise UserError(f"dataset.{key} has no effect on {what}. Leave it out.")


def _read(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    """A delimiter from the user means delimited text, whatever other text it looks like."""
    head = _head(path)
    if head.startswith(WORKBOOK):
        from regexp.data.readers.workbook import read_workbook

        return read_workbook(path, reading, wanted)
    for each in FORMATS:
        if re.match(each.signature, head) and not (each.is_text and reading.delimiter):
            cells = frame_cells(_read_typed(each, path, reading, wanted), wanted)
            return replace(cells, target=each.target)
    if reading.sheet is not None:
        raise UserError(
            f"dataset.sheet={reading.sheet} needs a workbook, and {path.name} is not one."
        )
    is_foreign = FOREIGN.match(head[:10_000]) or FOREIGN_SUFFIX.fullmatch(path.suffix)
    if is_foreign and not reading.delimiter:
        raise UserError(
            f"{path.name} is not a table in a format that regexp reads. Save it as CSV, or if it "
            "is delimited text, set dataset.delimiter."
        )
    return read_delimited(path, reading, wanted)


def _read_typed(kind: Format, path: Path, reading: Reading, wanted: Sequence[str]) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore"):
            found = kind.read(path, wanted)
    except UserError:
        raise
    except ImportError as error:
        raise UserError(
            f"{path.name} is {kind.name}, which needs {error.name}: "
            'pip install "regexp-nn[formats]"'
        ) from error
    except Exception as error:  # each library has its own ways to fail on a damaged file
        way_out = (
            "If it is delimited text, set dataset.delimiter" if kind.is_text else "Save it again"
        )
        raise UserError(
            f"{path.name} cannot be read as {kind.name}: {_first_line(error)}. {way_out}."
        ) from error
    if isinstance(found, pd.DataFrame):
        _refuse_keys(reading, ["sheet"], f"{path.name}, which is {kind.name}")
        return found
    names = [*match_columns([reading.sheet], found).values()] if reading.sheet else [*found]
    if not found:
        raise UserError(f"{path.name} holds no data frame or matrix.")
    if len(names) != 1:
        raise UserError(f"{path.name} holds {listing([*found], 12)}. Name one in dataset.sheet.")
    return found[names[0]]
