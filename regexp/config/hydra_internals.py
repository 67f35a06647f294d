"""All that needs Hydra's private modules. Check this file when Hydra's pin moves."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import _run_hydra, create_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Override, ValueType
from hydra.core.utils import setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from regexp.settings import keys

Config = dict[str, Any]
FULL_ERROR = "HYDRA_FULL_ERROR"


def flag_parser() -> ArgumentParser:
    return get_args_parser()


class Loader(ConfigLoaderImpl):
    """Hydra's loader, on the shipped configs and the user's folder of them."""

    def __init__(self, config_path: str | None, config_dir: str | None) -> None:
        setup_globals()
        path = create_config_search_path(config_path or str(keys.CONFIGS))
        if config_dir:
            folder = f"file://{Path(config_dir).absolute()}"
            path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
        super().__init__(path)
        self._cached: CachingConfigRepository | None = None
        self._contents: dict[str, Config] = {}

    def compose(self, name: str, words: Sequence[str]) -> DictConfig:
        return self.load_configuration(name, list(words), RunMode.RUN, False, False)

    def files(self, name: str, overrides: Sequence[Override]) -> list[tuple[str, Config]]:
        """The package and the content of each file that Hydra would merge, in its order.

        Hydra's own files are left out. Each file is read once, however many jobs use it.
        """
        if self._cached is None:
            self._cached = CachingConfigRepository(self.repository)
            self._process_config_searchpath(name, list(overrides), self._cached)
        found = create_defaults_list(self._cached, name, list(overrides), True, False)
        return [
            (default.package or "", self._content(self._cached, default.config_path))
            for default in found.defaults
            if default.config_path and not default.config_path.startswith("hydra/")
        ]

    def _content(self, repository: CachingConfigRepository, path: str) -> Config:
        if path not in self._contents:
            loaded = repository.load_config(path)
            assert loaded
            content = cast(Config, OmegaConf.to_container(loaded.config))
            self._contents[path] = {key: content[key] for key in content if key != "defaults"}
        return self._contents[path]


def alternatives(sweep: Override) -> Iterator[Override]:
    """One plain override for each value of a sweep. Parsing them one by one would be slow."""
    for value in sweep.sweep_iterator():
        yield replace(sweep, value_type=ValueType.ELEMENT, _value=value)


def run_hydra(
    command: str, flags: Namespace, words: Sequence[str], task: Callable[[DictConfig], Any]
) -> None:
    """Hand a command line to Hydra itself: for --cfg, tab completion and the launchers."""
    flags = Namespace(**vars(flags) | {"overrides": list(words)})
    before = os.environ.get(FULL_ERROR)
    os.environ[FULL_ERROR] = "1"  # Hydra then raises its errors, and leaves their wording to us.
    try:
        _run_hydra(flags, get_args_parser(), task, str(keys.CONFIGS), command)
    finally:
        if before is None:
            del os.environ[FULL_ERROR]
        else:
            os.environ[FULL_ERROR] = before
