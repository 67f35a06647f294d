"""Which device a job runs on, and with how many workers."""

from functools import cache

import torch

from regexp.errors import UserError
from regexp.runtime.resources import available_cores
from regexp.runtime.work import Machine
from regexp.settings import Job

# Below this much work for a core, starting a GPU takes longer than it saves.
GPU_SECONDS = 60


@cache
def _fault(device: str) -> str | None:
    """Why a GPU cannot be used. torch finds even those that its build has no code for."""
    if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        return f"torch finds {torch.cuda.device_count()}"
    try:
        square = torch.ones(2, 2, device=device)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"torch cannot use this one: {str(error).splitlines()[0]}"
    return None


def require_device(device: str) -> None:
    if device.startswith("cuda") and (fault := _fault(device)):
        raise UserError(
            f"device={device} needs a CUDA GPU, and {fault}. "
            "Set device=cpu, or install a CUDA build of torch that suits the card."
        )


def machine_for(job: Job, seconds: float) -> Machine:
    """`seconds` is the whole run's work, on one core."""
    device, n_cores = job.device, available_cores()
    if device == "auto":
        worth_a_gpu = seconds > GPU_SECONDS * n_cores / 2
        device = "cuda" if worth_a_gpu and not _fault("cuda") else "cpu"
    return Machine(n_cores if job.workers == "auto" else min(job.workers, 4 * n_cores), device)
