"""A run can be extended, repaired and found again, and never mixes versions."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import QUICK, ROOT, houses, saved

import regexp
from regexp import UserError
from regexp.results import atomic, manifest
from regexp.studies.plan import Planned

TRAIN = f"train -m {QUICK} dataset=houses.csv resample=none workers=1 dtype=float64"
CV = TRAIN.replace("train", "cv") + " alpha=[1e-3,0.1] baselines=[] report=false"


@pytest.fixture(autouse=True)
def table():
    saved(houses())


@pytest.fixture
def computed(monkeypatch):
    """The jobs whose studies have been started."""
    jobs, study = [], Planned.study
    monkeypatch.setattr(Planned, "study", lambda self: jobs.append(self.problem.job) or study(self))
    return jobs


def files(folder):
    paths = [*Path(folder).glob("*.csv"), *Path(folder).glob("models/*")]
    return {path.name: path.read_bytes() for path in paths}


def test_more_jobs_are_added_and_the_rest_kept(run, computed):
    first = run(TRAIN, "penalty=l1,l2", "out=grown")
    before = files("grown")
    computed.clear()
    words = ["penalty=l1,l2", "seed=0,1", "model.activation=relu"]
    grown = run(TRAIN, *words, "out=grown")
    assert [(job.penalty.name, job.seed) for job in computed] == [("l1", 1), ("l2", 1)]
    assert list(grown.results["id"]) == ["j0-0", "j1-0", "j2-0", "j3-0"]
    assert_frame_equal(
        grown.results.head(2)[first.results.columns], first.results, check_exact=True
    )
    assert files("grown")["j1.safetensors"] == before["j1.safetensors"]
    assert files("grown")["history.csv"].startswith(before["history.csv"])
    whole = run(TRAIN, *words).results.sort_values(["seed", "penalty"], ignore_index=True)
    assert_frame_equal(grown.results.drop(columns=["id", "job"]), whole.drop(columns=["id", "job"]))
    assert "seed=0,1" in grown.manifest["command_line"]
    with pytest.raises(UserError, match=r"different run.*seed=0,1"):
        run(TRAIN, "penalty=l1,l2", "seed=1,2", "out=grown")


@pytest.mark.parametrize("victim", ["history.csv", "results.csv"])
def test_an_extension_that_is_stopped_while_writing_loses_no_job(
    run, computed, monkeypatch, victim
):
    run(TRAIN, "seed=0", "out=grown")
    write = atomic.write

    def stopped(path, content):
        write(path, content)
        if path.name == victim:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(atomic, "write", stopped)
        run(TRAIN, "seed=0,1", "out=grown")
    assert 0 in set(regexp.load("grown").table("history")["job"])
    computed.clear()
    assert list(run(TRAIN, "seed=0,1", "out=grown").results["seed"]) == [0, 1]
    assert [job.seed for job in computed] == [1]


def resave(path):
    pd.read_csv(path).round(3).to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig")


def zero_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize(
    ("name", "harm", "command", "n_jobs"),
    [
        ("results.csv", empty, "show kept", 2),
        ("results.csv", resave, "show kept", 2),
        ("results.csv", Path.unlink, "show kept", 2),
        ("folds.csv", zero_half, "show kept --table folds", 2),
        ("models/j1.safetensors", zero_half, "predict kept houses.csv --model j1-0", 1),
        ("models/j1.json", Path.unlink, "predict kept houses.csv --model j1-0", 1),
        ("run.json", empty, "show kept", 0),
    ],
)
def test_damage_is_named_and_the_command_in_the_message_repairs_it(
    cli, computed, name, harm, command, n_jobs
):
    cli(CV, "penalty=l1,l2", "out=kept")
    expected, predicted = cli(command), cli("predict kept houses.csv")
    harm(Path("kept", name))
    harmed = files("kept").get(name)
    status, _, err = cli(command)
    assert status == 2 and f"is damaged: {name}" in err
    assert "damaged" in cli("list")[1]
    if name.endswith(".csv"):
        assert cli("predict kept houses.csv") == predicted
    computed.clear()
    assert cli("", *shlex.split(err.partition("repairs it: regexp ")[2]))[0] == 0
    assert len(computed) == n_jobs
    assert cli(command) == expected
    if name.endswith(".csv") and harmed is not None:
        assert Path("kept", f"{name}.damaged").read_bytes() == harmed


@pytest.mark.parametrize("harm", [empty, resave, Path.unlink])
def test_a_run_of_format_1_predicts_without_its_results(cli, harm):
    shutil.copytree(ROOT / "tests" / "results" / "format-1" / "penguins", "old")
    penguins = ROOT / "regexp" / "data" / "builtin" / "penguins.csv"
    predicted = cli("predict old", penguins)
    harm(Path("old/results.csv"))
    assert predicted[0] == 0 and cli("predict old", penguins) == predicted
    assert "is damaged: results.csv" in cli("show old")[2]


def test_other_line_ends_are_no_damage(run):
    done = run(TRAIN)
    path = done.path / "results.csv"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_frame_equal(regexp.load().results, done.results)


@pytest.mark.parametrize("differs", ["regexp-nn", "regexp-source"])
def test_another_version_neither_resumes_nor_extends_a_run(run, differs):
    path = run(TRAIN, "seed=0", "out=old").path / "run.json"
    record = json.loads(path.read_text())
    record["versions"][differs] = "other"
    for status, seeds in (("complete", "seed=0,1"), ("unfinished", "seed=0")):
        path.write_text(text := json.dumps(record | {"status": status}))
        with pytest.raises(UserError, match="another version of regexp"):
            run(TRAIN, seeds, "out=old")
        assert path.read_text() == text


def test_the_version_follows_the_source(monkeypatch):
    shutil.copytree(ROOT / "regexp" / "results", "copy/results")
    monkeypatch.setattr(manifest, "__file__", "copy/results/manifest.py")
    before = manifest.versions.__wrapped__()
    Path("copy/results/atomic.py").write_text("edited")
    assert manifest.versions.__wrapped__()["regexp-source"] != before["regexp-source"]


def test_list_finds_runs_wherever_they_were_put(cli, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    assert cli("list")[:2] == (0, "There is no run under outputs.\n")
    cli(CV, "out=far/away/run")
    best = regexp.load().results["cv_loss"].min()
    cli(f"{TRAIN} report=false baselines=[]")
    shutil.copytree(ROOT / "tests" / "results" / "format-1" / "penguins", "outputs/old")
    _, *lines = cli("list")[1].splitlines()
    assert len(lines) == 3
    (line,) = (line for line in lines if "far/away/run " in line)
    assert line.endswith(f"regexp {CV} out=far/away/run")
    assert line.split()[2:6] == ["complete", "houses.csv", "cv_loss", f"{best:.4g}"]
    assert any("regexp cv" in line and "dataset=penguins" in line for line in lines)
    assert len(cli("list far")[1].splitlines()) == 2
