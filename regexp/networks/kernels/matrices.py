"""Products and transposes, in tiles that stay in the registers.

A product yields its result a vector at a time, so that the caller can finish and store each.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import ceil
from operator import add

from regexp.networks.kernels.code import CACHE_LINE, Code, Whole
from regexp.networks.kernels.vectors import Pointer, Variable, Vector, constant

# Sums that must be under way at once to keep a processor's multipliers busy.
N_CHAINS = 8


@dataclass(frozen=True)
class Matrix:
    start: Pointer
    row_stride: Whole
    column_stride: Whole = 1

    def __getitem__(self, place: tuple[Whole, Whole]) -> Pointer:
        row, column = place
        return self.start + (row * self.row_stride + column * self.column_stride)

    def column(self, at: Whole) -> Callable[[Whole], Pointer]:
        """From a row to its address in this column."""
        return lambda row: self[row, at]

    @property
    def transposed(self) -> Matrix:
        return Matrix(self.start, self.column_stride, self.row_stride)


@dataclass(frozen=True)
class Cells:
    """`count` neighbours in one row of a result, which are the first lanes of `value`."""

    row: Whole
    column: Whole
    count: int
    value: Vector


def scratch(code: Code, n_rows: int, n_columns: int) -> Matrix:
    """Rows are an odd number of cache lines long, so that a column spreads over the cache."""
    row_bytes = CACHE_LINE * (ceil(n_columns * code.dtype.itemsize / CACHE_LINE) | 1)
    return Matrix(Pointer(code, code.reserve(n_rows * row_bytes)), row_bytes // code.dtype.itemsize)


def _n_sums(code: Code) -> int:
    """The registers that a tile's sums may take. The rest hold the factors."""
    return code.processor.n_registers * 3 // 4


def _even_size(total: int, most: int) -> int:
    """The size of the fewest pieces of at most `most`, such that the last is not much smaller."""
    return ceil(total / ceil(total / most))


def product(
    left: Matrix,
    right: Matrix,
    shape: tuple[int, Whole],
    depth: Whole,
    biases: Pointer | None = None,
) -> Iterator[Cells]:
    """left·right + each row's bias, where `right` is read in whole vectors.

    A number of columns that is an `Index` must be a multiple of two vectors.
    """
    code, (n_rows, n_columns) = left.start.code, shape
    lanes, zero = code.lanes, constant(code, 0)
    n_vectors = ceil(n_columns / lanes) if isinstance(n_columns, int) else 2
    across = n_vectors if n_vectors <= 3 else 2
    for row, height in code.pieces(n_rows, _even_size(n_rows, _n_sums(code) // across)):
        for column, width in code.pieces(n_columns, across * lanes):
            rows = [row + down for down in range(height)]
            columns = [column + along for along in range(0, width, lanes)]
            firsts = [(biases + at).spread() if biases else zero for at in rows]
            tile = _tile(left, right, rows, columns, depth, firsts)
            for at, values in zip(rows, tile, strict=True):
                for along, value in zip(range(0, width, lanes), values, strict=True):
                    yield Cells(at, column + along, min(lanes, width - along), value)


def _tile(
    left: Matrix,
    right: Matrix,
    rows: Sequence[Whole],
    columns: Sequence[Whole],
    depth: Whole,
    firsts: Sequence[Vector],
) -> list[list[Vector]]:
    """A small tile is summed in several parts, since each addition waits for the one before."""
    code = left.start.code
    n_chains = len(rows) * len(columns)
    n_parts = min(depth, max(1, N_CHAINS // n_chains)) if isinstance(depth, int) else 1
    sums = [
        [[Variable(constant(code, 0) if part else first) for _ in columns] for first in firsts]
        for part in range(n_parts)
    ]
    for inner, count in code.pieces(depth, n_parts):
        for part in range(count):
            factors = [right[inner + part, column].load() for column in columns]
            for row, totals in zip(rows, sums[part], strict=True):
                factor = left[row, inner + part].spread()
                for total, other in zip(totals, factors, strict=True):
                    total.add_(factor * other)
    return [
        [reduce(add, (part[down][along].load() for part in sums)) for along in range(len(columns))]
        for down in range(len(rows))
    ]


def row_products(
    left: Matrix | None, right: Matrix, shape: tuple[int, int], length: Whole
) -> Iterator[Cells]:
    """left·rightᵀ, for rows of a `length` in whole vectors. No `left` stands for a row of ones."""
    code, (n_rows, n_columns) = right.start.code, shape
    most_rows = 1 if n_rows == 1 else 3
    across = min(code.lanes, 8 if _n_sums(code) // most_rows >= 8 else 4)
    for row, height in code.pieces(n_rows, _even_size(n_rows, most_rows)):
        for column, width in code.pieces(n_columns, across):
            sums = [[Variable(constant(code, 0)) for _ in range(width)] for _ in range(height)]
            for at in code.loop(length, code.lanes):
                factors = [left[row + down, at].load() if left else None for down in range(height)]
                for along in range(width):
                    other = right[column + along, at].load()
                    for totals, factor in zip(sums, factors, strict=True):
                        totals[along].add_(other if factor is None else factor * other)
            for down, totals in enumerate(sums):
                yield Cells(row + down, column, width, lane_sums([each.load() for each in totals]))


def lane_sums(vectors: Sequence[Vector]) -> Vector:
    """Lane i is the sum of the lanes of vector i. One vector's sum is in every lane."""
    n = vectors[0].code.lanes
    for bit in _bits(n):
        own = [lane + n if lane & bit else lane for lane in range(n)]
        other = [lane ^ bit for lane in range(n)]
        pairs = [
            (vectors[at], vectors[min(at + 1, len(vectors) - 1)])
            for at in range(0, len(vectors), 2)
        ]
        mixed = [(a.shuffle(b, own), b.shuffle(a, own)) for a, b in pairs]
        vectors = [kept + moved.shuffle(moved, other) for kept, moved in mixed]
    return vectors[0]


def _bits(n: int) -> list[int]:
    return [2**power for power in range(n.bit_length() - 1)]


def transpose_(rows: Sequence[Pointer], n_columns: int, out: Callable[[Whole], Pointer]) -> None:
    """Store column j of one vector's worth of `rows` at out(j)."""
    code, n = rows[0].code, len(rows)
    for column, count in code.pieces(n_columns, n):
        square = [(row + column).load(count) for row in rows]
        for bit in _bits(n):
            low = [lane - bit + n if lane & bit else lane for lane in range(n)]
            high = [lane + bit for lane in low]
            square = [
                square[at & ~bit].shuffle(square[at | bit], high if at & bit else low)
                for at in range(n)
            ]
        for along in range(count):
            out(column + along).store_(square[along])
