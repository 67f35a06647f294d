"""A user's file to typed columns to arrays. `docs/reading-tables.md` gives the rules.

file ─ readers ─▶ Cells ─ columns, on the training rows ─▶ Schema ─ encoding ─▶ x
"""

from regexp.data.columns.schema import Feature, Schema, numeric_schema
from regexp.data.readers.names import find_column
from regexp.data.readers.reading import Reading
from regexp.data.tables.load import Encoder, load_table
from regexp.data.tables.second_file import encode, load_like, read_cells, surprises
from regexp.data.tables.table import Table

__all__ = [
    "Encoder",
    "Feature",
    "Reading",
    "Schema",
    "Table",
    "encode",
    "find_column",
    "load_like",
    "load_table",
    "numeric_schema",
    "read_cells",
    "surprises",
]
