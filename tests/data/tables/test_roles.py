"""What each column becomes."""

from datetime import date

import numpy as np
import pytest

from regexp.data.columns.roles import MOST_LEVELS

NAN = np.nan


def role(table, name):
    return table.columns.set_index("column").loc[name, "role"]


def block(table, name):
    return table.x[:, [feature.column == name for feature in table.schema.features]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e-10", "2E12", "+3", ".5"], [1e-10, 2e12, 3, 0.5]),
        (["(1.5)", "2.5-", "−3", "４"], [-1.5, -2.5, -3, 4]),
        (["$1,200.50", "-$3", "$ 4", "1,23,456"], [1200.5, -3, 4, 123456]),
        (["€1", "2 €", "€3", "$4"], [1, 2, 3, NAN]),
        (["2 kg", "500 g", "3 KG", "7"], [2, 0.5, 3, 7]),
        (["1.25", "<0.5", "> 3", "≤0.1", "9+"], [1.25, 0.5, 3, 0.1, 9]),
        (["53.5 e", "58.2", ":", "59.1 bp", "4.5*", "1.5 (p)"], [53.5, 58.2, NAN, 59.1, 4.5, 1.5]),
        (["12 kg", "3.5kg", "7 kg", "NA"], [12, 3.5, 7, NAN]),
        (["12%", "3.5%", "7 %", ""], [12, 3.5, 7, NAN]),
        (["1,5", "1.234", "2,25", "inf"], [1.5, 1234, 2.25, NAN]),
        (["1", "2", "oops", "4"], [1, 2, NAN, 4]),
        (["1900-01-01", "1900-01-02T12:00", "1900-01-02T12:00+06:00", ""], [2, 3.5, 3.25, NAN]),
        (["01/02/1900 6:00 PM", "13/01/1900 6:00 AM", "2/1/1900 0:00"], [33.75, 14.25, 3]),
        (["Jan 2, 1900", "3 January 1900", "Feb 1900"], [3, 4, 33]),
        (["18.00.00", "06.30.00", "00.00.00"], [18, 6.5, 0]),
        (["9:30", "18:15", "23:00:00", "10:00:00"], [9.5, 18.25, 23, 10]),
        (["42:23", "1:44:44", "130:00:00", "0:07.5"], [2543, 6284, 468_000, 7.5]),
        (["19:47", "1:16:12", "21:00", "1:00:00"], [1187, 4572, 1260, 3600]),
        (["0 days 00:01:00", "1 day, 0:00:01", "1h 30m", "PT2M"], [60, 86_401, 5400, 120]),
        (["1900Q2", "1900-q3", "Q4 1900", "1900M02", "1900-W02"], [92, 183, 275, 33, 9]),
    ],
)
def test_cells_become_the_numbers_that_they_spell(cells, values, load_columns):
    np.testing.assert_array_equal(block(load_columns({"v": cells}), "v")[:, 0], values)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("n", range(1, 41), "ignored"),
        ("CustomerID", [7919 * i % 1000 for i in range(40)], "ignored"),
        ("code", [f"A{i}" for i in range(40)], "ignored"),
        ("same", [3] * 40, "ignored"),
        ("nothing", [""] * 40, "ignored"),
        ("store_id", [3, 8] * 20, "categorical"),
        ("children", ["0", "1", "2", "3+"] * 10, "categorical"),
        ("visits", ["1", "2", "3", ">3"] * 10, "categorical"),
        ("month", [f"{i:02}" for i in range(1, 11)] * 4, "numeric"),
        ("departs", [f"{i % 36 * 50:04}" for i in range(40)], "numeric"),
        ("plate", [f"{i * 37:04}" for i in range(40)], "ignored"),
        ("band", ["<=50K", ">50K"] * 20, "categorical"),
        ("class", ["1st", "2nd", "3rd", "3rd"] * 10, "categorical"),
        ("built", range(1980, 2020), "numeric"),
        ("day", range(1, 41), "numeric"),
        ("income", [1000 + i * i for i in range(40)], "numeric"),
        ("Reynolds number", range(100, 4100, 100), "numeric"),
        ("acid", range(5, 45), "numeric"),
        ("level", [*range(20), *["unknown"] * 20], "numeric"),
    ],
)
def test_a_column_gets_the_role_that_a_person_would_give_it(name, cells, expected, load_columns):
    assert role(load_columns({name: cells}), name) == expected


