"""What training learned about a table: all that is needed to read another the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Task = Literal["regression", "binary", "multiclass"]


@dataclass(frozen=True)
class Feature:
    """One column of x. Those that are not `numeric` are 0/1 indicators."""

    name: str
    column: str
    numeric: bool


@dataclass(frozen=True)
class Notation:
    """How a file spells its cells."""

    decimal: str | None = "."  # None where nothing in the file tells
    missing: tuple[str, ...] = ()
    match_case: bool = False
    delimiter: str | None = None


@dataclass(frozen=True)
class Column:
    """One column of the file, and how it becomes features."""

    name: str
    kind: Literal["numeric", "categorical", "date", "clock", "duration"] = "numeric"
    flags_gaps: bool = False
    levels: tuple[str, ...] = ()
    pools: bool = False  # whether levels beyond `levels` share one more indicator
    dayfirst: bool | None = None
    last_year: int | None = None  # the end of the century that two-digit years lie in
    sizes: tuple[float, float] | None = None  # the range of nonzero |values|, to settle "1,234"
    strays: tuple[str, ...] = ()  # words that training read as gaps
    span: tuple[float, float] | None = None  # the least and the greatest value in training
    unit: str | None = None  # empty for bare numbers; None where it was not recorded
    reads_marks: bool = False  # whether "<0.5" and "53.5 e" are numbers, or stray words
    keeps_nulls: bool = False  # whether training's frame had nulls, apart from any level "NA"
    is_truth: bool = False  # whether it says yes or no, which another table may spell otherwise

    @property
    def varies(self) -> bool:
        if self.span is None:
            return len(self.levels) > 1 or self.pools
        return self.flags_gaps or self.span[0] < self.span[1]

    @property
    def features(self) -> list[Feature]:
        values = [] if self.kind == "categorical" else [Feature(self.name, self.name, True)]
        levels = list(self.levels)
        if self.pools:
            levels.append("(other)")
        if self.flags_gaps:
            levels.append("(missing)")
        return values + [Feature(f"{self.name}={level}", self.name, False) for level in levels]


@dataclass(frozen=True)
class Schema:
    task: Task
    targets: tuple[str, ...]
    classes: tuple[str, ...]  # sorted, as the user wrote them; empty for regression
    inputs: tuple[Column, ...]
    notation: Notation = Notation()
    weights: str | None = None
    unnamed: tuple[str, ...] = ()  # all columns in order, if the file had no header
    encoding: str | None = None
    outputs: tuple[Column, ...] = ()  # how the targets of a regression were read

    @property
    def features(self) -> tuple[Feature, ...]:
        """One for each column of x."""
        return tuple(feature for column in self.inputs for feature in column.features)


def task_of(classes: Sequence[str]) -> Task:
    return "regression" if not classes else "binary" if len(classes) == 2 else "multiclass"


def numeric_schema(inputs: Sequence[str], target: str, classes: Sequence[str] = ()) -> Schema:
    """The schema of data that is already numbers, with one feature for each input."""
    return Schema(task_of(classes), (target,), tuple(classes), tuple(map(Column, inputs)))
