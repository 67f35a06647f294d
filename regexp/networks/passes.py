"""The compiled forward and backward passes of a chain of layers.

A batch goes through in blocks of rows. A block is gathered once for its group, and then taken
through one network at a time, so that its activations stay in the cache. Activations are (units,
rows), with the vectors along the rows: no layer is padded, and the weights keep torch's layout.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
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
from regexp.networks.kernels.vectors import (
    Pointer,
    Variable,
    Vector,
    constant,
    first_lanes,
    tensor,
)
from regexp.networks.layers import Layer
from regexp.networks.losses import LOSSES, Scored

BLOCK_ROWS = 64
# A unit, and the first row of a vector.
Place = tuple[Whole, Whole]


@dataclass(frozen=True)
class Chain:
    n_inputs: int
    layers: tuple[Layer, ...]
    dtype: torch.dtype


@dataclass(frozen=True)
class Block:
    """`n_rows` of a group's rows, from `first` on. `padded` rounds that up to two vectors."""

    group: Whole
    first: Whole
    n_rows: Index
    padded: Index


class Forward:
    """Writes the forward pass of a kernel.

    Its arguments are `weights` (nets, parameters), `x` (table rows, inputs), `rows` (groups,
    width), the sizes `n_groups`, `n_members` and `width`, and each convolution's `windows`.
    """

    def __init__(self, chain: Chain) -> None:
        self.code, self.layers = Code(chain.dtype), chain.layers
        self.sizes = [chain.n_inputs, *(layer.n_units for layer in self.layers)]
        self.starts = [0, *accumulate((layer.n_in + 1) * layer.n_out for layer in self.layers)]
        # Layer i reads values[i] and writes values[i + 1].
        self.values = [self.units(size) for size in self.sizes]
        self.window = self.units(max(each.n_in if each.convolution else 0 for each in self.layers))

    def units(self, count: int) -> Matrix:
        """Room for (units, rows). Unit −1 stands for a convolution's padding, and starts at 0."""
        room = scratch(self.code, count + 1, BLOCK_ROWS)
        return Matrix(room[1, 0], room.row_stride)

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

    def cells(self, block: Block, n_units: int) -> Iterator[Place]:
        for unit in self.code.loop(n_units):
            for row in self.code.loop(block.padded, self.code.lanes):
                yield unit, row

    def gather_(self, block: Block, sources: list[tuple[str, int, Matrix]]) -> None:
        """Copy the block's rows of each named tensor, of so many columns, into a matrix's columns.

        The last row fills the padding.
        """
        code, last = self.code, block.n_rows - 1
        rows = tensor(code, "rows", torch.int64) + (block.group * code.whole("width") + block.first)
        for at in code.loop(block.padded, code.lanes):
            picked = [(rows + last.at_most(at + lane)).whole() for lane in range(code.lanes)]
            for name, n_columns, out in sources:
                starts = [tensor(code, name) + row * n_columns for row in picked]
                transpose_(starts, n_columns, out.column(at))

    def parameters(self, name: str, net: Whole, at: int) -> tuple[Matrix, Pointer]:
        """A layer's weights and biases, in the tensor called `name`."""
        layer = self.layers[at]
        start = tensor(self.code, name) + (net * self.starts[-1] + self.starts[at])
        return Matrix(start, layer.n_in), start + layer.n_in * layer.n_out

    def positions(self, block: Block, at: int) -> Iterator[tuple[Whole, Matrix]]:
        """Each place where a layer's weights apply, with the inputs that they meet there."""
        layer = self.layers[at]
        if not layer.convolution:
            yield 0, self.values[at]
            return
        for position in self.code.loop(layer.n_positions):
            for entry in self.code.loop(layer.n_in):
                unit = self.unit_met(at, position, entry)
                for row in range(0, BLOCK_ROWS, self.code.lanes):
                    self.window[entry, row].store_(self.values[at][unit, row].load())
            yield position, self.window

    def unit_met(self, at: int, position: Whole, entry: Whole) -> Index:
        windows = tensor(self.code, f"windows{at}", torch.int64)
        return (windows + (position * self.layers[at].n_in + entry)).whole(fixed=True)

    def forward_(self, block: Block, net: Whole) -> None:
        for at, layer in enumerate(self.layers):
            weights, biases = self.parameters("weights", net, at)
            for position, inputs in self.positions(block, at):
                for cells in product(
                    weights, inputs, (layer.n_out, block.padded), layer.n_in, biases
                ):
                    place = cells.row * layer.n_positions + position, cells.column
                    value = cells.value
                    if layer.activation:
                        value = self.activated_(block, net, at, place, value)
                    self.values[at + 1][place].store_(value)

    def activated_(self, block: Block, net: Whole, at: int, place: Place, z: Vector) -> Vector:
        return ACTIVATIONS[str(self.layers[at].activation)].value(z)


