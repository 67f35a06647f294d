"""Drawing the report in a process that imports matplotlib while this one imports torch."""

import gc
import multiprocessing
import signal
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection

from regexp.results.merged import Merged
from regexp.results.stored import StoredRun


def worth_starting() -> bool:
    """Only where forking is safe, and the import is still to be paid for."""
    return sys.platform == "linux" and "torch" not in sys.modules


class Drawer:
    def __init__(self) -> None:
        fork = multiprocessing.get_context("fork")
        theirs, self.pipe = fork.Pipe(duplex=False)
        self.process = fork.Process(target=self._wait_and_draw, args=(theirs,), daemon=True)
        gc.freeze()  # A collection would touch, and so copy, the pages that the two share.
        self.process.start()
        theirs.close()

    def drew(self, run: StoredRun) -> bool:
        """Whether the run's report was written. If not, drawing it here will show why."""
        with suppress(OSError):
            self.pipe.send(run)
        self.process.join()
        return self.process.exitcode == 0

    def _wait_and_draw(self, pipe: Connection) -> None:
        self.pipe.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            from regexp.views.report.page import write_report

            for kind in ("svg", "pdf"):
                import_module(f"matplotlib.backends.backend_{kind}")
            run = pipe.recv()
            write_report(Merged([run]), run.path)
        except Exception:
            sys.exit(1)
