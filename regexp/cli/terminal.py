"""A run as it goes: notes and progress on standard error, and the summary on standard output."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from regexp.cli.drawer import Drawer
from regexp.cli.progress import progress_bar
from regexp.results.merged import Merged
from regexp.results.stored import StoredRun
from regexp.running import Listener
from regexp.views.terminal import print_summary


class Terminal(Listener):
    def __init__(self, label: str, drawer: Drawer | None) -> None:
        self.label, self.drawer = label, drawer

    def note(self, text: str) -> None:
        print(text, file=sys.stderr)

    @contextmanager
    def progress(self) -> Iterator[Callable[[float], None]]:
        with progress_bar(self.label) as tell:
            yield tell

    def finished(self, run: StoredRun) -> None:
        print_summary(Merged([run]))

    def report(self, run: StoredRun) -> None:
        if not (self.drawer and self.drawer.drew(run)):
            super().report(run)
