"""A random table, saved in a random way, reads back as the same arrays."""

import csv
import gzip
import io
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from regexp.data.tables import Reading, encode, load_like, load_table, read_cells

NAMES = ["größe (m²)", "count", "city", "sold on", "price"]
CITIES = ["New York", 'Say "hi"', "Zürich", "a, b; c"]


def random_rows(rng):
    n = rng.integers(25, 90)
    size = (rng.normal(size=n) * 10.0 ** rng.integers(0, 7)).round(2)
    size[rng.choice(n, 2)] = np.nan
    days = [date(2023, 1, 1) + timedelta(int(day)) for day in rng.integers(0, 700, n)]
    cities = rng.permutation(np.resize(CITIES, n)).tolist()
    counts, prices = rng.integers(2, 9000, n), rng.integers(1, 1e7, n) / 100
    return list(zip(size, counts, cities, days, prices, strict=True))


def expected_x(rows):
    def features(size, count, city, day, _):
        levels = [city == level for level in sorted(CITIES, key=str.lower)]
        return [size, np.isnan(size), count, *levels, (day - date(1899, 12, 30)).days]

    return np.array([features(*row) for row in rows], dtype=float)


def spell(row, rng, marks, dates):
    def number(value, places):
        if np.isnan(value):
            return rng.choice(["NA", "?", "n/a", "NaN"])
        return f"{value:,.{places}f}".translate(str.maketrans({".": marks[0], ",": marks[1:]}))

    size, count, city, day, price = row
    return [number(size, 2), number(count, 0), city, day.strftime(dates), number(price, 2)]


def save(rows, rng, header=True):
    marks = rng.choice([".", ",", ".,", ",.", ",\xa0", ".'"])
    dates = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%Y/%m/%d"])
    lines = [NAMES] * header + [spell(row, rng, marks, dates) for row in rows]
    delimiter = str(rng.choice(list(",;\t| ")))
    if delimiter != " " and rng.random() < 0.3:
        lines = [[*line, ""] for line in lines]
    if rng.random() < 0.3:
        lines.insert(rng.integers(2, len(lines)), [])
    if rng.random() < 0.3:
        lines = [["Sales"], [], *lines]
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if rng.random() < 0.3 else csv.QUOTE_MINIMAL
    ending = str(rng.choice(["\n", "\r\n", "\r"]))
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(lines)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if rng.random() < 0.2 else data


@pytest.mark.parametrize("seed", range(60))
def test_any_dialect_gives_the_same_arrays(seed, load):
    rng = np.random.default_rng(seed)
    rows, header = random_rows(rng), seed % 4 > 0
    table = load(save(rows, rng, header), target=("Price",) if seed % 2 else ())
    np.testing.assert_array_equal(table.x, expected_x(rows))
    assert table.y[:, 0].tolist() == [row[-1] for row in rows]
    assert not header or table.columns["column"].tolist() == NAMES


@pytest.mark.parametrize("seed", range(20))
def test_a_second_file_in_another_dialect_is_encoded_as_training_was(seed, load, write):
    rng = np.random.default_rng(1000 + seed)
    schema = load(save(random_rows(rng), rng)).schema
    rows = random_rows(rng)
    path = write(save(rows, rng), "new.csv")
    np.testing.assert_array_equal(encode(read_cells(path, schema), schema), expected_x(rows))
    np.testing.assert_array_equal(load_like(path, schema).x, expected_x(rows))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_formats_give_the_same_arrays(suffix, tmp_path):
    rows = random_rows(np.random.default_rng(0))
    frame, path = pd.DataFrame(rows, columns=NAMES), tmp_path / f"table.{suffix}"
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path, index=False)
    table = load_table(path, Reading())
    np.testing.assert_array_equal(table.x, expected_x(rows))
    np.testing.assert_array_equal(encode(frame, table.schema), table.x)
    np.testing.assert_array_equal(encode(read_cells(path, table.schema), table.schema), table.x)