class Backward(Forward):
    """Writes both passes, for training. The second replaces each layer's values by slopes in z.

    Further arguments are `grad` and, with dropout, `draws`, `p` and `noise_offsets`.
    """

    def __init__(self, chain: Chain, dropout: bool) -> None:
        super().__init__(chain)
        self.dropout = dropout
        # Where h does not tell it, a layer keeps the derivative of its h in z.
        self.derivatives = {
            at: self.units(layer.n_units)
            for at, layer in enumerate(self.layers)
            if layer.activation and (dropout or ACTIVATIONS[layer.activation].needs_z)
        }
        self.by_rows = [self._room_by_rows(at) for at in range(len(self.layers))]
        # A convolution's windows overlap, so the slopes in its inputs are summed apart.
        self.sums = {
            at: self.units(self.sizes[at])
            for at, layer in enumerate(self.layers)
            if at and layer.convolution
        }

    def _is_shared(self, at: int) -> bool:
        """Whether a layer meets the same inputs in every network of a group."""
        return at == 0 and not self.layers[0].convolution

    def _room_by_rows(self, at: int) -> Matrix | None:
        """For a layer's inputs as (rows, inputs), if its gradient is cheaper from that.

        The vectors then run along the inputs, which wastes the end of the last one. Otherwise they
        run along the rows, and each weight costs a sum over lanes.
        """
        layer, lanes = self.layers[at], self.code.lanes
        transposing = 1 if self._is_shared(at) else 8
        along_inputs = ceil(layer.n_in / lanes) * BLOCK_ROWS * (layer.n_out + transposing)
        along_rows = layer.n_out * layer.n_in * (BLOCK_ROWS / lanes + 3)
        return scratch(self.code, BLOCK_ROWS, layer.n_in) if along_inputs < along_rows else None

    def gather_(self, block: Block, sources: list[tuple[str, int, Matrix]]) -> None:
        super().gather_(block, sources)
        if self._is_shared(0) and (by_rows := self.by_rows[0]):
            self._turn_(block, self.values[0], self.sizes[0], by_rows)

    def _turn_(self, block: Block, source: Matrix, n_units: int, out: Matrix) -> None:
        code, lanes = self.code, self.code.lanes
        for unit, count in code.pieces(n_units, lanes):
            for row in code.loop(block.padded, lanes):
                starts = [source[unit + min(lane, count - 1), row] for lane in range(lanes)]
                transpose_(starts, lanes, Matrix(out[row, unit], out.row_stride).column(0))

    def activated_(self, block: Block, net: Whole, at: int, place: Place, z: Vector) -> Vector:
        code, activation = self.code, ACTIVATIONS[str(self.layers[at].activation)]
        h, mask = activation.value(z), constant(code, 1)
        if self.dropout:
            offset = (tensor(code, "noise_offsets", torch.int64) + block.group).whole(fixed=True)
            draws = Matrix(tensor(code, "draws") + (offset + block.first), code.whole("width"))
            unit, row = place
            draw = draws[sum(layer.n_units for layer in self.layers[:at]) + unit, row].load()
            mask = dropout_mask(draw, (tensor(code, "p") + net).spread(fixed=True))
        if at in self.derivatives:
            self.derivatives[at][place].store_(activation.chain(mask, z, h))
        return h * mask

    def backward_(self, block: Block, net: Whole) -> None:
        for at, layer in reversed(list(enumerate(self.layers))):
            (weights, _), outputs = self.parameters("weights", net, at), self.values[at + 1]
            for position, inputs in self.positions(block, at):
                slopes = Matrix(outputs[position, 0], outputs.row_stride * layer.n_positions)
                self._add_gradient_(block, net, at, position, inputs, slopes)
                if at == 0:
                    continue
                for cells in product(
                    weights.transposed, slopes, (layer.n_in, block.padded), layer.n_out
                ):
                    if layer.convolution:
                        unit = self.unit_met(at, position, cells.row)
                        self.sums[at][unit, cells.column].add_(cells.value)
                    else:
                        self._chain_(at - 1, (cells.row, cells.column), cells.value)
            if at in self.sums:
                for place in self.cells(block, self.sizes[at]):
                    self._chain_(at - 1, place, self.sums[at][place].load())
                    self.sums[at][place].store_(constant(self.code, 0))

    def _add_gradient_(
        self, block: Block, net: Whole, at: int, position: Whole, inputs: Matrix, slopes: Matrix
    ) -> None:
        layer, by_rows = self.layers[at], self.by_rows[at]
        (weights, biases), shape = self.parameters("grad", net, at), (layer.n_out, layer.n_in)
        # The first position of the first block replaces what was there.
        later = first_lanes(self.code, block.first + position * self.code.lanes)

        def add_(gradient: Matrix, parts: Iterator[Cells]) -> None:
            for cells in parts:
                place = gradient[cells.row, cells.column]
                place.store_(place.load(cells.count).where(later, 0) + cells.value, cells.count)

        add_(Matrix(biases, 0), row_products(None, slopes, (1, layer.n_out), block.padded))
        if by_rows is None:
            add_(weights, row_products(slopes, inputs, shape, block.padded))
            return
        if not self._is_shared(at):
            self._turn_(block, inputs, layer.n_in, by_rows)
        add_(weights, product(slopes, by_rows, shape, block.n_rows))

    def _chain_(self, at: int, place: Place, slope: Vector) -> None:
        """From the slope in a unit's h to that in its z."""
        value = self.values[at + 1][place]
        if at in self.derivatives:
            slope = slope * self.derivatives[at][place].load()
        elif name := self.layers[at].activation:
            slope = ACTIVATIONS[name].chain(slope, None, value.load())
        value.store_(slope)


