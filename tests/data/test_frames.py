"""A DataFrame in place of a file."""

import numpy as np
import pandas as pd
import pytest

from regexp.data.source import Library
from regexp.data.tables import Reading, encode, load_table, surprises
from regexp.errors import UserError
from regexp.settings import Dataset, Holdout, Split

N = 40
RANDOM, FIFTH = Split(name="random"), Holdout(fraction=0.2, seed=0)


def frame_of(seed=0, **columns):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(columns | {"a": rng.normal(size=N), "y": rng.normal(size=N)})


@pytest.mark.parametrize("seed", range(5))
def test_a_frame_and_its_csv_give_the_same_rows(seed):
    rng = np.random.default_rng(seed)
    frame = frame_of(
        seed,
        n=np.arange(N),
        town=pd.Categorical(rng.choice(["South", "North", None], N), ["South", "North", "unused"]),
        flag=rng.random(N) < 0.5,
        maybe=pd.array(rng.choice([True, False, None], N), "boolean"),
        rooms=pd.array(rng.choice([1, 2, 5, None], N), "Int64"),
        sold=pd.Timestamp("2020-01-01", tz="Asia/Tokyo")
        + pd.to_timedelta(rng.integers(1e8, size=N), "s"),
        lap=pd.to_timedelta(rng.integers(1e6, size=N), "s"),
        quarter=pd.period_range("2010Q1", periods=N, freq="Q"),
        band=pd.cut(rng.random(N), 3),
        power=rng.choice([*map(str, range(50, 150)), *"?????"], N),
        sparse=pd.arrays.SparseArray(rng.integers(3, size=N)),
    ).set_axis(rng.permutation(3 * N)[:N])
    frame.to_csv("frame.csv")
    own = Library(frame).source(Dataset(name="file"), RANDOM, FIFTH)
    saved = Library().source(Dataset(name="file", path="frame.csv"), RANDOM, FIFTH)
    assert own.table.schema.features == saved.table.schema.features
    np.testing.assert_array_equal(own.train.index, saved.train.index)
    np.testing.assert_allclose(own.train.data.x, saved.train.data.x, rtol=1e-14)
    np.testing.assert_array_equal(encode(frame, own.table.schema), own.train.data.x)


def test_a_frames_own_types_are_trusted():
    codes = [10, 20, 30, 40] * 10
    frame = frame_of(number=codes, category=pd.Categorical(codes), string=[*map(str, codes)])
    frame = frame.assign(y=frame["category"]).set_axis(pd.Index(np.arange(N) / 2, name="depth"))
    schema = load_table(frame, Reading()).schema
    kinds = {column.name: column.kind for column in schema.inputs}
    assert kinds == {
        "number": "numeric",
        "category": "categorical",
        "string": "categorical",
        "a": "numeric",
    }
    assert schema.classes == ("10", "20", "30", "40")


def test_a_frame_of_nothing_but_strings_is_typed_by_its_cells():
    frame = frame_of(count=np.arange(N) ** 2)
    np.testing.assert_array_equal(load_table(frame.astype(str), Reading()).x, frame[["count", "a"]])


@pytest.mark.parametrize("name", ["day", None])
def test_the_index_can_order_a_split(name):
    frame = frame_of().set_axis(pd.date_range("2020-01-01", periods=N, name=name)[::-1])
    split = Split(name="time", column=name or "index")
    assert Library(frame).source(Dataset(name="file"), split, FIFTH).holdout.index.tolist() == [
        *range(8)
    ]


def test_a_second_frame_is_the_holdout():
    second = frame_of(1)[["y", "a"]]
    found = Library(frame_of(), second).source(Dataset(name="file"), RANDOM, FIFTH)
    assert (len(found.train), found.holdout.x[:, 0].tolist()) == (N, second["a"].tolist())


def test_as_it_is_a_frame_keeps_every_column():
    frame = frame_of(id=np.arange(N), same=1, name=[f"n{i}" for i in range(N)])
    found = Library(frame, as_is=True).source(Dataset(name="file"), RANDOM, FIFTH)
    assert [column.name for column in found.table.schema.inputs] == ["id", "same", "name", "a"]


@pytest.mark.parametrize(
    ("frame", "keys", "message"),
    [
        (frame_of()[:0], {}, "no rows"),
        (frame_of()[:1], {}, "1 sample"),
        (frame_of().assign(y=3), {"task": "classification"}, "one class"),
        (frame_of().assign(a=3), {}, '"a": constant'),
        (frame_of(), {"delimiter": ";"}, "dataset.delimiter has no effect on a DataFrame"),
        (None, {}, "needs dataset.path"),
    ],
)
def test_a_frame_that_cannot_be_used_is_refused_with_the_cause(frame, keys, message):
    with pytest.raises(UserError, match=message):
        Library(frame, as_is=True).source(Dataset(name="file", **keys), RANDOM, FIFTH)


def test_made_up_data_knows_its_range_too():
    schema = Library().source(Dataset(name="sine", n=50), RANDOM, FIFTH).table.schema
    assert "1 of 2 rows" in surprises(pd.DataFrame({"x1": [0.5, 99]}), schema)[0]


def test_every_category_of_a_target_is_a_class():
    labels = ("1.50", "007", "NA")
    table = load_table(frame_of().assign(y=pd.Categorical([*labels, None] * 10)), Reading())
    assert (table.schema.classes, table.n_dropped) == (labels, 10)


def test_a_null_stays_apart_from_a_level_named_none():
    frame = frame_of(cover=["None", "Full", None, "Part"] * 10)
    table = load_table(frame, Reading())
    np.testing.assert_array_equal(encode(frame, table.schema), table.x)
