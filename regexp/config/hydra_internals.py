"""Handing a command line to Hydra itself: for its help, its --cfg, and its launchers."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any
from unittest.mock import patch

from hydra import version
from hydra._internal.utils import _run_hydra, get_args_parser
from omegaconf import DictConfig

from regexp.config.composition import Request, as_user_errors
from regexp.config.overrides import for_hydra
from regexp.settings import keys


def run_hydra(
    command: str, flags: Namespace, words: Sequence[str], task: Callable[[DictConfig], Any]
) -> None:
    version.setbase("1.3")
    flags = Namespace(**vars(flags) | {"overrides": list(words)})
    # With this set, Hydra raises its errors and leaves their wording to us.
    with patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
        _run_hydra(flags, get_args_parser(), task, str(keys.CONFIGS), command)


def answer(command: str, flags: Namespace) -> None:
    """--help, --cfg, --info and tab completion, none of which runs a job."""
    with as_user_errors():
        words = flags.overrides
        if not flags.shell_completion:
            request = Request(command, flags)
            words = for_hydra(request.words)
        run_hydra(command, flags, words, _no_task)


def _no_task(config: DictConfig) -> None:
    raise AssertionError("a question runs no job")
