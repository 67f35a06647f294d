"""Folders that a release stored still open, and their models predict what they did then."""

import shutil

import pandas as pd
import pytest
from support import ROOT

import regexp


@pytest.mark.parametrize("name", ["penguins", "concrete", "digits"])
def test_a_run_of_format_1_opens_whole(name, cli):
    run = regexp.load(shutil.copytree(ROOT / "tests" / "results" / "format-1" / name, name))
    assert {f"{table}.csv" for table in run.tables} == {p.name for p in run.path.glob("*.csv")}
    stored = run.table("predictions").astype({"prediction": float if name == "concrete" else "str"})
    again = run.predict(ROOT / "regexp" / "data" / "builtin" / f"{name}.csv").iloc[stored["row"]]
    pd.testing.assert_frame_equal(again.reset_index(drop=True), stored[again.columns], rtol=1e-4)
    assert cli("show", name, "--report")[0] == 0
