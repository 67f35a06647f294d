import pandas as pd
import pytest
from markdown_it import MarkdownIt

from regexp.views.formats import page_of, to_latex, to_markdown
from regexp.views.layout import WIDTH, table_lines

AWKWARD = ["$x^2$", "a|b", "<b>", "__a__", "a_b", "*a*", "~~a~~", "&amp;", "[a](b)", "`a`", "\\"]


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_reads_back_as_the_text_that_was_written(text):
    written = to_markdown(page_of(pd.DataFrame({"name": [text]})))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(written)
    _, cell = (token for token in tokens if token.type == "inline")
    assert [(part.type, part.content) for part in cell.children] == [("text", text)]
    assert "$" not in written.replace(r"\$", "")


def test_latex_spells_out_what_its_fonts_would_draw_as_something_else():
    written = to_latex(page_of(pd.DataFrame({"name": ["<a|b>", "5% of $x_1", "a--b", "[8]"]})))
    assert written.splitlines()[4:8] == [
        r"\textless{}a\textbar{}b\textgreater{} \\",
        r"5\% of \$x\_1 \\",
        r"a-{}-b \\",
        r"{[8]} \\",
    ]


def test_a_wide_table_continues_below_and_loses_nothing():
    table = pd.DataFrame({f"column_{at}": [at + 0.25, at + 0.5] for at in range(30)})
    table = table.assign(text=["語" * 120, "b"])
    lines = list(table_lines(table))
    assert max(line.cell_len for line in lines) <= WIDTH
    words = " ".join(line.plain for line in lines)
    assert words.count("語") == 120
    assert {str(cell) for cell in table.drop(columns="text").to_numpy().flat} <= set(words.split())
