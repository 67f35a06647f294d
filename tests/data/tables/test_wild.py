"""Published tables, as their publishers saved them. REGEXP_DATA names the reference folder."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from regexp.data.tables import Reading, load_table

WILD = Path(os.environ.get("REGEXP_DATA", "absent")) / "wild"
EXPECTED = json.loads((WILD / "expected.json").read_bytes()) if WILD.is_dir() else {}
ROLES = {"numeric": "numeric", "categorical": "categorical", "date": "date"}
ROLES |= dict.fromkeys(["id", "text", "constant"], "ignored")


each_table = pytest.mark.parametrize("name", [name for name in EXPECTED if name[0] != "_"])


def target_and_codes(expected):
    target = expected["target"] if expected["header"] else str(expected["target_index"])
    return target, tuple(code for code in expected["missing_tokens"] if code.lstrip("-").isdigit())


@each_table
def test_a_published_table_trains_to_better_than_a_constant(name, run):
    target, codes = target_and_codes(EXPECTED[name])
    words = (
        f"dataset={WILD / name}",
        f"dataset.target={target}",
        f"dataset.missing=[{','.join(codes)}]",
    )
    done = run("train alpha=0.02 steps=200 resample=none cv.folds=2", *words)
    constant = done.table("baselines").iloc[0]
    assert done.results["holdout_loss"][0] < 0.9 * constant["holdout_loss"]
    assert done.predict(WILD / name).notna().all(axis=None)


@each_table
def test_a_published_table_is_read_as_described(name):
    expected = EXPECTED[name]
    target, codes = target_and_codes(expected)
    table = load_table(WILD / name, Reading(target=(target,), missing=codes))

    assert table.schema.task == expected["task"]
    assert table.n_dropped == expected["rows_with_missing_target"]
    assert len(table.x) + table.n_dropped == expected["rows"]
    assert table.n_duplicates == expected["duplicate_rows"]
    if table.schema.classes:
        assert Counter(table.schema.classes[i] for i in table.y) == expected["class_counts"]
    else:
        assert table.y.mean() == pytest.approx(expected["target_mean"], abs=1e-6)

    columns = table.columns.set_index("column")
    gaps = columns["missing"][columns["missing"] > 0].to_dict()
    roles = {column: role for kind, role in ROLES.items() for column in expected[kind]}
    if expected["header"]:
        assert gaps == expected["missing_by_column"]
        sure = set(roles) - set(expected["numeric_or_categorical"])
        assert {c: columns.loc[c, "role"] for c in sure} == {c: roles[c] for c in sure}
    else:
        assert list(gaps.values()) == list(expected["missing_by_column"].values())
        assert Counter(columns["role"])["ignored"] == Counter(roles.values())["ignored"]
