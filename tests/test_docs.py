"""The manual's commands run, and it names every key and every column."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, houses

import regexp
from regexp.results.tables import TABLES
from regexp.settings import keys
from regexp.studies.shared import defaults

PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
SHORT_CHAINS = ["posterior.warmup=2", "posterior.draws=4", "posterior.moves=2"]


def blocks(text):
    return re.findall(r"^```(sh|python|yaml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def quoted(*pages):
    return {word for page in pages for word in re.findall(r"`([^`\s]+)`", PAGES[page])}


@pytest.fixture
def brief(monkeypatch):
    """Few steps, and the files that the manual speaks of."""
    monkeypatch.setattr(defaults, "steps", lambda job, n_rows: 3)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    table = houses().assign(id=np.arange(120), street=np.arange(120) // 6)
    table["sold"] = pd.date_range("2020-01-01", periods=120)
    table.to_csv("houses.csv", index=False)
    table.drop(columns="price").to_csv("new.csv", index=False)


def shortened(words):
    if "posterior=laplace" in words:
        return [*words, "posterior.iterations=1"]
    if words[0] == "bayes" or "experiment=cv_vs_bayes" in words:
        return [*words, *SHORT_CHAINS]
    return words


@pytest.mark.parametrize(
    "page", [name for name, text in PAGES.items() if "\nregexp " in text or "import regexp" in text]
)
def test_the_commands_of_a_page_run_in_order(page, brief, cli):
    statuses = {}
    for language, code in blocks(PAGES[page]):
        if saved_as := re.match(r"# (\w+\.(?:py|yaml))\n", code):
            Path(saved_as[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        for line in re.findall(r"^regexp (.*)", code, re.MULTILINE):
            status, _, errors = cli("", *shortened(shlex.split(line, comments=True)))
            statuses[line] = errors if status else 0
    assert blocks(PAGES[page]) and statuses == dict.fromkeys(statuses, 0)


def test_every_key_and_option_is_documented():
    wanted = {key for key in keys.fields() if not key.endswith(".name")} - {"holdout", "cv"}
    wanted |= {option for group in keys.GROUPS for option in keys.options(group)}
    assert wanted - quoted("configuration.md", "reading-tables.md") == set()
    everything = "".join(PAGES.values())
    assert [n for n in keys.options("experiment") if f"experiment={n}" not in everything] == []


def test_every_table_and_column_is_documented(brief):
    commands = (
        "compare dataset=mixture methods=[l2] cv.points=2",
        "compare experiment=best_fit dataset=concrete cv.points=2 cv.folds=2 ensemble=1",
        "train dataset=concrete baselines=[]",
        "spectrum",
        "bayes prior.groups=input",
        "bayes prior.groups=shared",
    )
    written = set()
    for command in commands:
        name, *words = shortened(command.split())
        run = regexp.run(name, [*words, "report=false"])
        typed = {word.partition("=")[0] for word in words}
        for table in run.tables:
            written |= {f"{table}.csv", *run.table(table).columns} - typed
    assert {f"{table}.csv" for table in TABLES} <= written
    assert written - quoted("tables.md") == {"p_0", "p_1"}


def test_links_lead_to_files():
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        targets = re.findall(r"\]\((?!https:)([^)#]+)", text)
        assert [target for target in targets if not (folder / target).exists()] == []
