"""Bad or ambiguous input gets a message that names the cause."""

import gzip
import re

import numpy as np
import pytest

from regexp.data.tables import Reading, load_table
from regexp.errors import UserError

GOOD = "size,kind,price\n1.5,a,10\n2.5,b,-20\n3.5,a,35\n"
AMBIGUOUS_NUMBERS = "a;b\n1,234;5\n2,500;7\n3,750;8\n"
AMBIGUOUS_DATES = "a,b\n01/02/2024,5\n02/02/2024,7\n03/02/2024,8\n"


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), {}, "not a table"),
        (b"PK\x03\x04 broken", {}, "not a workbook"),
        (b"PAR1\x15 broken", {}, "cannot be read"),
        (gzip.compress(GOOD.encode() * 99)[:-20], {}, "cannot be read"),
        ("a\n1\n2\n", {}, "dataset.delimiter"),
        (GOOD + "4.5,b,1,5\n", {}, 'Row 5 .* 4 cells where the others have 3: "4.5,b,1,5"'),
        (
            GOOD.replace(",", " ") + "4.5 7\n" + "5.5 a 9\n" * 5,
            {},
            "Row 5 .* Write NA for each gap",
        ),
        ('a,b\n1,x\n"2,y\n' + "4.125,y\n" * 9, {}, "quote that is not closed"),
        ("a,b\n1,5,2\n3,5,4\n7,5,8\n", {}, "2 names in its header but 3 cells"),
        ('a,b\n1,x\n2,y\n3,"x\n' + "4.125,y\n" * 9, {}, "quote that is not closed"),
        ("a,a,b\n1,2,3\n4,5,6\n", {"target": ("a",)}, "any of 2 columns .* dataset.target=0"),
        ("a,b\n1.5,x\n2.5,x\n", {}, 'only the value "x"'),
        ("a,b\n1.5,\n2.5,\n", {}, "dataset.target=b has no values"),
        ("id,k,b\n1,7,4\n2,7,5\n3,7,9\n", {}, '"id": row number; "k": constant'),
        ("a,b\n" + "".join(f"{i}.5,w{i}\n" for i in range(30)), {}, "too many for classes"),
        ("a,b\n13/01/2024,1\n01/13/2024,2\n", {}, "day first and dates with the month first"),
        (AMBIGUOUS_NUMBERS, {}, '"1,234" .* dataset.decimal=comma'),
        ("a\tb\n987\t5\n1.230\t7\n2.456\t8\n", {}, '"1.230" .* dataset.decimal=comma'),
        (AMBIGUOUS_DATES, {}, '"01/02/2024" .* dataset.dayfirst=true'),
        (GOOD, {"target": ("prise",)}, 'dataset.target=prise .* Did you mean "price"'),
        (GOOD, {"target": ("3",)}, "Positions run from 0 to 2"),
        (GOOD, {"target": ("kind",), "task": "regression"}, "must be numeric"),
        (GOOD, {"target": ("size", "price"), "task": "classification"}, "takes one"),
        (GOOD, {"target": ("price",), "drop": ("price",)}, "dataset.target and dataset.drop"),
        (GOOD, {"target": ("size",), "weights": "price"}, 'dataset.weights=price .* "-20"'),
        (GOOD, {"split_column": "kind", "split_kind": "time"}, "split.column=kind must be dates"),
        (GOOD, {"numeric": ("kind",)}, "dataset.numeric=kind has no numbers"),
        (GOOD, {"task": "ranking"}, "dataset.task=ranking"),
        (GOOD, {"delimiter": "::"}, "dataset.delimiter=::"),
        (GOOD, {"encoding": "klingon"}, "dataset.encoding=klingon"),
        (GOOD, {"sheet": "One"}, "dataset.sheet=One needs a workbook"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, keys, message, load):
    with pytest.raises(UserError, match=message):
        load(content, **keys)


def test_the_key_that_a_message_names_settles_the_doubt(load):
    assert load(AMBIGUOUS_NUMBERS, decimal="comma").x[0, 0] == 1.234
    assert load(AMBIGUOUS_NUMBERS, decimal="point").x[0, 0] == 1234
    assert np.diff(load(AMBIGUOUS_DATES, dayfirst=True).x[:, 0]).tolist() == [1, 1]
    assert np.diff(load(AMBIGUOUS_DATES, dayfirst=False).x[:, 0]).tolist() == [31, 29]


def test_a_wrong_path_is_explained(write):
    folder = write(GOOD, "houses.csv").parent
    with pytest.raises(UserError, match=r'Did you mean "houses\.csv"'):
        load_table(folder / "house.csv", Reading())
    with pytest.raises(UserError, match="is a folder"):
        load_table(folder, Reading())


JUNK = [
    *'",;\t |\n\r\0#.-/9eé{[%²',
    *('\\"', "1e999", "-1e308", "9" * 30, "007", "<0.5", "5 kg", "3%", "1,234", "1,2", "Total"),
    *("99:59:59", "1h 5m", "2018Q1", "2020-W53", "01/02/03", "0001-01-01", "9999-12-31", "2015"),
]


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_read_whole_or_refused(seed, load):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        pieces = re.split("([,\n])", GOOD + GOOD.partition("\n")[2] * 2)
        for at in rng.choice(len(pieces), rng.integers(1, 12)):
            pieces[at] = JUNK[rng.integers(len(JUNK))]
        try:
            table = load("".join(pieces))
        except UserError:
            continue
        assert table.x.shape == (len(table.y), len(table.schema.features))
        assert np.isfinite(table.y).all()
