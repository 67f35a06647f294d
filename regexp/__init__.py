"""Regularization experiments on neural networks: `run` a command, or `load` a stored run."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regexp.api import Run


def run(command: str, overrides: Sequence[str] = ()) -> "Run":
    """Do what `regexp COMMAND OVERRIDES...` does, quietly, and return the finished run.

    Bad input raises `regexp.errors.UserError`, a ValueError.
    """
    from regexp.cli.study import start

    return start(command, overrides)


def load(path: str | PathLike[str] = "latest", trust_code: bool = False) -> "Run":
    """Open a run's folder. Models made of the user's own code need `trust_code`."""
    from regexp.api import Run

    return Run(path, trust_code)
