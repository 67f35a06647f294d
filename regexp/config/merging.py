"""A job's configuration as plain dicts.

Hydra takes a tenth of a second to compose one job. Here it only says which files a job is made of,
and they are merged by its rules in a fraction of a millisecond.
"""

from collections.abc import Sequence
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from regexp.config.hydra_internals import Config
from regexp.config.overrides import Grammar


def merged(base: Any, new: Any) -> Any:
    """Dicts merge key by key, and anything else is replaced. Neither argument changes.

    >>> merged({"a": {"b": 1, "c": [2]}}, {"a": {"c": [3]}})
    {'a': {'b': 1, 'c': [3]}}
    """
    if isinstance(base, dict) and isinstance(new, dict):
        return base | {key: merged(base.get(key), value) for key, value in new.items()}
    return base if new == "???" and base is not None else new


def nested(key: str, value: Any) -> Any:
    """
    >>> nested("a.b", 1), nested("", {"a": 1})
    ({'a': {'b': 1}}, {'a': 1})
    """
    for part in reversed(key.split(".") if key else []):
        value = {part: value}
    return value


def resolved(config: Config | DictConfig) -> Config:
    """Without Hydra's own node, and with interpolations filled in."""
    if isinstance(config, DictConfig):
        config = cast(Config, OmegaConf.to_container(config))
    own = {key: value for key, value in config.items() if key != "hydra"}
    if "${" not in (text := repr(own)) and "???" not in text:
        return own
    filled = OmegaConf.to_container(OmegaConf.create(own), resolve=True, throw_on_missing=True)
    return cast(Config, filled)


class Merger:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._bases: dict[tuple[str, ...], Config] = {}

    def config(self, name: str, words: Sequence[str]) -> Config:
        """The primary config `name` under these overrides, not yet resolved."""
        if any(map(self._needs_hydra, words)):
            return cast(Config, OmegaConf.to_container(self.grammar.loader.compose(name, words)))
        config = self._base(name, [word for word in words if not word.startswith("++")])
        for override in map(self.grammar.parsed, words):
            if not self.grammar.is_group(override.key_or_group):
                config = merged(config, nested(override.key_or_group, override.value()))
        return config

    def _needs_hydra(self, word: str) -> bool:
        """A deletion, a package, or a place in a list."""
        override = self.grammar.parsed(word)
        return (
            override.is_delete()
            or override.package is not None
            or any(part.isdigit() for part in override.key_or_group.split("."))
        )

    def _base(self, name: str, choices: Sequence[str]) -> Config:
        if (key := (name, *choices)) not in self._bases:
            config: Config = {}
            overrides = [self.grammar.parsed(word) for word in choices]
            for package, content in self.grammar.loader.files(name, overrides):
                config = merged(config, nested(package, content))
            self._bases[key] = config
        return self._bases[key]
