"""Jobs are what Hydra itself would compose, and a sweep is checked without a wait."""

import random
from pathlib import Path

import pytest

from regexp.config import hydra_internals
from regexp.config.composition import Request
from regexp.config.merging import resolved
from regexp.config.overrides import for_hydra
from regexp.data.source import Library
from regexp.errors import UserError
from regexp.settings import keys
from regexp.studies import STUDIES
from regexp.studies.plan import plan

VALUES = [
    *("alpha=[1,2e-3]", "seed=3", "dataset.seed=${seed}", "model.hidden=[4,5]", "cv={folds:3}"),
    *("model.args={a:{b:1}}", "model.args.a.c=x", "epochs=null", "dataset=a b.csv", "~refit"),
    *("out=${not}", "penalty.bias=true", "hydra.job.name=other"),
]


@pytest.mark.parametrize("seed", range(12))
def test_merged_dicts_equal_hydras_own_composition(seed):
    rng = random.Random(seed)
    groups = rng.sample([g for g in (*keys.GROUPS, "experiment") if g != "posterior"], 4)
    words = [f"{group}={rng.choice(keys.options(group))}" for group in groups]
    request = Request(rng.choice(STUDIES), [*words, *rng.sample(VALUES, 3)])
    hydras = request.grammar.loader.compose(request.command, for_hydra(request.first))
    assert resolved(request.config(request.first)) == resolved(hydras)


def test_a_sweep_is_composed_by_hydra_once(monkeypatch):
    calls, compose = [], hydra_internals.Loader.compose
    monkeypatch.setattr(
        hydra_internals.Loader, "compose", lambda *given: calls.append(given) or compose(*given)
    )
    jobs = Request("cv", ["-m", "penalty=l1,l2", "seed=range(100)"]).jobs
    assert [(job.penalty.name, job.seed) for job in jobs] == [
        (name, seed) for name in ("l1", "l2") for seed in range(100)
    ]
    assert len(calls) == 1


@pytest.mark.parametrize("n_jobs", [300, 700])
def test_an_oversized_sweep_is_refused_with_its_total_before_its_data_is_drawn(n_jobs):
    words = ["-m", f"dataset.seed=range({n_jobs})", "ensemble=1000", "resample=none"]
    library = Library()
    with pytest.raises(UserError, match=f"needs {1000 * n_jobs:,} fits"):
        plan(Request("train", words).jobs, library)
    assert len(library.sources) == 1


def test_a_swept_name_is_kept_as_it_would_be_typed():
    jobs = Request("train", ["-m", "dataset=a.csv,b c.csv", "dataset.target=x,y", "seed=0,1"]).jobs
    assert jobs[-1].arguments == ("dataset=b c.csv", "dataset.target=y", "seed=1")


def experiment(text, *words, name="mine.yaml"):
    Path(name).write_text(text)
    return Request("cv", [f"experiment={name}", *words]).jobs


@pytest.mark.parametrize(
    "text",
    [
        "dataset: my houses.csv\ndataset.target: price\npenalty: l1\nmodel.hidden: 7\nalpha: 1e-2",
        "command: cv\ndataset: {path: my houses.csv, target: price}\npenalty: {name: l1}\n"
        "model:\n  hidden: [7]\nalpha: [0.01]",
        "# @package _global_\ndefaults:\n  - override /dataset: file\n  - override /penalty: l1\n"
        "dataset: {path: my houses.csv, target: price}\nmodel: {hidden: 7}\nalpha: 0.01",
    ],
)
def test_an_experiments_file_means_what_the_command_line_does(text):
    words = ["dataset=my houses.csv", "dataset.target=price", "penalty=l1", "model.hidden=7"]
    (typed,) = Request("cv", [*words, "alpha=0.01", "seed=4"]).jobs
    (job,) = experiment(text, "seed=4", name="my (1).yaml")
    how = {"overrides", "arguments", "experiment"}
    assert job.model_dump(exclude=how) == typed.model_dump(exclude=how)
    assert job.experiment == "my (1)"


def test_a_file_sweeps_and_the_command_line_overrules_it():
    text = (
        "dataset: a.csv\ndataset.target: y\nsweep:\n  seed: [0, 1]\n  model.hidden: [[4], [4, 4]]"
    )
    jobs = experiment(text, "seed=5", "dataset=sine")
    assert [(job.dataset.name, job.seed, job.model.hidden) for job in jobs] == [
        ("sine", 5, (4,)),
        ("sine", 5, (4, 4)),
    ]


def test_a_file_under_the_config_dir_needs_no_header():
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/wide.yaml").write_text("model:\n  hidden: [77]\n")
    (job,) = Request("cv", ["--config-dir=mine", "experiment=wide"]).jobs
    assert (job.model.hidden, job.experiment) == ((77,), "wide")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alpah: 1", 'alpah is not a key. Did you mean "alpha"'),
        ("alpha: -1", "alpha=-1 must be"),
        ("penalty: l3", "penalty=l3 must be one of"),
        ("dataset:\n  target: price", "dataset.target has no effect with dataset=friedman1"),
        ("command: bayes", "is for regexp bayes, not cv"),
        ("- alpha", "must hold lines of key: value"),
        ("alpha: [1,", "mine.yaml"),
        ("sweep: 3", "must give a list of values"),
        ("defaults: 3", "defaults"),
    ],
)
def test_a_mistake_in_a_file_is_named(text, message):
    with pytest.raises(UserError, match=message):
        experiment(text)
