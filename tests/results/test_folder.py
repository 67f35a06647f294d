"""No work is lost, and nothing is overwritten."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import QUICK, houses, saved

import regexp
from regexp.errors import UserError
from regexp.results import atomic

LONG = (
    "compare methods=[l2,dropout,mix] cv.points=4 dropout=[0.1,0.3] steps=400 model.hidden=[16] "
    "workers=2 report=false baselines=[constant,linear]"
)


def contents(folder, pattern="*"):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob(pattern)
        if path.is_file()
    }


def checkpoints(folder):
    return {
        path: path.stat().st_mtime_ns for path in Path(folder).glob(".unfinished/*.safetensors")
    }


def started(n_stacks):
    """The long run in a process group of its own, once it has finished this many stacks."""
    command = [sys.executable, "-m", "regexp", *LONG.split(), "out=broken"]
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(checkpoints("broken")) < n_stacks:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def test_a_run_killed_at_several_points_resumes_to_the_same_tables(run, cli):
    unbroken, kept = run(LONG), {}
    for n_stacks, ending in ((1, signal.SIGKILL), (5, signal.SIGINT), (12, signal.SIGKILL)):
        process = started(max(n_stacks, len(kept) + 1))
        workers = psutil.Process(process.pid).children()
        (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        _, err = process.communicate(timeout=60)
        assert process.returncode == (130 if ending == signal.SIGINT else -9)
        assert "Traceback" not in err
        assert all(
            each.status() == psutil.STATUS_ZOMBIE
            for each in psutil.wait_procs(workers, timeout=2)[1]
        )
        assert "Unfinished" in cli("show broken")[1]
        assert kept.items() <= checkpoints("broken").items()
        kept = checkpoints("broken")
    assert contents(run(LONG, "out=broken").path, "*.csv") == contents(unbroken.path, "*.csv")
    assert contents("broken/models") == contents(unbroken.path / "models")
    assert not Path("broken/.unfinished").exists()


@pytest.mark.parametrize("victim", [".safetensors", "history.csv"])
def test_a_full_disk_leaves_no_partial_file_and_the_run_resumes(run, cli, monkeypatch, victim):
    write_bytes = Path.write_bytes

    def cramped(path, content):
        if victim not in path.name:
            return write_bytes(path, content)
        write_bytes(path, content[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", cramped)
        status, _, err = cli(f"train {QUICK} report=false baselines=[constant,linear] out=full")
    assert status == 1 and "No space left" in err and "out=full" in err
    assert not [
        path for path in contents("full") if victim in path.name and "models" not in path.parts
    ]
    assert not contents("full", f"*{atomic.PARTIAL}")
    assert contents(run(f"train {QUICK} out=full").path, "*.csv") == contents(
        run(f"train {QUICK}").path, "*.csv"
    )


def test_jobs_that_finished_before_an_interruption_can_be_shown(cli, monkeypatch):
    from regexp.runtime import packing
    from regexp.studies import plan

    train = packing.train

    def interrupted(groups, device, tick):
        if groups[0][0].recipe.penalty.name == "l1":
            raise KeyboardInterrupt
        return train(groups, device, tick)

    monkeypatch.setattr(packing, "train", interrupted)
    monkeypatch.setattr(plan, "WAVE_SECONDS", 0)
    assert cli(f"train -m {QUICK} penalty=l2,l1 workers=1")[0] == 130
    assert list(regexp.load().results["penalty"]) == ["l2"]
    assert "1 of 2 jobs are done" in cli("show")[1]


def test_an_out_with_another_run_or_changed_data_is_refused_untouched(run):
    command = f"train {QUICK} dataset={saved(houses())} out=taken"
    before = contents(run(command).path)
    assert contents(run(command, "workers=1").path) == before
    with pytest.raises(UserError, match="different run"):
        run(command, "alpha=0.5")
    saved(houses(seed=1))
    with pytest.raises(UserError, match="different run"):
        run(command)
    assert contents("taken") == before


def test_runs_started_together_get_their_own_folders_and_never_share_one():
    from regexp.results.claims import claim
    from regexp.results.manifest import new_manifest

    jobs = [{"job": 0, "identity": "same", "status": "waiting", "overrides": {}}]
    wanted = new_manifest("cv", "regexp cv", jobs)
    folders = [claim(None, wanted) for _ in range(3)]
    assert len({folder.path for folder in folders}) == 3
    with folders[0], pytest.raises(UserError, match="still going"):
        claim(folders[0].path, wanted)
