"""What reads the output, or stops reading it, changes nothing."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
from support import QUICK, houses, saved

import regexp
from regexp.shell import command_text

REGEXP = [sys.executable, "-m", "regexp"]


def test_a_run_whose_reader_has_left_finishes():
    reader, writer = os.pipe()
    os.close(reader)
    words = f"train {QUICK} resample=none report=false".split()
    status = subprocess.run([*REGEXP, *words], stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert status == 0 and regexp.load().manifest["status"] == "complete"


def test_predicted_classes_survive_a_narrow_encoding(run, cli, monkeypatch):
    table = houses().assign(price=lambda t: np.where(t["price"] > 450, "高い", "安い"))
    done = run(f"train {QUICK} resample=none dataset={saved(table)}")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), "cp1252"))
    assert cli("predict latest houses.csv")[0] == 0
    printed = pd.read_csv(io.BytesIO(output.getvalue()))
    assert list(printed["prediction"]) == list(done.predict(table)["prediction"])


def test_a_list_is_quoted_only_for_a_shell_that_needs_it(monkeypatch):
    words = ["alpha=[1,2]", "out=a b"]
    monkeypatch.setenv("SHELL", "/bin/bash")
    assert command_text(words) == "alpha=[1,2] 'out=a b'"
    monkeypatch.setenv("SHELL", "/bin/zsh")
    assert command_text(words) == "'alpha=[1,2]' 'out=a b'"
