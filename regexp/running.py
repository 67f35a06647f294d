"""From a request to a finished run: the one path that Python and the command line share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from regexp import execution
from regexp.config.composition import Request
from regexp.data.source import Library
from regexp.frames import Frames
from regexp.results import places
from regexp.results.folder import RunFolder
from regexp.results.merged import Merged
from regexp.results.stored import StoredRun
from regexp.shell import command_text
from regexp.studies.plan import Planned, plan
from regexp.views.terminal import near, reading_notes
from regexp.wording import plain


class Listener:
    """Hears how a run goes. This one ignores it all."""

    def note(self, text: str) -> None:
        pass

    @contextmanager
    def progress(self) -> Iterator[Callable[[float], None]]:
        """Yields a function to tell the share that is done."""
        yield lambda share: None

    def finished(self, run: StoredRun) -> None:
        """Called before the report is drawn, which takes a while."""

    def report(self, run: StoredRun) -> None:
        from regexp.views.report.page import write_report

        write_report(Merged([run]), run.path)


def carry_out(request: Request, frames: Frames, command_line: str, listener: Listener) -> RunFolder:
    """Check every job, run those that the folder lacks, and draw the report."""
    for job in request.jobs:
        frames.require_used(job)
    planned = plan(request.jobs, Library(*frames))
    if request.searches:
        from regexp import launchers

        folder = launchers.open_search(request, planned, command_line)
    else:
        folder = execution.open_folder(planned, request.out, command_line)
    try:
        with folder:
            places.remember(folder.path)
            for note in dict.fromkeys([*_reading_notes(planned), *_folder_notes(folder)]):
                listener.note(note)
            if not folder.complete:
                _compute(request, planned, frames, folder, listener)
    except (KeyboardInterrupt, OSError) as error:
        kept = command_text([f"out={near(folder.path)}"])
        error.add_note(f"Finished work is kept: the same command with {kept} resumes it.")
        raise
    run = StoredRun(folder.path, folder.written)
    listener.finished(run)
    if any(job.report for job in request.jobs):
        listener.report(run)
    return folder


def _compute(
    request: Request,
    planned: Sequence[Planned],
    frames: Frames,
    folder: RunFolder,
    listener: Listener,
) -> None:
    if request.fused:
        with listener.progress() as progress:
            execution.execute(execution.remaining(planned, folder), folder, progress)
        return
    from regexp import launchers

    if request.searches:
        launchers.search(request, frames, folder)
    else:
        launchers.launch(request, execution.remaining(planned, folder), frames, folder)
    if "error" in folder.manifest:
        listener.note(plain(f"It stopped before its last job. {folder.manifest['error']}"))


def _reading_notes(planned: Sequence[Planned]) -> Iterator[str]:
    for problem in {each.problem.source: each.problem for each in planned}.values():
        yield from reading_notes(execution.data_record(problem), problem.source.table.columns)


def _folder_notes(folder: RunFolder) -> Iterator[str]:
    if folder.damaged:
        yield f"Repairing {', '.join(folder.damaged)}."
    if folder.complete:
        yield "This run is already finished."
    elif n_kept := len(list(filter(folder.keeps, folder.jobs))):
        yield f"Finished jobs that are kept: {n_kept:,}."
