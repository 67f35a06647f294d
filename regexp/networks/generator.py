"""torch's global random generators, from which modules draw and which all threads share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_in_use = threading.RLock()


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed the CPU's generator and the device's, keep other threads off them, and restore them."""
    gpus = [] if device == "cpu" else [torch.cuda.current_device()]
    with _in_use, torch.random.fork_rng(devices=gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield
