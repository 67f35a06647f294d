"""The compiled passes of a fully connected network.

A batch goes through in blocks of rows. A block is gathered once for its group, and then taken
through one network at a time, so that its activations stay in the cache. Activations are (units,
rows), with the vectors along the rows: no layer is padded, and the weights keep torch's layout.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from math import ceil

import torch

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.batch import dropout_mask
from regexp.networks.kernels.code import Code, Index, Whole
from regexp.networks.kernels.compiler import Kernel
from regexp.networks.kernels.matrices import (
    Cells,
    Matrix,
    product,
    row_products,
    scratch,
    transpose_,
)
from regexp.networks.kernels.vectors import Pointer, Variable, constant, first_lanes, tensor
from regexp.networks.losses import LOSSES, Scored

BLOCK_ROWS = 64


@dataclass(frozen=True)
class Shape:
    """`sizes` are the inputs, the hidden layers and the outputs."""

    sizes: tuple[int, ...]
    activation: str
    dtype: torch.dtype


@dataclass(frozen=True)
class Block:
    """`n_rows` of a group's rows, from `first` on. `padded` rounds that up to two vectors."""

    group: Whole
    first: Whole
    n_rows: Index
    padded: Index


class Passes:
    """Writes the parts of a kernel.

    Its arguments are `weights` (nets, parameters), `x` (table rows, inputs), `rows` (groups, width)
    and the sizes `n_groups`, `n_members` and `width`.
    """

    def __init__(self, shape: Shape, dropout: bool = False) -> None:
        self.code = code = Code(shape.dtype)
        self.sizes, self.layers = shape.sizes, list(pairwise(shape.sizes))
        self.activation, self.dropout = ACTIVATIONS[shape.activation], dropout
        self.starts = [0, *accumulate((n_in + 1) * n_out for n_in, n_out in self.layers)]
        # The backward pass replaces each layer's values by the loss's slopes in its z.
        self.values = [scratch(code, size, BLOCK_ROWS) for size in self.sizes]
        # Where h does not tell it, a hidden layer keeps the derivative of its h in z.
        self.derivatives: dict[int, Matrix] = {}

    def blocks(self) -> Iterator[Block]:
        code, width = self.code, self.code.whole("width")
        for group in code.loop(code.whole("n_groups")):
            for first in code.loop(width, BLOCK_ROWS):
                n_rows = (width - first).at_most(BLOCK_ROWS)
                yield Block(group, first, n_rows, n_rows.rounded_up(2 * code.lanes))

    def nets(self, block: Block) -> Iterator[Whole]:
        n_members = self.code.whole("n_members")
        for member in self.code.loop(n_members):
            yield block.group * n_members + member

    def gather_(self, block: Block, sources: list[tuple[str, int, Matrix]]) -> None:
        """Copy the block's rows of each named tensor, of so many columns, into a matrix's columns.

        The last row fills the padding.
        """
        code = self.code
        rows = tensor(code, "rows", torch.int64) + (block.group * code.whole("width") + block.first)
        for at in code.loop(block.padded, code.lanes):
            last = block.n_rows - 1
            picked = [(rows + last.at_most(at + lane)).whole() for lane in range(code.lanes)]
            for name, n_columns, out in sources:
                starts = [tensor(code, name) + row * n_columns for row in picked]
                transpose_(starts, n_columns, out.column(at))

    def layer(self, name: str, net: Whole, at: int) -> tuple[Matrix, Pointer]:
        """A layer's weights (outputs, inputs) and biases, in the tensor called `name`."""
        n_in, n_out = self.layers[at]
        start = tensor(self.code, name) + (net * self.starts[-1] + self.starts[at])
        return Matrix(start, n_in), start + n_in * n_out

    def forward_(self, block: Block, net: Whole) -> None:
        for at, (n_in, n_out) in enumerate(self.layers):
            weights, biases = self.layer("weights", net, at)
            for cells in product(weights, self.values[at], (n_out, block.padded), n_in, biases):
                if at + 1 < len(self.layers):
                    self._activate_(block, net, at + 1, cells)
                else:
                    self.values[-1][cells.row, cells.column].store_(cells.value)

    def keep_derivatives_(self) -> None:
        if self.dropout or self.activation.needs_z:
            for at in range(1, len(self.layers)):
                self.derivatives[at] = scratch(self.code, self.sizes[at], BLOCK_ROWS)

    def _activate_(self, block: Block, net: Whole, at: int, cells: Cells) -> None:
        code, z, place = self.code, cells.value, (cells.row, cells.column)
        h, mask = self.activation.value(z), constant(code, 1)
        if self.dropout:
            offset = (tensor(code, "noise_offsets", torch.int64) + block.group).whole(fixed=True)
            draws = Matrix(tensor(code, "draws") + (offset + block.first), code.whole("width"))
            draw = draws[sum(self.sizes[1:at]) + cells.row, cells.column].load()
            mask = dropout_mask(draw, (tensor(code, "p") + net).spread(fixed=True))
        self.values[at][place].store_(h * mask)
        if self.derivatives:
            self.derivatives[at][place].store_(self.activation.chain(mask, z, h))

    def by_rows(self, at: int) -> Matrix | None:
        """Room for a layer's inputs as (rows, inputs), if its gradient is cheaper from that.

        The vectors then run along the inputs, which wastes the end of the last one. Otherwise they
        run along the rows, and each weight costs a sum over lanes.
        """
        (n_in, n_out), lanes = self.layers[at], self.code.lanes
        n_vectors, transposing = ceil(n_in / lanes), 8 if at else 1
        along_inputs = n_vectors * BLOCK_ROWS * (n_out + transposing)
        along_rows = n_out * n_in * (BLOCK_ROWS / lanes + 3)
        return scratch(self.code, BLOCK_ROWS, n_in) if along_inputs < along_rows else None

    def turn_(self, block: Block, at: int, out: Matrix) -> None:
        """Copy a layer's inputs into (rows, inputs)."""
        code, lanes, source = self.code, self.code.lanes, self.values[at]
        for unit, count in code.pieces(self.sizes[at], lanes):
            for row in code.loop(block.padded, lanes):
                starts = [source[unit + min(lane, count - 1), row] for lane in range(lanes)]
                transpose_(starts, lanes, Matrix(out[row, unit], out.row_stride).column(0))

    def backward_(self, block: Block, net: Whole, by_rows: list[Matrix | None]) -> None:
        for at, (n_in, n_out) in reversed(list(enumerate(self.layers))):
            inputs, slopes, turned = self.values[at], self.values[at + 1], by_rows[at]
            d_weights, d_biases = self.layer("grad", net, at)
            self._add_(
                block, Matrix(d_biases, 0), row_products(None, slopes, (1, n_out), block.padded)
            )
            if turned is None:
                self._add_(
                    block, d_weights, row_products(slopes, inputs, (n_out, n_in), block.padded)
                )
            else:
                if at:
                    self.turn_(block, at, turned)
                self._add_(block, d_weights, product(slopes, turned, (n_out, n_in), block.n_rows))
            if at:
                self._chain_(block, net, at)

    def _add_(self, block: Block, gradient: Matrix, parts: Iterator[Cells]) -> None:
        """The first block of a batch replaces what was there."""
        later = first_lanes(self.code, block.first)
        for cells in parts:
            place = gradient[cells.row, cells.column]
            place.store_(place.load(cells.count).where(later, 0) + cells.value, cells.count)

    def _chain_(self, block: Block, net: Whole, at: int) -> None:
        (n_in, n_out), (weights, _) = self.layers[at], self.layer("weights", net, at)
        for cells in product(weights.transposed, self.values[at + 1], (n_in, block.padded), n_out):
            place = cells.row, cells.column
            if self.derivatives:
                slope = cells.value * self.derivatives[at][place].load()
            else:
                slope = self.activation.chain(cells.value, None, self.values[at][place].load())
            self.values[at][place].store_(slope)


@lru_cache(maxsize=64)
def outputs_kernel(shape: Shape) -> Kernel:
    """Fills `outputs`: (nets, outputs, stride), where `stride` is the width in whole blocks."""
    passes = Passes(shape)
    code, n_outputs = passes.code, shape.sizes[-1]
    outputs = Matrix(tensor(code, "outputs"), code.whole("stride"))
    for block in passes.blocks():
        passes.gather_(block, [("x", shape.sizes[0], passes.values[0])])
        for net in passes.nets(block):
            passes.forward_(block, net)
            for output in code.loop(n_outputs):
                for at in code.loop(block.padded, code.lanes):
                    value = passes.values[-1][output, at].load()
                    outputs[net * n_outputs + output, block.first + at].store_(value)
    return code.compile()


@lru_cache(maxsize=64)
def loss_kernel(shape: Shape, loss: str, dropout: bool) -> Kernel:
    """From `y` and `row_weights`, fills `losses` (float64) and, if `backward` is 1, `grad`."""
    passes = Passes(shape, dropout)
    passes.keep_derivatives_()
    code, n_outputs = passes.code, shape.sizes[-1]
    targets, row_weights = scratch(code, n_outputs, BLOCK_ROWS), scratch(code, 1, BLOCK_ROWS)
    by_rows = [passes.by_rows(at) for at in range(len(passes.layers))]
    sources = [("x", shape.sizes[0], passes.values[0]), ("y", n_outputs, targets)]
    losses = tensor(code, "losses", torch.float64)
    for net in code.loop(code.whole("n_groups") * code.whole("n_members")):
        (losses + net).clear_()
    for block in passes.blocks():
        passes.gather_(block, [*sources, ("row_weights", 1, row_weights)])
        if by_rows[0]:
            passes.turn_(block, 0, by_rows[0])
        for net in passes.nets(block):
            passes.forward_(block, net)
            total = Variable(constant(code, 0))
            for at in code.loop(block.padded, code.lanes):
                weights = row_weights[0, at].load().where(first_lanes(code, block.n_rows - at), 0)
                rows = Scored(passes.values[-1].column(at), targets.column(at), n_outputs, weights)
                total.add_(LOSSES[loss].compiled_(rows))
            (losses + net).add_total_(total.load())
            for _ in code.loop(code.whole("backward")):
                passes.backward_(block, net, by_rows)
    return code.compile()
