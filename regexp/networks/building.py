"""From a model's settings to its architecture."""

from collections.abc import Callable
from functools import lru_cache, partial

from torch import nn

from regexp.networks.architecture import Architecture
from regexp.networks.dense import Dense
from regexp.networks.modules import Module
from regexp.networks.user_code import blamed, locate
from regexp.settings import Model

_dense = lru_cache(maxsize=256)(Dense)


def build(model: Model, n_inputs: int, n_outputs: int) -> Architecture:
    if model.target is None:
        return _dense(n_inputs, model.hidden, n_outputs, model.activation)
    with blamed("model._target_", model.target):
        return _module(locate(model.target), model, n_inputs, n_outputs)


@lru_cache(maxsize=64)
def _module(make: Callable[..., nn.Module], model: Model, n_inputs: int, n_outputs: int) -> Module:
    """Kept by `make` itself and not by its name, which may come to mean edited code."""
    factory = partial(make, n_inputs=n_inputs, n_outputs=n_outputs, **model.args)
    return Module(factory, n_inputs, n_outputs)
