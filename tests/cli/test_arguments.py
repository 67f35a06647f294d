import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import QUICK, houses, saved

from regexp.cli.meanings import MEANINGS
from regexp.config.composition import Request
from regexp.settings import keys
from regexp.studies import STUDIES

PIECES = [
    "é",
    "数据",
    " ",
    "(a)",
    "=",
    "#",
    "&",
    "${x}",
    "\\",
    "~",
    "1.50",
    "true",
    "null",
    "'",
    '"',
    "%",
    ":",
    "*",
    "{",
    "a",
]


def jobs(*words):
    return Request("train", words).jobs


@pytest.mark.parametrize("seed", range(20))
def test_paths_and_names_arrive_as_the_shell_passed_them(seed):
    rng = random.Random(seed)
    a, b, c = (
        "".join(rng.choices(PIECES, k=rng.randint(2, 5))) + rng.choice(["z", "\\"])
        for _ in range(3)
    )
    (job,) = jobs(f"dataset={a},.csv", f"dataset.target={b}", f"dataset.drop={c},{a}", f"out={b}")
    assert (job.dataset.path, job.dataset.target, job.dataset.drop, job.out) == (
        f"{a},.csv",
        (b,),
        (c, a),
        b,
    )
    swept = jobs("-m", f"dataset={a}.csv", f"dataset.target={b},{c}")
    assert [(job.dataset.path, job.dataset.target) for job in swept] == [
        (f"{a}.csv", (name,)) for name in (b, c)
    ]


@pytest.mark.parametrize("name", ["1.50", "true", "007", "f(x, y)", "mass [kg]"])
def test_a_name_that_looks_like_something_else_stays_a_name(name):
    assert jobs("dataset=a.csv", f"dataset.target={name}")[0].dataset.target == (name,)


def test_a_column_whose_name_holds_a_comma_can_be_named(run):
    name = saved(houses().rename(columns={"area": "Area, m²"}), "mes données (1).csv")
    columns = run(
        f"train {QUICK} resample=none", f"dataset={name}", "dataset.target=Area, m²"
    ).table("columns")
    assert list(columns["role"]) == ["target", "numeric", "categorical", "numeric"]


def test_flags_go_anywhere_and_a_sweep_mixes_files_with_built_in_sets():
    found = jobs("dataset=a.csv,concrete", "-m", "dataset.drop=[a,b],[c]")
    assert [(job.dataset.name, job.dataset.drop) for job in found] == [
        (n, d) for n in ("file", "concrete") for d in (("a", "b"), ("c",))
    ]


def test_an_experiment_comes_from_the_users_config_dir():
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/wide.yaml").write_text(
        "# @package _global_\nmodel:\n  hidden: [77]\nalpha: 0.5\n"
    )
    (job,) = jobs("--config-dir", "mine", "experiment=wide", "alpha=0.25")
    assert (job.model.hidden, job.alpha) == ((77,), (0.25,))


@pytest.mark.parametrize("command", STUDIES)
def test_help_explains_each_key_of_its_command(cli, command):
    status, text, _ = cli(command, "--help")
    shown = set(re.findall(r"^  ([\w.]+)", text, re.MULTILINE))
    sections = {"holdout", "cv", "prior", "command"}
    assert set(MEANINGS) == {key for key in keys.fields() if not key.endswith(".name")} - sections
    assert status == 0 and {"seed", "dataset.target"} <= shown
    assert ("prior.eta" in shown) == ("alpha" not in shown) == (command == "bayes")
    assert MEANINGS["cv.folds"] in text and "model: cnn, linear" in text
    assert max(map(len, text.splitlines())) <= 100


def test_cfg_is_hydras(cli):
    assert "path: my file.csv" in cli("cv --cfg job", "dataset=my file.csv")[1]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("regexp sp", "spectrum"),
        ("regexp cv penalty=el", "penalty=elastic_net"),
        ("regexp bayes prior.gr", "prior.groups="),
    ],
)
def test_tab_completes_commands_and_keys(cli, monkeypatch, line, offer):
    monkeypatch.setenv("COMP_LINE", line)
    assert cli("-sc query=bash")[1].split() == [offer]


@pytest.mark.parametrize(
    ("command", "unwanted"), [("--help", "pandas"), ("show", "torch"), ("train alpha=-1", "torch")]
)
def test_nothing_heavy_is_imported_without_need(run, command, unwanted):
    run(f"train {QUICK}")
    code = f"import sys, regexp.cli.main as m; m.status_of({command.split()})"
    code += f"; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