def test_the_user_can_overrule_each_guess(load_columns):
    columns = {"id": [1, 2, 3, 4], "zip": [10, 20, 10, 20], "leak": [4, 1, 3, 9]}
    table = load_columns(columns, numeric=("ID",), categorical=("zip",), drop=("3",))
    assert [role(table, name) for name in columns] == ["numeric", "categorical", "ignored"]


def test_a_gap_gets_a_flag_even_in_a_constant_column(load_columns):
    table = load_columns({"v": [5, "-200,0", 5, 5]}, missing=("-200",))
    np.testing.assert_array_equal(block(table, "v"), [[5, 0], [NAN, 1], [5, 0], [5, 0]])
    assert [feature.numeric for feature in table.schema.features] == [True, True, False]


def test_na_is_a_level_among_words_and_spellings_are_merged(load_columns):
    cells = ["Pave", "NA", " pave ", "Pave", ""]
    assert block(load_columns({"v": cells}), "v").tolist() == [
        [0, 1],
        [1, 0],
        [0, 1],
        [0, 1],
        [0, 0],
    ]
    assert block(load_columns({"v": cells}, match_case=True), "v").shape[1] == 3


def test_rare_levels_are_pooled(load_columns):
    cells = ["common"] * 100 + [f"town {i}" for i in range(2000)] * 3
    x = block(load_columns({"v": cells}), "v")
    assert x.shape[1] == MOST_LEVELS
    assert (x.sum(axis=1) == 1).all()
    assert x[:, 0].sum() == 100


def test_one_late_date_sets_the_order_for_the_whole_column(load_columns):
    days = block(load_columns({"v": ["01/02/2024", "02/02/2024"] * 900 + ["13/02/2024"]}), "v")
    assert days[1, 0] - days[0, 0] == 1


def test_the_target_has_no_say_in_how_inputs_are_encoded(load_columns):
    inputs = {"v": ["a", "b", "c", "a"], "w": [1.5, "", 3, 4]}
    first, second = (load_columns(inputs | {"y": y}) for y in ([1, 2, 3, 4], ["p", "", "", "q"]))
    assert first.schema.inputs == second.schema.inputs


@pytest.mark.parametrize(
    ("cells", "keys", "task", "classes"),
    [
        (["1", "0", "1.0", "0"], {}, "binary", ("0", "1")),
        (["1", "0", "1", "0"], {"task": "regression"}, "regression", ()),
        (["10", "9", "2", "9"], {}, "regression", ()),
        (["10", "9", "2", "9"], {"task": "classification"}, "multiclass", ("2", "9", "10")),
        (["Yes", "no", "yes ", "Yes", "NA"], {}, "binary", ("no", "Yes")),
        (["EU", "NA", "APAC", "EU"], {}, "multiclass", ("APAC", "EU", "NA")),
        ([*range(300), "tbd"], {}, "regression", ()),
    ],
)
def test_the_target_sets_the_task(cells, keys, task, classes, load_columns):
    schema = load_columns({"y": cells}, **keys).schema
    assert (schema.task, schema.classes) == (task, classes)


def test_a_target_of_few_whole_numbers_is_pointed_out(load_columns):
    assert "dataset.task=classification" in load_columns({"y": [1, 2, 3, 2]}).notes[0]


def test_several_targets_keep_the_order_that_they_were_named_in(load_columns):
    table = load_columns({"z": [1, 2, 4], "y": [7, 8, 9]}, target=("y", "z"))
    assert table.y.tolist() == [[7, 1], [8, 2], [9, 4]]


