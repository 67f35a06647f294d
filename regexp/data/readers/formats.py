"""The formats that declare their own names and types, each read into a DataFrame by a library.

To add one, write its function and give it a row in FORMATS.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regexp.data.readers.cells import MAX_VALUES
from regexp.errors import UserError

MOST_SPARSE_COLUMNS = 100_000
Frames = dict[str, pd.DataFrame]  # by name, as a file of R's may hold several


@dataclass(frozen=True)
class Format:
    """`signature` matches the start of a file. `read` takes its path and the wanted names."""

    name: str
    signature: bytes
    read: Callable[[Path, Sequence[str]], pd.DataFrame | Frames]
    is_text: bool = False
    target: str | None = None  # the default, where it is not the last column


def _parquet(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    """Parquet has no categories of numbers, but pandas' own notes in the file name them."""
    import pyarrow.parquet

    with path.open("rb") as file:
        table = pyarrow.parquet.ParquetFile(file).read(use_threads=False)
    for column in (table.schema.pandas_metadata or {}).get("columns", ()):
        name = column.get("field_name", column["name"])
        if column["pandas_type"] == "categorical" and name in table.column_names:
            at = table.column_names.index(name)
            table = table.set_column(at, name, table[at].dictionary_encode())
    return table.to_pandas(integer_object_nulls=True, use_threads=False)


def _feather(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    import pyarrow.feather

    with path.open("rb") as file:
        table = pyarrow.feather.read_table(file, use_threads=False)
    table.validate(full=True)  # the format has no checksum, and Arrow trusts its offsets
    return table.to_pandas(integer_object_nulls=True, use_threads=False)


def _arff(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    import arff

    # The library knows no dates, which are text to the column's own rules anyway.
    dates = r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*"""
    try:
        content = arff.loads(re.sub(dates, r"\1string", path.read_text("utf-8-sig", "replace")))
    except arff.ArffException as error:  # its own message fails on a line with a "%"
        raise ValueError(f"{type(error).__name__} in line {error.line}") from error
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    return frame.astype(dict.fromkeys(nominal, "category"))


def _json(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    """One record a line, or one list of records. A nested field is named like "address.city"."""
    content = path.read_text("utf-8-sig").strip()
    lines = [line for line in content.split("\n") if line.strip()]
    records = json.loads(content) if content[0] == "[" else [json.loads(line) for line in lines]
    if not all(isinstance(record, dict) for record in records) or (
        len(records) == 1 and all(isinstance(field, dict | list) for field in records[0].values())
    ):
        raise ValueError('it must have one object for each row, as with orient="records"')
    return pd.json_normalize(records)


def _libsvm(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    """The label, then input 7 as "x7". One that training had and this file never mentions is 0."""
    from sklearn.datasets import load_svmlight_file

    with path.open("rb") as file:
        x, y, queries = load_svmlight_file(file, zero_based=True, query_id=True)
    asked = [int(name[1:]) for name in wanted if re.fullmatch(r"x[0-9]{1,9}", name)]
    used = np.union1d(x.indices, np.array(asked, dtype=int))
    if len(used) > MOST_SPARSE_COLUMNS or len(used) * len(y) > MAX_VALUES:
        raise UserError(
            f"{path.name} has {len(y):,} rows of {len(used):,} inputs. Stored densely, the limits "
            f"are {MOST_SPARSE_COLUMNS:,} inputs and {MAX_VALUES:,} values. Use fewer of either."
        )
    dense = np.zeros((len(y), len(used)))
    dense[np.repeat(np.arange(len(y)), np.diff(x.indptr)), np.searchsorted(used, x.indices)] = (
        x.data
    )
    frame = pd.DataFrame(dense, columns=[f"x{number}" for number in used])
    frame.insert(0, "label", y)
    return frame.set_axis(pd.Index(queries, name="qid")) if len(queries) else frame


def _stata(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    with path.open("rb") as file:
        try:
            return pd.read_stata(file)
        except ValueError:  # pandas refuses one label on two values, which Stata allows
            file.seek(0)
            return pd.read_stata(file, convert_categoricals=False)


def _readstat(function: str, **options: bool) -> Callable[[Path, Sequence[str]], pd.DataFrame]:
    def read(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
        import pyreadstat

        return getattr(pyreadstat, function)(str(path), **options)[0]

    return read


def _r(path: Path, wanted: Sequence[str]) -> Frames:
    """The data frames and matrices of an .rds or .rda. Nothing in the file is run."""
    import rdata

    def times(unit: Any) -> Callable[[Any, Any], Any]:
        return lambda values, _: pd.to_datetime(
            np.ma.filled(values.astype(float), np.nan), unit=unit
        )

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": times("D"), "POSIXct": times("s")}
    with path.open("rb") as file:
        is_workspace = file.read(2) == b"RD"
        file.seek(0)
        parsed = rdata.parser.parse_data(file.read(), extension=".rda" if is_workspace else ".rds")
        content = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    objects = content if isinstance(content, dict) else {path.stem: content}
    tables = {str(name): each for name, each in objects.items() if getattr(each, "ndim", 0) == 2}
    return {
        name: each.to_pandas() if hasattr(each, "to_pandas") else pd.DataFrame(each)
        for name, each in tables.items()
    }


SAS = re.escape(bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011"))
PAIR = rb"[ \t]+(?:qid|\d+):[-+.\deE]+"
LABEL = rb"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
FORMATS = (
    Format("Parquet", rb"PAR1\x15", _parquet),
    Format("Feather", rb"ARROW1\0\0|FEA1\0", _feather),
    Format("Stata", rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", _stata),
    Format("SAS", rb"\0{12}" + SAS, _readstat("read_sas7bdat")),
    Format("SAS transport", rb"HEADER RECORD\*{7}LIB", _readstat("read_xport")),
    Format("SPSS", rb"\$FL[23]", _readstat("read_sav", apply_value_formats=True)),
    Format("R data", rb"RD[XA][23]\r?\n|X\n\0\0\0[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n", _r),
    Format("ARFF", rb"(?:\s*+%.*+)*+\s*+(?i:@relation)\s", _arff, is_text=True),
    Format("JSON", rb'\s*+(?:\[\s*+)?\{\s*+["}]', _json, is_text=True),
    Format(
        "libsvm",
        rb"(?:\s*+#.*+|\s*+%b[ \t\r]*+\n)*+\s*+%b(?:%b)++[ \t\r]*+(?:[#\n]|[\d:.eE+-]*\Z)"
        % (LABEL, LABEL, PAIR),
        _libsvm,
        is_text=True,
        target="label",
    ),
)
