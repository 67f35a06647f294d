"""A table comes back from its file as it went in, however long it is."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from regexp.results import tables

FLOATS = [np.nan, np.inf, -np.inf, 0.0, -3.0, 1e-7, 1e22, 123456789012.0, 0.1]


@pytest.mark.parametrize("odd", ["plain", "a,b", 'say "no"', "two\rlines", "=1+1", 7])
def test_a_long_table_is_read_back_like_a_short_one(monkeypatch, odd):
    rng, n = np.random.default_rng(0), 60
    table = pd.DataFrame(
        {
            "Price, k€": rng.choice(FLOATS, n) * rng.choice([1, rng.normal()], n),
            "whole": rng.integers(-5, 5, n).astype(float),
            "single": rng.normal(size=n).astype(np.float32),
            "count": pd.array([None, *rng.integers(0, 9, n - 1)], dtype="Int64"),
            "kept": rng.random(n) < 0.5,
            "text": [odd, None, *rng.choice(["NA", "é", "-x"], n - 2).tolist()],
        }
    )
    short = tables.to_csv(table)
    monkeypatch.setattr(tables, "LONG_TABLE", 0)
    long = tables.to_csv(table)
    assert (long != short) == (odd in ("plain", "=1+1"))  # Arrow spells exponents otherwise.
    assert_frame_equal(*(tables.read_csv(BytesIO(text.encode())) for text in (long, short)))
