"""Stands in for sbatch, srun and sacct: a cluster with room for one job at a time.

Run as `python one_slot_slurm.py PROGRAM ARGUMENTS...`. The jobs' states are files in `slurm/`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

STATES = Path("slurm").absolute()
ARRAY = "7"


def sbatch(script):
    last = int(re.search(r"--array=0-(\d+)", Path(script).read_text())[1])
    STATES.mkdir()
    for task in range(last + 1):
        (STATES / f"{ARRAY}_{task}").write_text("PENDING")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.Popen([sys.executable, __file__, "work", Path(script).read_text()], **quiet)
    print(f"Submitted batch job {ARRAY}")


def work(script):
    for task, state in enumerate(sorted(STATES.iterdir())):
        names = {"SLURM_JOB_ID": ARRAY, "SLURM_ARRAY_JOB_ID": ARRAY}
        names["SLURM_ARRAY_TASK_ID"] = str(task)
        status = subprocess.run(["bash", "-c", script], env=os.environ | names).returncode
        state.write_text("FAILED" if status else "COMPLETED")


def srun(*arguments):
    os.execv(sys.executable, arguments[arguments.index(sys.executable) :])


def sacct(*_):
    print("JobID|State|NodeList")
    for state in STATES.iterdir():
        print(f"{state.name}|{state.read_text() or 'RUNNING'}|node")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
