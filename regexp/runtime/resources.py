"""The cores and the memory that this process may use."""

import os
import sys


def available_cores() -> int:
    """The cores that this process may use. Slurm and containers grant them by affinity."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def available_bytes() -> int:
    known = "SC_PHYS_PAGES" in getattr(os, "sysconf_names", {})
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if known else 2**36
