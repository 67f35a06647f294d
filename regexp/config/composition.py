"""Overrides to jobs, through Hydra's own defaults lists and sweep grammar. Nothing is written."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import NoReturn

from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from regexp.config.hydra_internals import Config, flag_parser
from regexp.config.merging import Merger, resolved
from regexp.config.overrides import MAX_JOBS, Grammar, for_hydra, key_of, value_of
from regexp.config.unused_keys import require_effect
from regexp.config.validation import to_job
from regexp.errors import UserError, suggestion
from regexp.settings import Job
from regexp.studies import STUDIES

MESSAGE_LINES = 4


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
        lines = text.partition("\n\nConfig search path")[0].splitlines()[:MESSAGE_LINES]
        raise UserError(" ".join(line.strip() for line in lines if line.strip())) from error


def parse(command: str, words: Sequence[str]) -> Namespace:
    """Hydra's flags, which may stand anywhere among the overrides."""
    parser = flag_parser()
    parser.prog = f"regexp {command}"

    def refuse(message: str) -> NoReturn:
        raise UserError(f"regexp {command}: {message}. Settings are written key=value; see --help.")

    parser.error = refuse  # type: ignore[method-assign]
    return parser.parse_intermixed_args(list(words))


class Request:
    """A command with its overrides and flags: one job, a sweep, or a sweeper's search."""

    @as_user_errors()
    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        if command not in STUDIES:
            hint = suggestion(str(command), STUDIES)
            raise UserError(f"{command} must be one of {', '.join(STUDIES)}.{hint}")
        self.command, self.arguments = command, list(arguments)
        self.flags = flags = parse(command, arguments)
        self.grammar = Grammar(command, flags.config_path, flags.config_dir)
        self._merger = Merger(self.grammar)
        self.words = [self.grammar.rewritten(word, flags.multirun) for word in flags.overrides]
        self._axes = self.grammar.axes(self.words, flags.multirun)
        self.first = [axis[0] for axis in self._axes]
        # Hydra's own composition is slow, and needed only where its own keys matter.
        may_sweep = "mode" in self.config(self.first).get("hydra", {})
        sets_hydra = any(key_of(word).startswith("hydra") for word in self.words)
        mode = self.master.hydra.mode if may_sweep or sets_hydra else None
        self.multirun: bool = flags.multirun or mode == RunMode.MULTIRUN
        # Whether a sweeper makes up the jobs as it goes, and whether all run in this process.
        self.searches = self.multirun and self._plugin("sweeper") != "BasicSweeper"
        launches = self.multirun and self._plugin("launcher") != "BasicLauncher"
        self.fused = not (self.searches or launches)

    @cached_property
    def master(self) -> DictConfig:
        """Hydra's whole configuration, for the first value of each key."""
        return self.grammar.loader.compose(self._primary(self.first), for_hydra(self.first))

    def _plugin(self, kind: str) -> str:
        return self.master.hydra[kind]._target_.rpartition(".")[2]

    def _primary(self, words: Sequence[str]) -> str:
        """An experiment may sweep `command`, which picks the primary config."""
        command = next((value_of(w) for w in words if key_of(w) == "command"), self.command)
        if command not in STUDIES:
            raise UserError(f"command={command} must be one of {', '.join(STUDIES)}.")
        return self.flags.config_name or command

    def config(self, words: Sequence[str]) -> Config:
        return self._merger.config(self._primary(words), for_hydra(words))

    def validate(self) -> None:
        """Make every check that needs no data."""
        _ = self.jobs, self.out

    @cached_property
    @as_user_errors()
    def jobs(self) -> list[Job]:
        """Every job of the sweep, validated. Of a search: each key at its ends, one at a time."""
        presets = self._presets()
        axes = self.grammar.axes(presets, True) + self._axes
        if self.searches:
            first = {key_of(axis[0]): axis[0] for axis in axes}
            ends = [word for axis in axes for word in (axis[0], axis[-1])]
            points = [tuple((first | {key_of(end): end}).values()) for end in ends] or [()]
        else:
            self._require_short([*presets, *self.words])
            points = list(product(*axes))
        jobs = [self._job(words) for words in dict.fromkeys(points)]
        require_effect(jobs)
        return jobs

    def _require_short(self, words: Sequence[str]) -> None:
        lengths = {key_of(word): self.grammar.length(word) for word in words}
        if (n_jobs := prod(lengths.values())) > MAX_JOBS:
            raise UserError(
                f"This sweep has {n_jobs:,} jobs, and the limit is {MAX_JOBS:,}. Shorten it."
            )

    def _presets(self) -> list[str]:
        """What an experiment sweeps, less the keys that the user set."""
        params = (self.master.hydra.sweeper.get("params") or {}) if self.multirun else {}
        typed = {key_of(word) for word in self.first}
        words = [f"{key}={value}" for key, value in params.items() if key_of(key) not in typed]
        return [self.grammar.rewritten(word, True) for word in words]

    def _job(self, words: Sequence[str]) -> Job:
        typed = [key for key in map(key_of, words) if not key.startswith("hydra")]
        # A file's keys for a group lapse when the user picks another option of it.
        from_file = [
            key
            for word in words
            for key in self.grammar.set_by.get(word, ())
            if key.partition(".")[0] not in typed
        ]
        arguments = [self.grammar.as_typed.get(word, word.lstrip("+")) for word in words]
        if self.flags.config_dir:
            arguments.append(f"--config-dir={self.flags.config_dir}")
        return to_job(resolved(self.config(words)), [*from_file, *typed], arguments)

    @property
    @as_user_errors()
    def out(self) -> Path | None:
        """`out`, or Hydra's own key for it if the user set that."""
        if len({job.out for job in self.jobs}) > 1:
            raise UserError("out must be the same for every job: a multirun has one folder.")
        key = "hydra.sweep.dir" if self.multirun else "hydra.run.dir"
        out = self.jobs[0].out
        if not out and key in map(key_of, self.words):
            out = OmegaConf.select(self.master, key)
        return Path(out) if out else None