def test_rows_without_a_target_or_a_weight_are_dropped_and_counted(load_columns):
    table = load_columns({"w": [1, 2, 3, "", 0, 6], "y": [1, "", "inf", 4, 5, 7]}, weights="w")
    assert (table.n_dropped, table.source_rows.tolist()) == (3, [0, 4, 5])
    assert table.weights.tolist() == [1, 0, 6]
    assert role(table, "w") == "weights"


def test_split_keys_group_equal_labels_and_sort_in_time(load_columns):
    columns = {"who": ["b", "a", "B"], "when": ["13/01/2024", "02/12/2023", "01/02/2024"]}
    groups = load_columns(columns, split_column="who", split_kind="group")
    times = load_columns(columns, split_column="when", split_kind="time")
    assert groups.split_key[0] == groups.split_key[2] != groups.split_key[1]
    assert np.argsort(times.split_key).tolist() == [1, 0, 2]
    assert role(groups, "who") == role(times, "when") == "split"
    assert block(groups, "who").size == block(times, "when").size == 0


def test_copies_of_rows_are_counted_and_kept(load):
    table = load("a,b\n5,2\n5,2\n5,3\n7,4\n5,2\n")
    assert (table.n_duplicates, len(table.x)) == (2, 5)


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["042", "0042", "42", "V10", "117"], {}),
        (["042", "0042", "42", "10", "117"], {}),
        (["1", "01", "1.1", "1.10", "2"], {"categorical": ("v",)}),
        (["2", "2,3", "1,3", "1", "1,2"], {}),
        (["2", "1,2,20", "1,20", "1", "1,2"], {}),
    ],
)
def test_codes_and_lists_of_choices_are_levels_as_written(cells, keys, load_columns):
    assert set(load_columns({"v": cells * 8}, **keys).schema.inputs[1].levels) == set(cells)


def test_decimal_commas_are_no_list_of_choices(load):
    table = load("v;y\n" + "1,2;1,5\n2,3;2,5\n1,3;4\n" * 5)
    assert table.x[:3, 0].tolist() == [1.2, 2.3, 1.3]


KEPT = np.flatnonzero(np.random.default_rng(0).random(80) < 0.6)
SHUFFLED = np.random.default_rng(0).permutation(KEPT + 500)


@pytest.mark.parametrize(
    ("name", "index"),
    [
        *((name, KEPT) for name in ("", "X", "n", "Unnamed: 0")),
        *((name, SHUFFLED) for name in ("", "rownames", "...1", "index")),
        *((name, [*range(20), *range(20)]) for name in ("", "Unnamed: 0")),
        ("", [f"{i}.{i % 2}" for i in KEPT]),
    ],
)
def test_row_names_are_no_input_however_they_skip(name, index, load):
    rows = "".join(f"{label},{i * 7 % 11}.5,{i // 20}\n" for i, label in enumerate(index))
    assert [column.name for column in load(f"{name},a,y\n{rows}").schema.inputs] == ["a"]


@pytest.mark.parametrize("form", ["%m/%d/%y", "%d-%b-%y"])
@pytest.mark.parametrize(
    "years",
    [
        range(1940, 2000),
        range(1920, 2000),
        range(1935, 2021),
        [1935, 1950, 1988, 1995, 2015],
        range(date.today().year - 2, date.today().year + 6),
    ],
)
def test_two_digit_years_are_in_the_past_or_run_on_from_it(years, form, load_columns):
    days = [date(year, 3, 14) for year in years]
    read = block(load_columns({"v": [day.strftime(form) for day in days]}), "v")
    assert read[:, 0].tolist() == [(day - date(1899, 12, 30)).days for day in days]


def test_a_target_of_lap_times_is_seconds(load_columns):
    table = load_columns({"y": [f"{minutes}:30" for minutes in range(5, 20)]})
    assert table.y[:, 0].tolist() == list(range(330, 1200, 60))


def test_quarters_are_a_key_for_time(load_columns):
    columns = {"when": ["Q1 2019", "Q4 2018", "Q2 2018"]}
    keys = load_columns(columns, split_column="when", split_kind="time").split_key
    assert np.argsort(keys).tolist() == [2, 1, 0]
