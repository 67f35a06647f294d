"""The cores and the memory that this process may use."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# Where Linux lists a process's control groups, and keeps their limits.
MEMBERSHIP, CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_cores() -> int:
    """Slurm grants cores by affinity, and a container may also have a quota of time."""
    n_cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([n_cores, *_core_quotas()])


def available_bytes() -> int:
    known = "SC_PHYS_PAGES" in getattr(os, "sysconf_names", {})
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if known else 2**36
    return min([physical, *_memory_quotas()])


@cache
def _core_quotas() -> list[int]:
    quotas = [
        _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for folder in _groups("cpu")
    ]
    return [math.ceil(time / period) for time, period in filter(None, quotas)]


@cache
def _memory_quotas() -> list[int]:
    names = ("memory.max", "memory.limit_in_bytes")
    return [n for folder in _groups("memory") for name in names for n in _numbers(folder, name)]


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, in both versions of cgroups."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (CONTROL_GROUPS / controllers / group for group in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Nothing where there is no limit: no such file, or one that says max or −1."""
    try:
        words = [word for name in names for word in (folder / name).read_text().split()]
    except OSError:
        return []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []
