"""From a model's settings to its architecture."""

from functools import lru_cache, partial

from regexp.networks.architecture import Architecture
from regexp.networks.dense import Dense
from regexp.networks.modules import Module
from regexp.networks.user_code import blamed, locate
from regexp.settings import Model


@lru_cache(maxsize=64)
def build(model: Model, n_inputs: int, n_outputs: int) -> Architecture:
    if model.target is None:
        return Dense(n_inputs, model.hidden, n_outputs, model.activation)
    with blamed("model._target_", model.target):
        factory = partial(locate(model.target), n_inputs=n_inputs, n_outputs=n_outputs)
        return Module(partial(factory, **model.args), n_inputs, n_outputs)
