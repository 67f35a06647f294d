"""Where stacks run, and what the machine allows."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import ROOT, compute, make_fit, make_rows

from regexp.errors import UserError
from regexp.runtime import devices, resources, workers
from regexp.runtime.work import Machine, Stack
from regexp.settings import Job, Model

needs_fork = pytest.mark.skipif(not workers.FORKS, reason="workers are threads here")
WITH_AN_ACCELERATOR = """
import torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend
from support import compute, make_fit, make_rows
from regexp.settings import Penalty

_setup_privateuseone_for_python_backend()
torch.ones(1, requires_grad=True).sum().backward()
penalty = Penalty(name="custom", target="user_code.quartic")
compute(*(make_fit(make_rows(), penalty, steps=n, alpha=0.1) for n in (200, 201)), n_workers=2)
"""


def process_ids(machine, **keys):
    stack = Stack([], 1.0, lambda device, tick: [device, os.getpid()], **keys)
    return [found for _, found in workers.run_stacks([stack, stack], machine, lambda done: None)]


@needs_fork
def test_only_work_that_needs_the_interpreter_is_forked():
    assert ["cpu", os.getpid()] not in process_ids(Machine(2))
    assert process_ids(Machine(2), compiled_share=1) == [["cpu", os.getpid()]] * 2


@needs_fork
def test_work_for_the_cpu_keeps_its_workers_beside_a_gpu():
    for device, process in process_ids(Machine(2, "cuda")):
        assert device == "cpu" and process != os.getpid()


@needs_fork
def test_workers_use_autograd_after_their_parent_has_on_a_machine_with_an_accelerator():
    path = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    command = [sys.executable, "-c", WITH_AN_ACCELERATOR]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)


@pytest.mark.parametrize("name", ["dropping", "Normalized"])
def test_modules_get_the_same_random_numbers_in_threads(monkeypatch, name):
    monkeypatch.setattr(workers, "FORKS", False)
    fit = make_fit(make_rows(), model=Model(name="module", target=f"user_code.{name}"), steps=20)
    fits = [replace(fit, seed=(seed,)) for seed in range(6)]
    for alone, threaded in zip(compute(*fits), compute(*fits, n_workers=3), strict=True):
        np.testing.assert_allclose(threaded["theta"], alone["theta"], atol=1e-9)


def test_a_gpu_that_torch_has_no_code_for_is_passed_over_or_refused(monkeypatch):
    def no_kernel(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available\nand more")

    monkeypatch.setattr(devices, "_fault", devices._fault.__wrapped__)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert devices.machine_for(Job.model_construct(device="auto", workers=1), 1e9).device == "cpu"
    with pytest.raises(UserError, match="no kernel image is available"):
        devices.require_device("cuda")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/box",
            {
                "pod/cpu.max": "50000 100000",
                "pod/box/cpu.max": "max 100000",
                "pod/memory.max": "max",
                "pod/box/memory.max": "1048576",
            },
        ),
        (
            "4:memory:/unseen\n2:cpu,cpuacct:/box",
            {
                "cpu,cpuacct/box/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/box/cpu.cfs_period_us": "100000",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "1048576",
            },
        ),
    ],
)
def test_a_containers_quotas_bound_the_cores_and_memory(monkeypatch, tmp_path, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "CONTROL_GROUPS", tmp_path)
    for name in ("_core_quotas", "_memory_quotas"):
        monkeypatch.setattr(resources, name, getattr(resources, name).__wrapped__)
    assert (resources.available_cores(), resources.available_bytes()) == (1, 2**20)
