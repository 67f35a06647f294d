"""Imports follow docs/architecture.md."""

import re

import pytest
from support import ROOT

ABOVE = "regexp.cli regexp.api regexp.execution hydra omegaconf"
NEVER = {
    "cli": "torch",
    "studies": f"{ABOVE} regexp.results",
    "posterior": f"{ABOVE} regexp.results regexp.studies pandas",
    "engine": f"{ABOVE} regexp.results regexp.studies regexp.posterior regexp.data.splits pandas",
    "data": f"{ABOVE} regexp.results regexp.studies regexp.posterior regexp.engine torch",
    "results": f"{ABOVE} regexp.studies regexp.posterior regexp.engine torch",
    "statistics": f"{ABOVE} regexp.results regexp.studies regexp.engine regexp.data torch pandas",
}


@pytest.mark.parametrize("folder", NEVER)
def test_a_folder_imports_nothing_that_it_should_not_know(folder):
    text = "".join(path.read_text("utf-8") for path in (ROOT / "regexp" / folder).rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) ([\w.]+)", text, re.MULTILINE))
    assert imported
    assert {name for name in imported if name.startswith(tuple(NEVER[folder].split()))} == set()
