"""What a sweep costs beside its training: `python tests/benchmarks/sweeps.py`."""

import subprocess
import tempfile
from contextlib import chdir

from measuring import REGEXP, command_seconds, seconds

from regexp.config.composition import Request
from regexp.data.source import Library
from regexp.studies.plan import plan

N_JOBS = 500
TRIVIAL = ["steps=1", "resample=none", "report=false"]
CASES = (
    "dataset=friedman1",
    "dataset=penguins",
    "dataset=concrete holdout.fraction=0 baselines=[]",
)
OVERSIZED = ("compare -m dataset.seed=range(250)", "cv -m seed=range(10000)")


def job_seconds(case):
    """What one more job adds to the whole command."""
    one, many = (
        command_seconds([*REGEXP, "train", "-m", f"seed=range({n})", *TRIVIAL, *case.split()])
        for n in (1, 1 + N_JOBS)
    )
    return (many - one) / N_JOBS


def refusal_seconds(line):
    def refused():
        assert subprocess.run([*REGEXP, *line.split()], capture_output=True).returncode == 2

    return seconds(refused)


def main():
    words = ["-m", f"seed=range({N_JOBS})", *TRIVIAL]
    checking = seconds(lambda: plan(Request("train", words).jobs, Library())) / N_JOBS
    print(f"composing and checking: {1000 * checking:.1f} ms a job")
    for case in CASES:
        print(f"a trivial job with {case}: {1000 * job_seconds(case):.1f} ms")
    for line in OVERSIZED:
        print(f"refusing {line}: {refusal_seconds(line):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
