import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import QUICK, ROOT

import regexp

CHAINS = (
    "model.hidden=[4] posterior.chains=2 posterior.draws=8 posterior.warmup=4 posterior.moves=4"
)


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        (f"cv {QUICK} cv.points=4 dataset=sine", "bias_variance fits loss predictions weights"),
        (
            f"train {QUICK} dataset=penguins baselines=[]",
            "calibration confusion importance learning learning_curve",
        ),
        (
            "train -m steps=30 dataset=mixture model.hidden=2,8 penalty=none,l1",
            "bias_variance fits learning loss",
        ),
        ("train -m steps=5 dataset=sine,mixture resample=none", "fits learning loss"),
        (
            f"compare {QUICK} cv.points=2 methods=[l2,ensemble]",
            "importance leaderboard methods predictions",
        ),
        (f"bayes {CHAINS} dataset=sine", "fits intervals polish predictions traces"),
        (f"spectrum {QUICK}", "importance loss predictions spectrum weights"),
    ],
)
def test_each_command_draws_its_figures_into_one_offline_page(cli, command, figures):
    assert cli(command)[0] == 0
    folder = regexp.load().path
    page = (folder / "report.html").read_text()
    for kind in ("svg", "pdf"):
        assert sorted(path.stem for path in folder.glob(f"figures/*.{kind}")) == figures.split()
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * len(figures.split())
    assert all(
        ElementTree.parse(path).getroot().tag.endswith("svg")
        for path in folder.glob("figures/*.svg")
    )


def test_show_makes_one_report_for_several_runs_and_leaves_them_alone(run, cli):
    paths = [run(f"cv {QUICK} cv.points=3 penalty={name}").path for name in ("l1", "l2")]
    assert cli("show", *paths, "--report", "both")[0] == 0
    assert "penalty=l1" in Path("both/figures/loss.svg").read_text()
    assert not any((path / "report.html").exists() for path in paths)
    assert cli("show", *paths, "--report", "outputs")[0] == 2


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("concrete", "intervals polish predictions traces"),
        ("penguins", "bias_variance loss weights"),
    ],
)
def test_a_run_of_the_first_format_gets_its_report_without_torch(name, figures):
    folder = ROOT / "tests" / "results" / "format-1" / name
    code = (
        "import sys; from regexp.cli.main import status_of; "
        "sys.exit(status_of(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "show", folder, "--report", "page"], check=True)
    assert sorted(path.stem for path in Path("page").glob("figures/*.svg")) == figures.split()
