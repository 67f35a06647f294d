"""The five commands that train."""

from collections.abc import Sequence

from omegaconf import DictConfig

from regexp.cli.help import help_text
from regexp.config.composition import Request, as_user_errors, parse
from regexp.config.hydra_internals import run_hydra
from regexp.config.overrides import for_hydra
from regexp.shell import command_text

HYDRA_QUESTIONS = ("hydra_help", "cfg", "info")


def main(command: str, arguments: Sequence[str]) -> int:
    flags = parse(command, arguments)
    if flags.shell_completion:
        with as_user_errors():
            run_hydra(command, flags, flags.overrides, _no_task)
        return 0
    request = Request(command, arguments)
    if flags.help:
        print(help_text(request))
        return 0
    if any(getattr(flags, question) for question in HYDRA_QUESTIONS):
        with as_user_errors():
            run_hydra(command, flags, for_hydra(request.words), _no_task)
        return 0
    request.validate()
    # Only now is there work, and so a reason to import pandas and torch.
    from regexp.cli.drawer import Drawer, worth_starting

    drawer = Drawer() if worth_starting() and any(job.report for job in request.jobs) else None
    from regexp.cli.terminal import Terminal
    from regexp.frames import Frames
    from regexp.running import carry_out

    command_line = command_text(["regexp", command, *arguments])
    folder = carry_out(request, Frames(), command_line, Terminal(command, drawer))
    all_ok = folder.complete and all(job["status"] == "ok" for job in folder.jobs.values())
    return 0 if all_ok else 1


def _no_task(config: DictConfig) -> None:
    raise AssertionError("a question runs no job")