@lru_cache(maxsize=64)
def outputs_kernel(chain: Chain) -> Kernel:
    """Fills `outputs`: (nets, outputs, stride), where `stride` is the width in whole blocks."""
    passes = Forward(chain)
    code, n_outputs = passes.code, passes.sizes[-1]
    outputs = Matrix(tensor(code, "outputs"), code.whole("stride"))
    for block in passes.blocks():
        passes.gather_(block, [("x", chain.n_inputs, passes.values[0])])
        for net in passes.nets(block):
            passes.forward_(block, net)
            for output, row in passes.cells(block, n_outputs):
                value = passes.values[-1][output, row].load()
                outputs[net * n_outputs + output, block.first + row].store_(value)
    return code.compile()


@lru_cache(maxsize=64)
def loss_kernel(chain: Chain, loss: str, dropout: bool) -> Kernel:
    """From `y` and `row_weights`, fills `losses` (float64) and, if `backward` is 1, `grad`."""
    passes = Backward(chain, dropout)
    code, n_outputs = passes.code, passes.sizes[-1]
    targets, row_weights = passes.units(n_outputs), passes.units(1)
    sources = [("x", chain.n_inputs, passes.values[0]), ("y", n_outputs, targets)]
    losses = tensor(code, "losses", torch.float64)
    for net in code.loop(code.whole("n_groups") * code.whole("n_members")):
        (losses + net).clear_()
    for block in passes.blocks():
        passes.gather_(block, [*sources, ("row_weights", 1, row_weights)])
        for net in passes.nets(block):
            passes.forward_(block, net)
            total = Variable(constant(code, 0))
            for at in code.loop(block.padded, code.lanes):
                weights = row_weights[0, at].load().where(first_lanes(code, block.n_rows - at), 0)
                rows = Scored(passes.values[-1].column(at), targets.column(at), n_outputs, weights)
                total.add_(LOSSES[loss].compiled_(rows))
            (losses + net).add_total_(total.load())
            for _ in code.loop(code.whole("backward")):
                passes.backward_(block, net)
    return code.compile()
