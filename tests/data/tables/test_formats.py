"""A random frame, saved in each format, reads back as the same arrays."""

import bz2
import gzip
import lzma
import pickle
import sys
import zipfile
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from regexp.data.tables import Reading, encode, load_table, read_cells
from regexp.errors import UserError

TOWNS = ["Bergen", "New York", "Zürich"]


def random_frame(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(25, 60)
    size = (rng.normal(size=n) * 10.0 ** rng.integers(0, 6)).round(2)
    size[rng.choice(n, 2)] = np.nan
    columns = {
        "size": size,
        "count": rng.integers(0, 900, n),
        "town": rng.permutation(np.resize(TOWNS, n)),
        "price": rng.integers(1, 1e6, n) / 8,
    }
    return pd.DataFrame(columns)


def expected_x(frame):
    towns = [frame["town"] == town for town in TOWNS]
    return np.column_stack([frame["size"], frame["size"].isna(), frame["count"], *towns])


def save_arff(frame, path):
    kinds = [(name, TOWNS if name == "town" else "NUMERIC") for name in frame]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    content = {"description": "a, b", "relation": "r", "attributes": kinds, "data": rows}
    path.write_text(arff.dumps(content), "utf-8")


def save_zip(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("README.txt", "About")
        archive.writestr("__MACOSX/._table.csv", "x")
        archive.writestr("folder/table.csv", frame.to_csv(index=False))


def optional(module):
    return pytest.importorskip(module)


def for_r(frame):
    return frame.astype({"town": pd.CategoricalDtype(pd.Index(TOWNS, dtype=object))})


WRITERS = {
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "xlsx": lambda frame, path: frame.to_excel(path, engine="openpyxl"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "arff": save_arff,
    "dta": lambda frame, path: frame.to_stata(path, version=118),
    "old.dta": lambda frame, path: frame.to_stata(path, version=114, write_index=False),
    "sav": lambda frame, path: optional("pyreadstat").write_sav(frame, str(path)),
    "xpt": lambda frame, path: optional("pyreadstat").write_xport(frame, str(path)),
    "rds": lambda frame, path: optional("rdata").write_rds(path, for_r(frame)),
    "rda": lambda frame, path: optional("rdata").write_rda(path, {"d": for_r(frame)}),
    "zip": save_zip,
    "gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_parquet())),
    "bz2": lambda frame, path: path.write_bytes(bz2.compress(frame.to_csv().encode())),
    "xz": lambda frame, path: path.write_bytes(lzma.compress(frame.to_csv().encode())),
}


def saved(frame, suffix):
    """The file has no name that gives its format away."""
    WRITERS[suffix](frame, path := Path(f"table.{suffix}"))
    return path.rename("table")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("suffix", WRITERS)
def test_any_format_gives_the_same_arrays(suffix, seed):
    frame = random_frame(seed)
    path = saved(frame, suffix)
    table = load_table(path, Reading())
    np.testing.assert_array_equal(table.x, expected_x(frame))
    assert table.y[:, 0].tolist() == frame["price"].tolist()
    np.testing.assert_array_equal(encode(read_cells(path, table.schema), table.schema), table.x)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_cut_short_is_read_or_refused(suffix):
    path = saved(random_frame(0), suffix)
    whole = path.read_bytes()
    for share in (0.1, 0.5):
        path.write_bytes(whole[: int(share * len(whole))])
        try:
            assert len(load_table(path, Reading()).y) < len(random_frame(0))
        except UserError as error:
            assert "table" in str(error)


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_a_stored_index_and_categories_of_numbers_are_known_for_what_they_are(suffix):
    frame = random_frame(0).set_index("count").assign(town=lambda f: f["town"].factorize()[0])
    schema = load_table(saved(frame.astype({"town": "category"}), suffix), Reading()).schema
    assert schema.targets == ("price",)
    assert [(c.name, c.kind) for c in schema.inputs] == [
        ("size", "numeric"),
        ("town", "categorical"),
    ]


def test_labels_on_all_values_make_levels_and_a_label_on_one_makes_a_gap():
    frame = pd.DataFrame({"sex": [1, 2] * 15, "age": [*range(20, 49), 99], "y": np.arange(30) / 2})
    labels = {"sex": {1: "female", 2: "male"}, "age": {99: "refused"}}
    frame.to_stata(path := Path("survey.dta"), value_labels=labels, write_index=False)
    table = load_table(path, Reading())
    assert table.schema.inputs[0].levels == ("female", "male")
    np.testing.assert_array_equal(table.x[:, 2], [*range(20, 49), np.nan])


def test_arff_keeps_its_nominal_numbers_dates_and_sparse_rows(load):
    table = load(
        "@RELATION r\n@ATTRIBUTE 'the day' DATE \"yyyy-MM-dd\"\n@attribute n {0,5,7}\n"
        "@attribute y {1,2,3}\n@data\n1900-01-01,5,1\n1900-01-03,?,2\n{0 1900-01-04, 2 3}\n"
    )
    assert table.x.tolist() == [[2, 0, 1], [4, 0, 0], [5, 1, 0]]
    assert table.schema.classes == ("1", "2", "3")


@pytest.mark.parametrize("target", [(), ("0",)])
@pytest.mark.parametrize("density", [0.4, 1])
def test_libsvm_has_its_label_first_and_zeros_where_it_is_silent(density, target, write):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((30, 3)) < density, rng.integers(10, 60, (30, 3)), 0)
    x[0] = 0 if density < 1 else x[0]
    y = np.resize([-1, 1], 30)
    dump_svmlight_file(x, y, "table", zero_based=False, comment="by us")
    table = load_table(Path("table"), Reading(target=target))
    assert (table.x.tolist(), table.y.tolist()) == (x.tolist(), (y > 0).tolist())
    assert encode(read_cells(write("0 2:7\n"), table.schema), table.schema).tolist() == [[0, 7, 0]]


def test_one_of_several_tables_in_a_file_is_chosen_by_name():
    frames = {"first": for_r(random_frame(0)), "second": for_r(random_frame(1))}
    optional("rdata").write_rda("both.rda", frames)
    with zipfile.ZipFile("both.zip", "w") as archive:
        for name, frame in frames.items():
            archive.writestr(name, frame.to_csv())
    for path in (Path("both.rda"), Path("both.zip")):
        with pytest.raises(UserError, match=r'"first", "second".*dataset\.sheet'):
            load_table(path, Reading())
        assert len(load_table(path, Reading(sheet="second")).y) == len(frames["second"])


def test_a_reader_that_is_not_installed_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(UserError, match=r"SPSS.*regexp-nn\[formats\]"):
        load(b"$FL2@(#) SPSS DATA FILE")


@pytest.mark.parametrize(
    "content",
    [
        random_frame(0).to_html(),
        random_frame(0).to_json(),
        random_frame(0).to_json(orient="values", indent=1),
        random_frame(0).to_json(orient="split", indent=1),
        '<?xml version="1.0"?>\n' + '<row a="1" b="2"/>\n' * 9,
        "-- a dump\n" + "".join(f"INSERT INTO t VALUES ({i},{i * i},{i % 3});\n" for i in range(9)),
        "// exported\n" + random_frame(0).to_json(orient="records", lines=True),
        "%PDF-1.4\n" + "1 0 obj\n2 5 obj\n" * 9,
        pickle.dumps(random_frame(0)),
        b"SQLite format 3\0" + bytes(200),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_a_format_that_is_not_known_never_trains_as_text(content, load):
    with pytest.raises(UserError, match=r"format that regexp reads|as JSON"):
        load(content)


def test_stata_values_that_share_a_label_stay_numbers():
    frame = pd.DataFrame({"grade": [1, 2, 3] * 4, "y": np.arange(12) / 2})
    labels = {"grade": {1: "low", 2: "low", 3: "high"}}
    frame.to_stata(path := Path("survey.dta"), value_labels=labels, write_index=False)
    assert load_table(path, Reading()).x[:, 0].tolist() == frame["grade"].tolist()
