"""One bar with the time left, on standard error, and only on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to tell the share that is done."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(compact=True), "left")
    # No refresh thread: workers are forked while the bar is up.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task(label, total=1), 0.0

        def tell(share: float) -> None:
            nonlocal drawn
            if time.monotonic() - drawn > REDRAW_SECONDS:
                drawn = time.monotonic()
                bar.update(
                    task, completed=min(0.99, max(share, bar.tasks[0].completed)), refresh=True
                )

        yield tell
