"""Wall time and peak memory, of commands and of processes."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import psutil

REGEXP = [sys.executable, "-m", "regexp"]


@contextmanager
def peak_memory(pid):
    """Yields a list whose one entry is the most MB held by a process and its children.

    Pages that they share are counted once. Sampling takes some processor time.
    """
    peak, done = [0], threading.Event()

    def sample():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [root := psutil.Process(pid), *root.children(recursive=True)]
                peak[0] = max(peak[0], sum(p.memory_full_info().pss for p in family) / 2**20)

    (thread := threading.Thread(target=sample)).start()
    try:
        yield peak
    finally:
        done.set()
        thread.join()


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _environment(checkout):
    return os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})


def command_seconds(words, checkout=None):
    """With a `checkout`, regexp is imported from there."""
    environment = _environment(checkout)
    return seconds(lambda: subprocess.run(words, check=True, capture_output=True, env=environment))


def command_cost(words, checkout=None):
    """(seconds, peak MB)"""
    start, pipes = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = subprocess.Popen(words, text=True, env=_environment(checkout), **pipes)
    with peak_memory(process.pid) as peak:
        errors = process.communicate()[1]
        taken = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{errors}")
    return taken, peak[0]


@contextmanager
def busy_core():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()
