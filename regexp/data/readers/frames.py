"""A DataFrame to cells, with the types that it declares. Every typed format comes through here."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.readers.cells import Cells, Declared, is_text, matches, text, written
from regexp.data.readers.names import number_repeats, tidy


def frame_cells(frame: pd.DataFrame, wanted: Sequence[str]) -> Cells:
    """The frame's columns, then the levels of its index that have a name or are `wanted`."""
    series = [(tidy(str(name)) or f"column_{i}", s) for i, (name, s) in enumerate(frame.items())]
    names = number_repeats([name for name, _ in series])
    columns, declared = {}, {}
    for name, (_, values) in zip(names, series, strict=True):
        columns[name] = _column(values)
        if kind := _declared(values, columns[name]):
            declared[name] = kind
    if all(map(is_text, columns.values())) and any(map(_has_fractions, columns.values())):
        # Where even measurements are strings, that type says nothing.
        declared = {name: kind for name, kind in declared.items() if kind != "string"}
    for level, label in enumerate(frame.index.names):
        aliases = [name for name in ("index", f"__index_level_{level}__") if name in wanted]
        for name in aliases if label is None else [tidy(str(label))]:
            if name not in columns:
                columns[name] = _column(pd.Series(frame.index.get_level_values(level)))
                declared[name] = "index"
    return Cells(columns, declared=declared)


def _has_fractions(cells: pa.ChunkedArray) -> bool:
    return bool(matches(text(cells[:100]), r"-?\d+\.\d+").any())


def _declared(series: pd.Series, cells: pa.ChunkedArray) -> Declared | None:
    """Survey files label some numbers of a column, such as 99 for "refused": that is no type."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return None if series.dtype.categories.inferred_type.startswith("mixed") else "category"
    if isinstance(series.dtype, pd.ArrowDtype) and series.dtype.name.startswith("dictionary"):
        return "category"
    return "string" if is_text(cells) and pd.api.types.infer_dtype(series) == "string" else None


def _column(series: pd.Series) -> pa.ChunkedArray:
    """Numbers as numbers, durations as seconds, and all else as the text that a CSV would hold."""
    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(series.to_numpy())
    try:
        column = pa.table({"": series}).column(0)
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if not isinstance(column.type, pa.BaseExtensionType):
            return _plain(column)
    except pa.ArrowException, OverflowError:
        pass  # mixed types, lists and records are written out, as periods and intervals are
    return written(series.astype(object).where(series.notna(), None))


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return column.cast(pa.float64())
    if pa.types.is_duration(column.type):
        return pa.chunked_array([column.to_pandas().dt.total_seconds()])
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    return column.cast(pa.string())
