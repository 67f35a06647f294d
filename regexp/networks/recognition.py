"""Reading a module's `forward` as affine layers, where it is certain to be nothing more."""

import operator
import pickle
import random
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.layers import Convolution, Layer

PROBE_ROWS = 5
# Each activation's name, by every way to call it: as a module's type, a function or a method.
NAMES: dict[object, str] = {
    way: name
    for name, activation in ACTIVATIONS.items()
    for way in (activation.module, getattr(nn.functional, name), getattr(torch, name, name), name)
}
RESHAPES = {nn.Flatten, nn.Unflatten, nn.Identity, torch.flatten}
RESHAPES_BY_NAME = {"flatten", "unflatten", "squeeze", "view", "reshape"}


class _Unknown(Exception):
    """The module does something that the kernels do not."""


def _require(condition: object) -> None:
    if not condition:
        raise _Unknown


def layers_of(make: Callable[[], nn.Module], n_inputs: int) -> tuple[Layer, ...]:
    """No layers, if the module does anything else, or may do otherwise at another call."""
    try:
        # As a part, even a bare `nn.Linear` is one call.
        module = nn.Sequential(make())
        return _Reader(module, _fixed_graph(module), n_inputs).read()
    except Exception:  # Tracing runs the user's code on stand-ins, which may fail in any way.
        return ()


def _python_state(module: nn.Module) -> str:
    """What plain Python in `forward` could count on or draw from."""
    own = [vars(part) for part in module.modules()]
    return repr([own, random.getstate(), pickle.dumps(np.random.get_state())])


def _fixed_graph(module: nn.Module) -> fx.Graph:
    for part in module.modules():
        hooks = [value for name, value in vars(part).items() if name.endswith("_hooks")]
        _require(not any(hooks) and "forward" not in vars(part))
    before = _python_state(module.train())
    graphs = [fx.Tracer().trace(module.train(training)) for training in (False, True)]
    _require(_python_state(module) == before and len(set(map(str, graphs))) == 1)
    return graphs[0]


class _Reader:
    """Follows a graph's nodes in order. Each is known by the number of the value that it holds."""

    def __init__(self, module: nn.Module, graph: fx.Graph, n_inputs: int) -> None:
        self.module, self.graph = module, graph
        run = fx.Interpreter(module, garbage_collect_values=False, graph=graph)
        run.run(torch.zeros(PROBE_ROWS, n_inputs))
        self.probes: dict[fx.Node, Tensor] = run.env
        self.layers: list[Layer] = []
        self.values: dict[fx.Node, int] = {}
        # The values that more than one node reads, and that so can no longer be changed.
        self.shared = {0}

    def read(self) -> tuple[Layer, ...]:
        first, *inner, last = self.graph.nodes
        self.values[first] = 0
        for node in inner:
            _require(len(self.probes[node]) == PROBE_ROWS)
            self.values[node] = self._follow_(node)
            if len(node.users) > 1:
                self.shared.add(self.values[node])
        _require(self.values[last.args[0]] == len(self.layers) and not self.layers[-1].activation)
        # No weights are frozen, left over or used twice.
        n_trained = sum(tensor.requires_grad for tensor in self.module.parameters())
        n_used = 2 * len({layer.start for layer in self.layers})
        _require(n_trained == n_used == 2 * len(self.layers) == len(self.module.state_dict()))
        return tuple(self.layers)

    def _follow_(self, node: fx.Node) -> int:
        part = self.module.get_submodule(str(node.target)) if node.op == "call_module" else None
        kind: Any = node.target if part is None else type(part)
        inputs = node.all_input_nodes
        if kind is operator.add:
            _require(len(inputs) == 2 and len({self.probes[each].shape for each in inputs}) == 1)
            addend, value = sorted(self.values[each] for each in inputs)
            _require(addend < value and self.layers[value - 1].addend is None)
            return self._extend_(value, addend=addend)
        (source,) = inputs
        if kind in NAMES:
            _require(node.kwargs.get("approximate", getattr(part, "approximate", "none")) == "none")
            return self._extend_(self.values[source], activation=NAMES[kind])
        if kind in RESHAPES or kind in RESHAPES_BY_NAME:
            _require(self.probes[node].dtype == self.probes[source].dtype)
            return self.values[source]
        _require(kind in (nn.Linear, nn.Conv2d))
        self.layers.append(self._affine(part, source))
        return len(self.layers)

    def _extend_(self, value: int, **more: Any) -> int:
        _require(value not in self.shared and not self.layers[value - 1].activation)
        self.layers[value - 1] = replace(self.layers[value - 1], **more)
        return value

    def _affine(self, part: Any, source: fx.Node) -> Layer:
        _require(part.bias is not None)
        earlier = takewhile(lambda tensor: tensor is not part.weight, self.module.parameters())
        start, shape = sum(tensor.numel() for tensor in earlier), self.probes[source].shape[1:]
        layer = Layer(part.weight[0].numel(), len(part.weight), self.values[source], start)
        if isinstance(part, nn.Linear):
            _require(len(shape) == 1)
            return layer
        zero_padded = part.padding_mode == "zeros" and not isinstance(part.padding, str)
        _require(len(shape) == 3 and part.groups == 1 and zero_padded)
        geometry = part.kernel_size, part.dilation, part.padding, part.stride
        return replace(layer, convolution=Convolution(tuple(shape), *geometry))
