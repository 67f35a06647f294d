"""One network's Jacobian and Gauss-Newton matrix, in float64."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.func import functional_call, jacrev, vmap

from regexp.data.rows import Rows
from regexp.data.scaling import Scaler
from regexp.networks.architecture import Architecture

JACOBIAN_CELLS = 2**22
Function = Callable[[Tensor, Tensor], Tensor]


def as_function(architecture: Architecture) -> Function:
    """(theta (parameters,), scaled x (rows, inputs)) → (rows, outputs), differentiable."""
    module = architecture.module().double().eval()
    fixed = {block.name for block in architecture.blocks if block.kind == "buffer"}

    def function(theta: Tensor, x: Tensor) -> Tensor:
        named = architecture.named(theta)
        tensors = {name: t.detach() if name in fixed else t for name, t in named.items()}
        return functional_call(module, tensors, x).reshape(len(x), -1)

    return function


def jacobians(architecture: Architecture, theta: Tensor, x: Tensor) -> Iterator[Tensor]:
    """(rows, outputs, parameters), for consecutive pieces of x."""
    function = as_function(architecture)
    of_row = jacrev(lambda theta, row: function(theta, row[None])[0])
    size = max(1, JACOBIAN_CELLS // (architecture.n_outputs * architecture.n_parameters))
    return (vmap(of_row, in_dims=(None, 0))(theta, piece) for piece in x.split(size))


class GaussNewton:
    """Σᵢ wᵢ GᵢᵀBᵢGᵢ / Σw: the curvature of the mean loss, less the network's own bending.

    G is the Jacobian of the outputs, and B the loss's Hessian in them: 2I, or diag p − ppᵀ.
    """

    def __init__(
        self, architecture: Architecture, theta: Tensor, rows: Rows, scaler: Scaler
    ) -> None:
        self.architecture, self.theta = architecture, theta.double()
        self.function = as_function(architecture)
        self.x = torch.from_numpy(scaler.inputs(rows.x))
        share = torch.from_numpy(rows.weights / rows.weights.sum())
        outputs = self.function(self.theta, self.x)
        self.root = share.sqrt()[:, None, None] * _loss_root(outputs, rows.data.task)

    def matrix(self) -> Tensor:
        total, start = self.theta.new_zeros(len(self.theta), len(self.theta)), 0
        for jacobian in jacobians(self.architecture, self.theta, self.x):
            half = (self.root[start : start + len(jacobian)] @ jacobian).flatten(0, 1)
            total.addmm_(half.T, half)
            start += len(jacobian)
        return total

    def factor(self) -> tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]:
        """Products with F and with Fᵀ, where the matrix is FᵀF and F is (rows × outputs, P)."""
        theta = self.theta.detach().requires_grad_()
        with torch.enable_grad():
            outputs = (self.root @ self.function(theta, self.x)[..., None]).flatten()
            probe = torch.zeros_like(outputs, requires_grad=True)
            # Fᵀu is linear in u, so differentiating it once more gives Fv.
            (pulled,) = torch.autograd.grad(outputs, theta, probe, create_graph=True)
        return (
            lambda v: torch.autograd.grad(pulled, probe, v, retain_graph=True)[0],
            lambda u: torch.autograd.grad(outputs, theta, u, retain_graph=True)[0],
        )


def _loss_root(outputs: Tensor, task: str) -> Tensor:
    """(rows, outputs, outputs): R with RᵀR = B."""
    identity = torch.eye(outputs.shape[1], dtype=outputs.dtype)
    if task == "regression":
        return (2**0.5 * identity).expand(len(outputs), -1, -1)
    if task == "binary":
        return (outputs.sigmoid() * (-outputs).sigmoid()).sqrt()[..., None]
    p = outputs.softmax(1)
    return p.sqrt()[..., None] * (identity - p[:, None])
