"""A user's own experiment: a YAML file of settings, which Hydra gets as one more option."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from regexp.config.from_python import flattened, item_of
from regexp.errors import UserError
from regexp.settings import keys

SUFFIXES = (".yaml", ".yml")
PREFIX = "from-file-"
PACKAGE_HEADER = re.compile(r"^#\s*@package\b", re.MULTILINE)


@dataclass(frozen=True)
class Experiment:
    """`option` is its name for Hydra. The `settings` of a plain file count as typed keys."""

    option: str
    settings: tuple[str, ...] = ()


def find(name: str, config_dir: str | None, command: str) -> Experiment:
    """`name` is a file's path, or an option that is shipped or lies under --config-dir."""
    if name.endswith(SUFFIXES):
        if not (path := Path(name).expanduser()).is_file():
            raise UserError(f"experiment={name} is not a file.")
        return _register(name, path, command, config_dir)
    if config_dir:
        path = Path(config_dir, "experiment", f"{name}.yaml")
        if path.is_file() and not _has_header(path):
            return _register(name, path, command, config_dir)
    return Experiment(name)


def _has_header(path: Path) -> bool:
    return bool(PACKAGE_HEADER.search(path.read_text("utf-8", errors="replace")))


def _register(name: str, path: Path, command: str, config_dir: str | None) -> Experiment:
    try:
        loaded = OmegaConf.load(path)
    except (OSError, UnicodeError) as error:
        raise UserError(f"experiment={name} cannot be read as YAML in UTF-8: {error}") from error
    if not isinstance(loaded, DictConfig):
        raise UserError(f"experiment={name} must hold lines of key: value.")
    content: Any = OmegaConf.to_container(loaded)
    option = PREFIX + hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    settings: tuple[str, ...] = ()
    if not _has_header(path):
        if content.pop("command", command) != command:
            raise UserError(f"experiment={name} is for regexp {loaded.command}, not {command}.")
        content, settings = _for_hydra(name, content, config_dir)
    ConfigStore.instance().store(option, content, "experiment", package="_global_", replace=True)
    return Experiment(option, settings)


def _for_hydra(
    name: str, content: dict[str, Any], config_dir: str | None
) -> tuple[DictConfig, tuple[str, ...]]:
    """A plain file as Hydra would have it written, and the keys that it sets."""
    defaults, sweep = content.pop("defaults", []), content.pop("sweep", {})
    if not isinstance(defaults, list):
        raise UserError(f"defaults in experiment={name} must be a list.")
    config = OmegaConf.create({"hydra": content.pop("hydra", {})})
    settings = dict(flattened(content))
    for group in keys.GROUPS:
        if f"{group}.name" in settings:
            settings[group] = settings.pop(f"{group}.name")
    if any(mark in str(settings.get("dataset")) for mark in "./\\"):
        settings["dataset.path"] = settings.pop("dataset")
    if "dataset.path" in settings:
        settings.setdefault("dataset", "file")
    for key, value in settings.items():
        if key in keys.GROUPS:
            if not config_dir:
                keys.require_option(key, str(value), keys.options(key))
            defaults.append({f"override /{key}": str(value)})
        else:
            keys.require_key(key)
            OmegaConf.update(config, key, value)
    if not isinstance(sweep, dict):
        raise UserError(f"sweep in experiment={name} must give a list of values for each key.")
    if sweep:
        params = {key: _swept(key, values) for key, values in flattened(sweep)}
        config.merge_with({"hydra": {"mode": "MULTIRUN", "sweeper": {"params": params}}})
    config.defaults = defaults
    return config, tuple(key for key in settings if key != "dataset.path")


def _swept(key: str, values: Any) -> str:
    if not isinstance(values, list):
        return str(values)
    return ",".join(item_of(key, value) for value in values)
