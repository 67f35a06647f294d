"""Which device a job runs on, and with how many workers."""

import torch

from regexp.errors import UserError
from regexp.runtime.resources import available_cores
from regexp.runtime.work import Machine
from regexp.settings import Job

# Below this much work for a core, starting a GPU takes longer than it saves.
GPU_SECONDS = 60


def require_device(device: str) -> None:
    if (
        device.startswith("cuda")
        and int(device.partition(":")[2] or 0) >= torch.cuda.device_count()
    ):
        raise UserError(
            f"device={device} needs a CUDA GPU, and torch finds {torch.cuda.device_count()}. "
            "Set device=cpu, or install torch's CUDA build."
        )


def machine_for(job: Job, seconds: float) -> Machine:
    """`seconds` is the whole run's work, on one core."""
    device, n_cores = job.device, available_cores()
    if device == "auto":
        worth_a_gpu = seconds > GPU_SECONDS * n_cores / 2
        device = "cuda" if worth_a_gpu and torch.cuda.is_available() else "cpu"
    n_workers = n_cores if job.workers == "auto" else min(job.workers, 4 * n_cores)
    return Machine(n_workers if device == "cpu" else 1, device)
