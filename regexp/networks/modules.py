"""Any `torch.nn.Module` as a stack, through `torch.func`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from regexp.networks.architecture import Architecture, Block, Networks

NORMALIZATIONS = (nn.LayerNorm, nn.RMSNorm, nn.GroupNorm, nn.modules.batchnorm._NormBase)
PROBE_ROWS = 4


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    """Parameters, and the running statistics that each network must keep for itself."""
    named = (*module.named_parameters(), *module.named_buffers())
    return {name: tensor for name, tensor in named if tensor.is_floating_point()}


def _blocks(module: nn.Module) -> tuple[Block, ...]:
    """A weight is a trained tensor of two or more axes, outside a normalization layer."""
    blocks, layers = [], {}
    for name, tensor in tensors_of(module).items():
        owner, _, leaf = name.rpartition(".")
        shape = tuple(tensor.shape)
        normalizes = isinstance(module.get_submodule(owner), NORMALIZATIONS)
        if not tensor.requires_grad:
            blocks.append(Block(name, shape, "buffer", -1))
        elif tensor.ndim >= 2 and not normalizes:
            layers[owner] = 1 + max((block.layer for block in blocks), default=-1)
            blocks.append(Block(name, shape, "weight", layers[owner]))
        elif "bias" in leaf and owner in layers:
            blocks.append(Block(name, shape, "bias", layers[owner]))
        else:
            blocks.append(Block(name, shape, "other", -1))
    return tuple(blocks)


class Module(Architecture):
    """`factory()` makes a module from (rows, inputs) to (rows, outputs)."""

    def __init__(self, factory: Callable[[], nn.Module], n_inputs: int, n_outputs: int) -> None:
        self.factory, self.n_inputs, self.n_outputs = factory, n_inputs, n_outputs
        module = self.module()
        self.blocks = _blocks(module)
        if not self.mask("weight").any():
            raise ValueError("the module has no weights to train")
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            self._measure(module)
            self.stackable = self._maps()

    def _measure(self, module: nn.Module) -> None:
        self.n_units, self.n_products = self.n_outputs, self.n_parameters

        def count(layer: nn.Module, _: object, output: object) -> None:
            weight = getattr(layer, "weight", None)
            if isinstance(output, Tensor) and isinstance(weight, Tensor):
                self.n_units += output.numel() // PROBE_ROWS
                self.n_products += output.numel() // PROBE_ROWS * weight[0].numel()

        for layer in module.modules():
            layer.register_forward_hook(count)
        shape = tuple(module(torch.randn(PROBE_ROWS, self.n_inputs)).shape)
        if shape != (PROBE_ROWS, self.n_outputs) and (*shape, 1) != (PROBE_ROWS, self.n_outputs):
            raise ValueError(f"{PROBE_ROWS} rows gave {shape}, not {(PROBE_ROWS, self.n_outputs)}")

    def _maps(self) -> bool:
        """Modules that draw random numbers, or that `vmap` cannot follow, train one at a time."""
        theta = self.initial(np.random.default_rng(0)).float().expand(2, -1)
        x = torch.randn(1, PROBE_ROWS, self.n_inputs + 1)
        try:
            self.stack(theta, 1, torch.float32).forward(x, training=True)
        except RuntimeError:
            return False
        return True

    def module(self, seed: int = 0) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return self.factory()

    def initial(self, rng: np.random.Generator) -> Tensor:
        tensors = tensors_of(self.module(int(rng.integers(2**62))))
        return torch.cat([tensor.detach().flatten().double() for tensor in tensors.values()])

    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> Networks:
        return ModuleNetworks(self, theta, n_groups, dtype)


class ModuleNetworks(Networks):
    def __init__(self, kind: Module, theta: Tensor, n_groups: int, dtype: torch.dtype) -> None:
        super().__init__(kind, theta, n_groups)
        self.module = kind.module().to(theta.device)
        self.rounded = partial(
            torch.autocast, theta.device.type, torch.bfloat16, dtype != theta.dtype, False
        )
        # `.data` gives each view its own version counter, so running statistics may change.
        self.tensors = {
            block.name: view.flatten(0, 1).data.requires_grad_(block.kind != "buffer")
            for block, view in zip(kind.blocks, self.views(self.weights), strict=True)
        }
        self.trained = [
            (leaf, slope.flatten(0, 1))
            for leaf, slope in zip(self.tensors.values(), self.views(self.grad), strict=True)
            if leaf.requires_grad
        ]

    def views(self, flat: Tensor) -> list[Tensor]:
        return self.consecutive_views(flat, self.architecture.blocks)

    def forward(self, x: Tensor, training: bool = False) -> Tensor:
        if self.module.training != training:
            self.module.train(training)
        call = partial(functional_call, self.module)
        inputs = x[..., :-1].repeat_interleave(self.shape[1], dim=0)
        with torch.set_grad_enabled(training), self.rounded():
            if len(inputs) == 1:
                outputs = call({name: t[0] for name, t in self.tensors.items()}, inputs[0])
            else:
                outputs = vmap(call)(self.tensors, inputs)
            self.outputs = outputs.reshape(*self.shape, x.shape[1], -1).mT.to(x.dtype)
        return self.outputs.detach().clone(memory_format=torch.contiguous_format)

    def backward_(self, x: Tensor, delta: Tensor) -> None:
        leaves, slopes = zip(*self.trained, strict=True)
        found = torch.autograd.grad(self.outputs, leaves, delta, materialize_grads=True)
        for slope, value in zip(slopes, found, strict=True):
            slope.copy_(value)
