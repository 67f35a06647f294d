import os
from pathlib import Path

import pytest

import regexp


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Every test works in an empty folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Run a command, given as one string. It has no report and no trees, unless it asks."""

    def run(line, *more, **frames):
        command, *words = line.split()
        defaults = ["report=false", "baselines=[constant,linear]"]
        return regexp.run(command, [*defaults, *words, *more], **frames)

    return run


@pytest.fixture
def cli(capsys):
    """Run a command line in this process: (exit status, standard output, standard error)."""
    from regexp.cli.main import status_of

    def cli(command, *more):
        try:
            status = status_of([*command.split(), *map(str, more)])
        except SystemExit as end:
            status = end.code
        return status, *capsys.readouterr()

    return cli


@pytest.fixture
def reference():
    if "REGEXP_DATA" not in os.environ:
        pytest.skip("REGEXP_DATA does not name the reference data")
    return Path(os.environ["REGEXP_DATA"])
