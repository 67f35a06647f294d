"""The compiled loss of a network of affine layers, and its gradient."""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil

import torch

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.batch import dropout_mask
from regexp.networks.forward import BLOCK_ROWS, Block, Forward, Layout, Place
from regexp.networks.kernels.code import Whole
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
    Variable,
    Vector,
    constant,
    first_lanes,
    tensor,
)
from regexp.networks.losses import LOSSES, Scored


class Backward(Forward):
    """Writes both passes, for training. The second replaces each layer's values by slopes in z.

    Further arguments are `grad` and, with dropout, `draws`, `p` and `noise_offsets`.
    """

    def __init__(self, layout: Layout, dropout: bool) -> None:
        super().__init__(layout)
        self.dropout = dropout
        # Where h does not tell it, a layer keeps the derivative of its h in z.
        self.derivatives = {
            at: self.units(layer.n_units)
            for at, layer in enumerate(self.layers)
            if layer.activation and (dropout or ACTIVATIONS[layer.activation].needs_z)
        }
        self.by_rows = [self._room_by_rows(at) for at in range(len(self.layers))]
        self.sums = {
            value: self.units(self.sizes[value])
            for value in range(1, len(self.layers))
            if not self._is_read_once(value)
        }

    def _is_read_once(self, value: int) -> bool:
        """If not, as by a convolution's overlapping windows, its slopes are first summed apart."""
        readers = [layer for layer in self.layers if layer.source == value]
        added = any(layer.addend == value for layer in self.layers)
        return len(readers) == 1 and not readers[0].convolution and not added

    def _is_shared(self, at: int) -> bool:
        """Whether a layer meets the same inputs in every network of a group."""
        return self.layers[at].source == 0 and not self.layers[at].convolution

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
        for at, by_rows in enumerate(self.by_rows):
            if by_rows and self._is_shared(at):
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
            outputs = self.values[at + 1]
            if sums := self.sums.get(at + 1):
                for place in self.cells(block, layer.n_units):
                    self._chain_(at, place, sums[place].load())
                    sums[place].store_(constant(self.code, 0))
            if layer.addend in self.sums:
                for place in self.cells(block, layer.n_units):
                    self.sums[layer.addend][place].add_(outputs[place].load())
            for position, inputs in self.positions(block, at):
                slopes = Matrix(outputs[position, 0], outputs.row_stride * layer.n_positions)
                self._add_gradient_(block, net, at, position, inputs, slopes)
                if layer.source:
                    self._pass_back_(block, net, at, position, slopes)

    def _pass_back_(
        self, block: Block, net: Whole, at: int, position: Whole, slopes: Matrix
    ) -> None:
        layer, (weights, _) = self.layers[at], self.parameters("weights", net, at)
        for cells in product(weights.transposed, slopes, (layer.n_in, block.padded), layer.n_out):
            unit = self.unit_met(at, position, cells.row) if layer.convolution else cells.row
            if layer.source in self.sums:
                self.sums[layer.source][unit, cells.column].add_(cells.value)
            else:
                self._chain_(layer.source - 1, (unit, cells.column), cells.value)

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
def loss_kernel(layout: Layout, loss: str, dropout: bool) -> Kernel:
    """From `y` and `row_weights`, fills `losses` (float64) and, if `backward` is 1, `grad`."""
    passes = Backward(layout, dropout)
    code, n_outputs = passes.code, passes.sizes[-1]
    targets, row_weights = passes.units(n_outputs), passes.units(1)
    sources = [("x", layout.n_inputs, passes.values[0]), ("y", n_outputs, targets)]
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
