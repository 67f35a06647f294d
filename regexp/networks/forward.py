"""The compiled forward pass of a network of affine layers.

A batch goes through in blocks of rows. A block is gathered once for its group, and then taken
through one network at a time, so that its activations stay in the cache. Activations are (units,
rows), with the vectors along the rows: no layer is padded, and the weights keep torch's layout.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import torch

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.kernels.code import Code, Index, Whole
from regexp.networks.kernels.compiler import Kernel
from regexp.networks.kernels.matrices import (
    Matrix,
    product,
    scratch,
    transpose_,
)
from regexp.networks.kernels.vectors import (
    Pointer,
    Vector,
    tensor,
)
from regexp.networks.layers import Layer

BLOCK_ROWS = 64
# A unit, and the first row of a vector.
Place = tuple[Whole, Whole]


@dataclass(frozen=True)
class Layout:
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

    def __init__(self, layout: Layout) -> None:
        self.code, self.layers = Code(layout.dtype), layout.layers
        self.sizes = [layout.n_inputs, *(layer.n_units for layer in self.layers)]
        self.n_parameters = sum((layer.n_in + 1) * layer.n_out for layer in self.layers)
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
        start = tensor(self.code, name) + (net * self.n_parameters + layer.start)
        return Matrix(start, layer.n_in), start + layer.n_in * layer.n_out

    def positions(self, block: Block, at: int) -> Iterator[tuple[Whole, Matrix]]:
        """Each place where a layer's weights apply, with the inputs that they meet there."""
        layer = self.layers[at]
        if not layer.convolution:
            yield 0, self.values[layer.source]
            return
        for position in self.code.loop(layer.n_positions):
            for entry in self.code.loop(layer.n_in):
                unit = self.unit_met(at, position, entry)
                for row in range(0, BLOCK_ROWS, self.code.lanes):
                    self.window[entry, row].store_(self.values[layer.source][unit, row].load())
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
                    if layer.addend is not None:
                        value = value + self.values[layer.addend][place].load()
                    if layer.activation:
                        value = self.activated_(block, net, at, place, value)
                    self.values[at + 1][place].store_(value)

    def activated_(self, block: Block, net: Whole, at: int, place: Place, z: Vector) -> Vector:
        return ACTIVATIONS[str(self.layers[at].activation)].value(z)


@lru_cache(maxsize=64)
def outputs_kernel(layout: Layout) -> Kernel:
    """Fills `outputs`: (nets, outputs, stride), where `stride` is the width in whole blocks."""
    passes = Forward(layout)
    code, n_outputs = passes.code, passes.sizes[-1]
    outputs = Matrix(tensor(code, "outputs"), code.whole("stride"))
    for block in passes.blocks():
        passes.gather_(block, [("x", layout.n_inputs, passes.values[0])])
        for net in passes.nets(block):
            passes.forward_(block, net)
            for output, row in passes.cells(block, n_outputs):
                value = passes.values[-1][output, row].load()
                outputs[net * n_outputs + output, block.first + row].store_(value)
    return code.compile()
