import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import QUICK

import regexp

CHAINS = (
    "model.hidden=[4] posterior.chains=2 posterior.draws=8 posterior.warmup=4 posterior.moves=4"
)


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        (f"cv {QUICK} cv.points=4 dataset=sine", "bias_variance fits loss predictions weights"),
        (
            "train -m steps=30 dataset=mixture model.hidden=2,8 penalty=none,l1",
            "bias_variance fits learning loss",
        ),
        (f"compare {QUICK} cv.points=2 methods=[l2,ensemble]", "leaderboard methods predictions"),
        ("train -m steps=5 dataset=sine,mixture resample=none", "fits learning loss"),
        (f"bayes {CHAINS}", "intervals polish predictions traces"),
        (f"spectrum {QUICK}", "loss predictions spectrum weights"),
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
