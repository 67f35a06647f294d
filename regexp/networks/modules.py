"""Any `torch.nn.Module` as a stack: compiled where possible, and else through `torch.func`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from regexp.networks.architecture import Architecture, Block, Networks
from regexp.networks.autograd import AutogradNetworks
from regexp.networks.compiled import CompiledNetworks
from regexp.networks.generator import seeded
from regexp.networks.recognition import layers_of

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
        with seeded(0), torch.no_grad():
            self._measure(module)
            self.stackable = self._maps()
            self.layers = layers_of(self.module, n_inputs) if self.stackable else ()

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
        x = torch.randn(1, PROBE_ROWS, self.n_inputs)
        try:
            ModuleNetworks(self, theta, 1, torch.float32).forward(x, torch.zeros(1))
        except RuntimeError:
            return False
        return True

    def module(self, seed: int = 0) -> nn.Module:
        with seeded(seed):
            return self.factory()

    def initial(self, rng: np.random.Generator) -> Tensor:
        tensors = tensors_of(self.module(int(rng.integers(2**62))))
        return torch.cat([tensor.detach().flatten().double() for tensor in tensors.values()])

    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> Networks:
        if self.compiles(theta.device.type, dtype):
            return CompiledNetworks(self, theta, n_groups)
        return ModuleNetworks(self, theta, n_groups, dtype)


class ModuleNetworks(AutogradNetworks):
    def __init__(self, kind: Module, theta: Tensor, n_groups: int, dtype: torch.dtype) -> None:
        super().__init__(kind, theta, n_groups, dtype)
        self.module = kind.module().to(theta.device)
        self.named = {
            block.name: view for block, view in zip(kind.blocks, self.tensors, strict=True)
        }
        self.buffers = [block.name for block in kind.blocks if block.kind == "buffer"]

    def forward(self, x: Tensor, noise_offsets: Tensor | None) -> Tensor:
        if self.module.training != (noise_offsets is not None):
            self.module.train(noise_offsets is not None)
        call = partial(functional_call, self.module)
        # Under vmap, batch normalization can update its statistics only if they are contiguous.
        tensors = self.named | {name: self.named[name].clone() for name in self.buffers}
        if len(self.weights) == 1:
            outputs = call({name: tensor[0] for name, tensor in tensors.items()}, x[0])
        elif self.shape[1] == 1 or self.buffers:
            outputs = vmap(call)(tensors, x.repeat_interleave(self.shape[1], dim=0))
        else:
            # The members of a group share their rows, so that their first layers are one product.
            grouped = {name: tensor.unflatten(0, self.shape) for name, tensor in tensors.items()}
            outputs = vmap(vmap(call, in_dims=(0, None)))(grouped, x)
        for name in self.buffers:
            self.named[name].copy_(tensors[name].detach())
        return outputs.reshape(len(self.weights), x.shape[1], -1)
