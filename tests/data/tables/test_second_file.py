"""A second table is read as the first one was."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from regexp.data.tables import Schema, encode, load_like, numeric_schema, read_cells, surprises
from regexp.errors import UserError

TRAINING = """id,area,rate,zone,sold,kind
001,1200.5,1.25,20,13/01/1900,flat
002,800,0.5,NA,14/01/1900,house
003,2500,2.75,30,15/01/1900,flat
"""
ROW = [1234, 1.234, 0, 1, 0, 33]


@pytest.fixture
def schema(load):
    return load(TRAINING, categorical=("zone",)).schema


@pytest.mark.parametrize(
    "text",
    [
        "area,rate,zone,sold\n1234,1.234,30,01/02/1900",
        "SOLD\textra\t Zone\trate\tarea\n1900-02-01\tx\t30.0\t1.234\t1,234\n",
        "area;rate;zone;sold\n1.234;1,234;030;01.02.1900\n",
    ],
)
def test_one_row_in_any_dialect_reads_right(text, schema, write):
    assert encode(read_cells(write(text), schema), schema).tolist() == [ROW]


def test_a_typed_frame_reads_like_the_file(schema, load, write):
    frame = pd.DataFrame({"area": [1234], "rate": 1.234, "zone": 30.0})
    assert encode(frame.assign(sold=pd.Timestamp("1900-02-01")), schema).tolist() == [ROW]
    expected = load(TRAINING, categorical=("zone",)).x
    np.testing.assert_array_equal(encode(pd.read_csv(write(TRAINING)), schema), expected)


def test_a_spreadsheets_serial_number_is_its_date(schema, write):
    frame = read_cells(write("area,rate,zone,sold\n1,2,20,2024-01-01\n"), schema)
    np.testing.assert_array_equal(encode(frame.assign(sold=45292), schema), encode(frame, schema))


def test_cells_are_carried_as_they_were_written(schema, write):
    assert read_cells(write(TRAINING), schema)["id"].tolist() == ["001", "002", "003"]


def test_a_new_level_is_all_zeros_and_a_new_gap_is_nan(schema, write):
    frame = read_cells(write("area,rate,zone,sold\n,2,99,\n"), schema)
    np.testing.assert_array_equal(encode(frame, schema), [[np.nan, 2, 0, 0, 0, np.nan]])


def test_missing_columns_are_named(schema):
    with pytest.raises(UserError, match=r'lacks 2 columns .*"rate", "sold"'):
        encode(pd.DataFrame({"area": [1], "zone": [20]}), schema)


def test_words_where_training_had_numbers_are_refused(schema, write):
    with pytest.raises(UserError, match=r'"area" held numbers .*"big"'):
        encode(read_cells(write("area,rate,zone,sold\nbig,2,20,1900-01-01\n"), schema), schema)


def test_a_class_that_training_never_saw_is_dropped_and_named(schema, write):
    table = load_like(write(TRAINING.replace("house", "castle").replace("flat", "HOUSE")), schema)
    assert (table.y.tolist(), table.n_dropped) == ([1, 1], 1)
    assert "castle" in table.notes[0]


@pytest.mark.parametrize("text", ["7.5,8.5\n", "0,7.5,8.5\n"])
def test_a_file_without_a_header_may_leave_out_the_target(text, load, write):
    schema = load("1,2.5,3.5\n4,5.5,6.5\n9,1.5,2.5\n", target=("0",)).schema
    assert encode(read_cells(write(text), schema), schema).tolist() == [[7.5, 8.5]]


def test_a_single_input_needs_no_delimiter(write):
    schema = numeric_schema(["wind speed"], "y")
    frame = read_cells(write("wind speed\n1,5\n2\n"), schema)
    assert encode(frame, schema).tolist() == [[1.5], [2]]


def test_a_schema_survives_json(schema):
    adapter = TypeAdapter(Schema)
    assert adapter.validate_json(adapter.dump_json(schema)) == schema


def test_importing_the_reader_loads_neither_torch_nor_the_optional_readers():
    heavy = "{'torch', 'clevercsv', 'python_calamine'}"
    code = f"import sys, regexp.data.tables; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("body", "areas"),
    [
        ("South,TBD\nEast,90\nEast,91\n", [np.nan, 90, 91]),
        ("East,90\nEast,91\nTotal,120\n", [90, 91, 120]),
        ("East,90\n,\nEast,91\n,\n", [90, np.nan, 91]),
    ],
)
def test_every_row_that_could_be_data_gets_a_prediction(body, areas, load, write):
    schema = load("town,area,y\n" + "Total,1.5,2\nSouth,3.5,4\nEast,7.5,9\n" * 3).schema
    x = encode(read_cells(write("town,area\n" + body), schema), schema)
    np.testing.assert_array_equal(x[:, -1], areas)


def test_unseen_levels_and_stray_words_are_noted(schema, write):
    frame = read_cells(write("area,rate,zone,sold\n900,2,99,\nTBD,2,20,\n"), schema)
    stray, unseen = surprises(frame, schema)
    assert "TBD" in stray and '"zone"' in unseen and "1 row" in unseen


def test_rows_outside_the_training_range_are_counted(schema):
    frame = pd.DataFrame({"area": [800, 2501, 799, 900], "rate": [1, 9, 1, None], "zone": 20})
    (note,) = surprises(frame.assign(sold="1900-01-14"), schema)
    assert '2 of 4 rows, in "area", "rate"' in note


def retrained(load_columns, trained, cells):
    """Column "v" of a second table, after training on `trained`."""
    schema = load_columns({"v": trained}).schema
    return encode(pd.DataFrame({"base": 1, "v": cells}), schema)[:, 1:].tolist()


@pytest.mark.parametrize(
    ("trained", "cells", "expected"),
    [
        (["60 kg", "70 kg", "85 kg"], ["70000 g", "100 lb", "80"], [70, 45.359237, 80]),
        (["60 kg", "70 kg", "85 kg"], [500], [500]),
        (["60", "70", "85"], ["70 kg"], [70]),
        (["12%", "32%", "85%"], [0.32, 0], [32, 0]),
        (["12%", "32%", "85%"], [32], [32]),
        (["0.12", "0.32", "0.85"], ["32%"], [0.32]),
        (["12", "32", "85"], ["32%"], [32]),
    ],
)
def test_a_unit_is_converted_where_that_is_certain(trained, cells, expected, load_columns):
    np.testing.assert_allclose(np.ravel(retrained(load_columns, trained, cells)), expected)


@pytest.mark.parametrize(
    ("trained", "cells"),
    [
        (["60 kg", "70 kg", "85 kg"], ["70 kg", "71 kg", "70 cm"]),
        (["$60", "$70", "$85"], ["€70"]),
        (["60 °C", "70 °C", "85 °C"], ["70 °F"]),
        (["6 boxes", "7 boxes", "9 boxes"], ["7 crates"]),
        (["60", "70", "85"], ["70000 g"]),
        (["0.2%", "32%", "85%"], [0.32]),
    ],
)
def test_any_other_unit_is_refused_by_name(trained, cells, load_columns):
    with pytest.raises(UserError, match=r'"v" held numbers .* cannot be converted'):
        retrained(load_columns, trained, cells)


def test_the_target_of_a_test_file_is_converted_too(load, write):
    schema = load("a,y\n1.5,2 km\n2.5,3 km\n3.5,5 km\n").schema
    assert load_like(write("a,y\n1.5,2500 m\n"), schema).y.tolist() == [[2.5]]


def test_a_schema_stored_without_units_or_marks_reads_as_it_did():
    stored = {"task": "regression", "targets": ["y"], "classes": [], "inputs": [{"name": "v"}]}
    cells = pd.DataFrame({"v": [*(f"{i}000 g" for i in range(1, 20)), "€5", "<3", "4 kg"]})
    x = encode(cells, TypeAdapter(Schema).validate_python(stored))
    np.testing.assert_array_equal(x[:, 0], [*range(1000, 20_000, 1000), 5, np.nan, np.nan])


@pytest.mark.parametrize("trained", [["False", "True"], ["no", "yes"], ["0", "1"]])
@pytest.mark.parametrize(
    "cells", [[True, False], [1, 0], [1.0, 0.0], ["TRUE", "FALSE"], ["Y", "N"]]
)
def test_yes_and_no_match_however_they_are_spelled(trained, cells, load_columns):
    assert [row[-1] for row in retrained(load_columns, trained * 2, cells)] == [1, 0]


def test_classes_of_yes_and_no_match_too(load, write):
    schema = load("a,y\n1.5,True\n2.5,False\n3.5,True\n").schema
    assert load_like(write("a,y\n1.5,0\n2.5,1\n"), schema).y.tolist() == [0, 1]


def test_an_input_is_not_taken_for_weights_of_a_like_name(load):
    schema = load("w,w_,y\n1.5,1,2\n2.5,2,3\n3.5,1,5\n", weights="w_").schema
    assert encode(pd.DataFrame({"w": [2.5]}), schema).tolist() == [[2.5]]
