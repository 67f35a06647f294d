"""The five commands that train: from a command line to a finished run."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hydra._internal.utils import get_args_parser

from regexp.cli.progress import progress_bar
from regexp.config.composition import Request, as_user_errors
from regexp.errors import UserError, suggestion
from regexp.studies import STUDIES

if TYPE_CHECKING:
    from regexp.api import Run
    from regexp.results.folder import RunFolder
    from regexp.studies.plan import Planned

QUESTIONS = ("help", "hydra_help", "cfg", "info", "shell_completion")


def parse(command: str, arguments: Sequence[str]) -> Namespace:
    """Hydra's flags, which may stand anywhere among the overrides."""
    parser = get_args_parser()
    parser.prog = f"regexp {command}"

    def refuse(message: str) -> None:
        raise UserError(f"regexp {command}: {message}. Settings are written key=value; see --help.")

    parser.error = refuse  # type: ignore[method-assign, assignment]
    return parser.parse_intermixed_args(list(arguments))


def main(command: str, arguments: Sequence[str]) -> int:
    flags = parse(command, arguments)
    if any(getattr(flags, question) for question in QUESTIONS):
        from regexp.config.hydra_internals import answer

        answer(command, flags)
        return 0
    run = start(command, arguments, verbose=True)
    return int(any(job["status"] != "ok" for job in run.jobs.values()))


def start(command: str, arguments: Sequence[str], verbose: bool = False) -> "Run":
    if command not in STUDIES:
        hint = suggestion(command, STUDIES)
        raise UserError(f"{command} must be one of {', '.join(STUDIES)}.{hint}")
    words = shlex.split(arguments) if isinstance(arguments, str) else arguments
    with as_user_errors():
        request = Request(command, parse(command, words))
        jobs = request.jobs()
        out = request.out(jobs)
    # Only now is there work, and so a reason to import torch.
    from regexp.api import Run
    from regexp.studies.plan import plan

    run = Run(_carry_out(request, plan(jobs), out, verbose), trust_code=True)
    _present(run, verbose, any(job.report for job in jobs))
    return run


def _carry_out(
    request: Request, planned: Sequence["Planned"], out: Path | None, verbose: bool
) -> Path:
    from regexp import execution
    from regexp.views.terminal import near

    if request.fused:
        folder = execution.open_folder(planned, out)
    else:
        from regexp import launchers

        folder = launchers.open_folder(request, planned, out)
    try:
        with folder:
            folder.mark_latest()
            if verbose:
                _say_how_read(planned, folder)
            if request.fused:
                with progress_bar(request.command, verbose) as progress:
                    execution.execute(planned, folder, progress)
            else:
                launchers.launch(request, planned, folder)
    except (KeyboardInterrupt, OSError) as error:
        kept = shlex.quote(near(folder.path))
        error.add_note(f"Finished work is kept: the same command with out={kept} resumes it.")
        raise
    return folder.path


def _present(run: "Run", verbose: bool, report: bool) -> None:
    from regexp.results.merged import Merged
    from regexp.views.terminal import print_summary

    merged = Merged([run])
    try:
        if verbose:
            print_summary(merged)
    finally:  # The reader of a pipe may have left, and the report is still wanted.
        if report:
            from regexp.views.report.page import write_report

            write_report(merged, run.path)


def _say_how_read(planned: Sequence["Planned"], folder: "RunFolder") -> None:
    from regexp.execution import data_record
    from regexp.views.terminal import reading_notes

    problems = {id(each.problem.source.table): each.problem for each in planned}.values()
    notes = [
        note for p in problems for note in reading_notes(data_record(p), p.source.table.columns)
    ]
    notes += ["This run is already finished."] * folder.complete
    print(*dict.fromkeys(notes), sep="\n", file=sys.stderr)
