import io

import pandas as pd
import pytest


@pytest.fixture
def shown(cli):
    """What `regexp show` prints with these flags, as a frame."""

    def shown(flags, *more):
        status, out, err = cli(f"show --format csv {flags}", *more)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out))

    return shown


@pytest.fixture
def said(cli):
    """A command's summary, with its lines joined."""

    def said(command):
        status, out, err = cli(command, "report=false", "baselines=[constant,linear]")
        assert status == 0, err
        return " ".join(out.split())

    return said