def test_the_sheet_with_the_table_is_found_and_another_can_be_named(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Prices"]}).to_excel(book, sheet_name="Notes", index=False)
        for name, n in (("Old", 4), ("New", 6)):
            frame = pd.DataFrame({"a": np.arange(n) / 2, "b": np.arange(n) / 4})
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    assert len(load_table(path, Reading()).x) == 6
    assert len(load_table(path, Reading(sheet="old")).x) == 4


def test_merged_cells_hold_their_value_and_a_hidden_sheet_is_read_only_by_name():
    book = openpyxl.Workbook()
    shown, hidden = book.active, book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    rows = [["Sales"], ["size", "y"], *([[2.5, None, None, 7.5, None][i], i / 4] for i in range(5))]
    for row in [[], *rows, ["Measured at noon"]]:
        shown.append([None, *row])
    for cells in ("B2:C2", "B4:B6", "B7:B8", "B9:C9"):
        shown.merge_cells(cells)
    for row in [["size", "y"], *([i / 2, i / 4] for i in range(30))]:
        hidden.append(row)
    book.save(path := Path("book.xlsx"))
    assert load_table(path, Reading()).x.tolist() == [[2.5], [2.5], [2.5], [7.5], [7.5]]
    assert len(load_table(path, Reading(sheet="Old")).x) == 30


BODY = "1.5,7,2.5\n2.5,5,3.5\n4.5,9,1.5\n"


@pytest.mark.parametrize(
    "text",
    [
        "Report,,\n,,\na,b,c\n" + BODY,
        "Exported,2024-01-31\nBy Ann\na,b,c\n" + BODY,
        "# made by a script\na,b,c\n" + BODY + "\nSource: a survey\n",
        "a,b,c\n" + BODY.replace("3.5\n", "3.5\na,b,c\n"),
        "# a b c\n" + BODY.replace(",", " "),
        "sep=;\na;b;c\n" + BODY.replace(",", ";"),
        "Inputs,,Output\na,b,c\n" + BODY,
        "a,b,c\nkg,m,$\n" + BODY,
        "a,b,c\n-,-,-\n" + BODY,
        "a,b,c\n1.5 e,7,2.5 p\n2.5,5.0,3.5\n4.5,9,1.5\n",
        ",,,a,b,c\n0,1,1,1.5,7,2.5\n0,1,3,2.5,5,3.5\n1,2,4,4.5,9,1.5\n",
        "% a b c\n" + BODY.replace(",", " "),
        "a,b,c\n" + BODY + "Total,21,7.5\n,,\n   \n",
        "```csv\na,b,c\n" + BODY + "```\n",
        ' a , "b", c \n' + BODY.replace(",", ", "),
        "a,b,c\n" + BODY.replace("\n", ",\n"),
        "a,b,c,\n" + BODY,
        "a     b\tc\n1.5   7\t2.5\n2.5   5\t3.5\n 4.5  9\t1.5\n",
        ",a,b,c\n0,1.5,7,2.5\n1,2.5,5,3.5\n2,4.5,9,1.5\n",
        '"a" "b" "c"\n"1" 1.5 7 2.5\n"2" 2.5 5 3.5\n"3" 4.5 9 1.5\n',
        '"a" "b" "c"\n"8" 1.5 7 2.5\n"2" 2.5 5 3.5\n"40" 4.5 9 1.5\n',
        '# one, two, three\n# a 5" gauge\na,b,c\n'
        + BODY.replace("3.5\n", "3.5\n#9.5,9,9\n# x,y,z\n"),
        "# a b c\n" + BODY.replace(",", " ") + "# the end\n",
        "By Ann, Bo, Cy, and Di, in May\na,b,c\n" + BODY + "\nMeasured at noon\n",
        "Station 7\nValues of c, and b, may change\nRain at Oxford\n a b c\n  mm h\n"
        + BODY.replace(",", "  "),
        'a,b,c\nHow much?,How many?,Score\n"{""id"":1}","{""id"":2}","{""id"":3}"\n' + BODY,
        "a,b,c\n" + BODY.replace("2.5\n", "2.5,\n", 1),
        "a,b,c\n" + BODY.replace("1.5\n", "1.5,,\n"),
    ],
)
def test_what_surrounds_a_table_is_left_out(text, load):
    table = load(text)
    assert [feature.name for feature in table.schema.features] == ["a", "b"]
    assert table.x.tolist() == [[1.5, 7], [2.5, 5], [4.5, 9]]
    assert table.y.tolist() == [[2.5], [3.5], [1.5]]


def test_a_label_that_repeats_the_targets_name_is_not_the_header(load):
    table = load(",size,spam\n0,1.5,spam\n1,2.5,ham\n2,0.5,spam\n", target=("spam",))
    assert table.y.tolist() == [1, 0, 1]


def test_a_table_of_words_has_a_header_only_if_its_first_row_stands_apart(load):
    body = "red,big,yes\nblue,small,no\nred,small,yes\nblue,big,no\n"
    assert load("colour,size,ok\n" + body).schema.targets == ("ok",)
    assert len(load(body).x) == 4


def test_a_header_may_be_a_comment(load):
    assert load("# Rain\n# a b c\n# ---\n" + BODY.replace(",", " "), target=("a",)).y[0] == 1.5
    assert load("# a,b,c\n" + BODY, target=("a",)).y[:, 0].tolist() == [1.5, 2.5, 4.5]


@pytest.mark.parametrize(
    "names", ["0,1,2", "2019,2020,2021", "1990,2000,2005", "1/22/20,1/23/20,1/24/20"]
)
def test_evenly_spaced_numbers_are_a_header(names, load):
    assert load(f"{names}\n{BODY}").columns["column"].tolist() == names.split(",")


def test_the_index_that_pandas_stores_is_not_the_target(tmp_path):
    frame = pd.DataFrame({"a": [1.5, 2.5, 4.5], "b": [0.5, 7.5, 3.5]}, index=[7, 2, 3])
    frame.to_parquet(tmp_path / "table.parquet")
    table = load_table(tmp_path / "table.parquet", Reading())
    assert (table.schema.targets, table.x.shape) == (("b",), (3, 1))


def test_any_numeric_header_can_be_declared(load):
    assert load("400,410,455\n" + BODY, header=True, target=("410",)).y[:, 0].tolist() == [7, 5, 9]


def test_a_named_code_page_is_used(load):
    table = load(("面積,部屋,価格\n" + BODY).encode("cp932"), encoding="cp932")
    assert table.schema.targets == ("価格",)


@pytest.mark.parametrize("target", [(), ("2015",)])
def test_years_are_names_beside_other_names(target, load):
    rows = "".join(f"Land {i},L{i},{i}.5,{i * i}.25\n" for i in range(8))
    table = load("Country,Code,2014,2015\n" + rows, target=target)
    assert (table.schema.targets, len(table.y)) == (("2015",), 8)


@pytest.mark.parametrize(
    "comment",
    ["# no warranty", "# 7 8 9", "#not for sale now", "# a\n#", "# Rain\n# Please cite us"],
)
def test_a_comment_is_never_a_row(comment, load):
    table = load(f"{comment}\n{BODY}{comment}\n{BODY}".replace(",", " "), target=("2",))
    assert (table.schema.targets, len(table.y), table.n_dropped) == (("column_2",), 6, 0)


@pytest.mark.parametrize("cells", [["#ff0000", "#00aa00"], ["#love", "plain"], ["#1", "#2"]])
def test_a_label_may_start_with_a_hash(cells, load):
    rows = "".join(f"{cells[i % 2]},{i}.5\n" for i in range(10))
    table = load("tag,y\n" + rows)
    assert (set(table.schema.inputs[0].levels), len(table.y)) == (set(cells), 10)


def test_a_surveys_second_header_is_no_answer_even_without_numbers(load):
    rows = "".join(f"{1000 + i},{'ab'[i % 2]},{['Yes', 'No'][i % 3 > 0]}\n" for i in range(20))
    table = load("Respondent ID,Which?,Again?\n,Response,Response\n" + rows)
    assert (table.schema.classes, len(table.y)) == (("No", "Yes"), 20)


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        (r'"pipe 3\", steel"', 'pipe 3", steel'),
        (r'"say \"hi\""', 'say "hi"'),
        (r'"C:\dir\"', "C:\\dir\\"),
        ('"a, b\n' + "red, green, blue, grey\n" * 4 + '"', "a, b" + " red, green, blue, grey" * 4),
    ],
)
def test_a_quoted_cell_is_read_whole(written, cell, load):
    table = load("item,y\n" + f"{written},1.5\nrod,2.5\nrod,4\n" * 3)
    assert (set(table.schema.inputs[0].levels), len(table.y)) == ({cell, "rod"}, 9)


