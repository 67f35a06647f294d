"""The training losses: in torch, for autograd, and with their slopes, for the compiled passes."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import softplus

from regexp.networks.kernels.code import Whole
from regexp.networks.kernels.vectors import Pointer, Values, Variable, Vector, constant


@dataclass(frozen=True)
class Scored:
    """In a kernel, one vector of rows: the addresses of each output and target, and the weights."""

    output: Callable[[Whole], Pointer]
    target: Callable[[Whole], Pointer]
    n_outputs: int
    row_weights: Vector


@dataclass(frozen=True)
class Loss:
    """`terms(outputs, y)`, on (..., rows, outputs), sum over the outputs to each row's loss.

    `compiled_` gives the weighted losses, and replaces the outputs by the slopes of those.
    """

    terms: Callable[[Tensor, Tensor], Tensor]
    compiled_: Callable[[Scored], Vector]


def _by_output(formula: Callable[[Values, Values], tuple[Values, Values]]) -> Loss:
    """A sum over outputs, where formula(z, y) is the term and its slope in z."""

    def compiled_(rows: Scored) -> Vector:
        code = rows.row_weights.code
        total = Variable(constant(code, 0))
        for at in code.loop(rows.n_outputs):
            term, slope = formula(rows.output(at).load(), rows.target(at).load())
            total.add_(term)
            rows.output(at).store_(slope * rows.row_weights)
        return total.load() * rows.row_weights

    return Loss(lambda z, y: formula(z, y)[0], compiled_)


def _logistic(z: Values, y: Values) -> tuple[Values, Values]:
    return z.clamp(min=0) - y * z + (1 + (-z.abs()).exp()).log(), z.sigmoid() - y


def _cross_entropy_(rows: Scored) -> Vector:
    """The targets of a row sum to 1."""
    code = rows.row_weights.code
    highest = Variable(rows.output(0).load())
    for at in code.loop(rows.n_outputs):
        highest.store_(rows.output(at).load().clamp(min=highest.load()))
    total, expected = Variable(constant(code, 0)), Variable(constant(code, 0))
    for at in code.loop(rows.n_outputs):
        z = rows.output(at).load() - highest.load()
        expected.add_(z * rows.target(at).load())
        total.add_(z.exp())
        rows.output(at).store_(z.exp())
    share = 1 / total.load()
    for at in code.loop(rows.n_outputs):
        slope = rows.output(at).load() * share - rows.target(at).load()
        rows.output(at).store_(slope * rows.row_weights)
    return (total.load().log() - expected.load()) * rows.row_weights


LOSSES = {
    "regression": _by_output(lambda z, y: ((z - y) * (z - y), 2 * (z - y))),
    # Autograd would take the formula's two kinks at 0 for a slope of 1.
    "binary": Loss(lambda z, y: softplus(z, threshold=40) - y * z, _by_output(_logistic).compiled_),
    "multiclass": Loss(lambda z, y: -y * z.log_softmax(-1), _cross_entropy_),
    # Its gradient is the product of y with the network's Jacobian.
    "inner_product": _by_output(lambda z, y: (z * y, y)),
}
