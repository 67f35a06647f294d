"""Regularization experiments on neural networks: `run` a command, or `load` a stored run.

`Regressor` and `Classifier` are the same studies as scikit-learn estimators.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from regexp.errors import UserError

if TYPE_CHECKING:
    from regexp.api import Run, load, run
    from regexp.estimators import Classifier, Regressor

__all__ = ["Classifier", "Regressor", "Run", "UserError", "load", "run"]
# Each is imported when first used, so that the command's help is instant.
_HOMES = dict.fromkeys(("Run", "load", "run"), "api")
_HOMES |= dict.fromkeys(("Classifier", "Regressor"), "estimators")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'regexp' has no attribute {name!r}")
    return getattr(import_module(f"regexp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
