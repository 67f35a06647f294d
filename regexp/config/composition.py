"""Overrides to jobs, through Hydra's own composition and sweep grammar. Nothing is written."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from regexp.config.overrides import MAX_JOBS, Grammar, for_hydra, key_of, value_of
from regexp.config.unused_keys import require_effect
from regexp.config.validation import to_job
from regexp.errors import UserError
from regexp.settings import Job, keys
from regexp.studies import STUDIES


@contextmanager
def as_user_errors() -> Iterator[None]:
    try:
        yield
    except OverrideParseException as error:
        raise UserError(
            f"{error.override} cannot be read as key=value. Write a list as key=[a,b]."
        ) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        text = str(error).strip() or str(error.__cause__)
        lines = text.partition("\n\nConfig search path")[0].splitlines()
        raise UserError(" ".join(line.strip() for line in lines[:4] if line.strip())) from error


def job_from(config: DictConfig, words: Sequence[str], arguments: Sequence[str] = ()) -> Job:
    """`words` are the job's overrides, as Hydra was given them."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    typed = [key for key in map(key_of, words) if not key.startswith("hydra")]
    resolved = cast(
        dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    )
    return to_job(resolved, typed, arguments)


class Request:
    """One command line. `master` is its configuration before any sweep is expanded."""

    def __init__(self, command: str, flags: Namespace) -> None:
        self.command, self.flags = command, flags
        version.setbase("1.3")
        setup_globals()
        path = create_config_search_path(flags.config_path or str(keys.CONFIGS))
        if flags.config_dir:
            if not Path(flags.config_dir).is_dir():
                raise UserError(f"--config-dir {flags.config_dir} is not a folder.")
            path.prepend(
                "command-line",
                f"file://{Path(flags.config_dir).absolute()}",
                SearchPathQuery(provider="schema"),
            )
        self.loader = ConfigLoaderImpl(path)
        self.grammar = Grammar(command, self.loader)
        self.words = [self.grammar.rewritten(word, flags.multirun) for word in flags.overrides]
        self.axes = self.grammar.axes(self.words, flags.multirun)
        self.first = [axis[0] for axis in self.axes]
        self.master = self._compose(self.first)
        self.multirun = flags.multirun or self.master.hydra.mode == RunMode.MULTIRUN
        self.fused = not self.multirun or self.plugins == ("BasicLauncher", "BasicSweeper")

    @property
    def plugins(self) -> tuple[str, ...]:
        return tuple(
            self.master.hydra[kind]._target_.rpartition(".")[2] for kind in ("launcher", "sweeper")
        )

    @property
    def searches(self) -> bool:
        """Whether a sweeper makes up the jobs as it goes."""
        return self.multirun and self.plugins[1] != "BasicSweeper"

    def _compose(self, words: Sequence[str]) -> DictConfig:
        """An experiment may sweep `command`, which picks the primary config."""
        command = next((value_of(w) for w in words if key_of(w) == "command"), self.command)
        if command not in STUDIES:
            raise UserError(f"command={command} must be one of {', '.join(STUDIES)}.")
        return self.loader.load_configuration(
            self.flags.config_name or command, for_hydra(words), RunMode.RUN, False, False
        )

    def jobs(self) -> list[Job]:
        """Every job of the sweep, validated. Of a search: each key at its ends, one at a time."""
        axes = self._preset_axes() + self.axes
        if self.searches:
            first = [axis[0] for axis in axes]
            points = [
                (*first[:at], word, *first[at + 1 :])
                for at, axis in enumerate(axes)
                for word in (axis[0], axis[-1])
            ]
        elif (n_jobs := prod(map(len, axes))) > MAX_JOBS:
            raise UserError(
                f"This sweep has {n_jobs:,} jobs or more, and the limit is {MAX_JOBS:,}. Shorten "
                "it."
            )
        else:
            points = list(product(*axes))
        jobs = [self._job(list(words)) for words in dict.fromkeys(points)]
        require_effect(jobs)
        return jobs

    def _preset_axes(self) -> list[list[str]]:
        """What an experiment sweeps, less the keys that the user set."""
        params = (self.master.hydra.sweeper.get("params") or {}) if self.multirun else {}
        words = [self.grammar.rewritten(f"{key}={value}", True) for key, value in params.items()]
        typed = {key_of(word) for word in self.first}
        return [axis for axis in self.grammar.axes(words, True) if key_of(axis[0]) not in typed]

    def _job(self, words: list[str]) -> Job:
        config = self.master if words == self.first else self._compose(words)
        as_typed = dict(zip(self.words, self.flags.overrides, strict=True))
        arguments = [as_typed.get(word, word.lstrip("+")) for word in words]
        flags = [f"--config-dir={self.flags.config_dir}"] * bool(self.flags.config_dir)
        return job_from(config, words, [*arguments, *flags])

    def out(self, jobs: Sequence[Job]) -> Path | None:
        """`out`, or Hydra's own key for it if the user set that."""
        if len({job.out for job in jobs}) > 1:
            raise UserError("out must be the same for every job: a multirun has one folder.")
        key = "hydra.sweep.dir" if self.multirun else "hydra.run.dir"
        out = jobs[0].out or (key in map(key_of, self.words) and OmegaConf.select(self.master, key))
        return Path(out) if out else None