@pytest.mark.parametrize("n_whole", [1, 300])
def test_the_missing_last_cells_of_short_rows_are_gaps_and_are_counted(n_whole, load):
    table = load("y,a,b\n" + "1.5,2,3\n" * n_whole + "2.5,4\n4.5,5\n6.5,7\n", target=("y",))
    np.testing.assert_array_equal(table.x[-4:, :2], [[2, 3], [4, np.nan], [5, np.nan], [7, np.nan]])
    assert "3 short rows" in table.notes[0]


def test_columns_that_share_a_name_are_numbered_and_can_be_dropped_together(load):
    text = "v,a,v,y\n1.5,7,3,2.5\n2.5,5,8,3.5\n4.5,9,4,1.5\n"
    assert [column.name for column in load(text).schema.inputs] == ["v (1)", "a", "v (2)"]
    assert [column.name for column in load(text, drop=("v",)).schema.inputs] == ["a"]


@pytest.mark.parametrize("delimiter", ", ;\t")
def test_a_named_column_finds_the_table_below_any_amount_of_prose(delimiter, load):
    prose = "This is a line, of a long description\n" * 60
    table = load(prose + ("a,b,rain\n" + BODY * 30).replace(",", delimiter), target=("rain",))
    assert (table.x.shape, table.n_dropped) == ((90, 2), 0)


def test_a_remark_after_a_row_of_numbers_is_left_out(load):
    table = load(("a,b,c\n" + BODY * 2).replace(",", " ") + "7.5 --- 2 Provisional\n")
    assert table.y[:, 0].tolist() == [2.5, 3.5, 1.5, 2.5, 3.5, 1.5, 2]
