"""A table as Markdown or LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from regexp.wording import number, plain

# An underscore between two letters or digits starts no emphasis.
MARKDOWN_SPECIAL = re.compile(r"[\\|`*<>\[\]$~&]|(?<![^\W_])_|_(?![^\W_])")
LATEX_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
)


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error, which may be empty, as they are to be printed."""

    mean: str
    se: str
    bold: bool


@dataclass(frozen=True)
class Page:
    """A table to print. The `footer` sums up the `body`, and the `note` says how to read both."""

    headings: Sequence[str]
    body: Sequence[Sequence[str | Estimate]]
    right_aligned: Sequence[bool]
    footer: Sequence[Sequence[str]] = ()
    note: str = ""


def page_of(table: pd.DataFrame) -> Page:
    rows = [[number(cell) for cell in row] for row in table.itertuples(index=False, name=None)]
    return Page(list(map(str, table)), rows, [kind.kind in "fiu" for kind in table.dtypes])


def _markdown(cell: str | Estimate) -> str:
    if isinstance(cell, str):
        return MARKDOWN_SPECIAL.sub(r"\\\g<0>", plain(cell))
    text = f"{cell.mean} ± {cell.se}" if cell.se else cell.mean
    return f"**{text}**" if cell.bold else text


def to_markdown(page: Page) -> str:
    rule = ["---:" if right else "---" for right in page.right_aligned]
    rows = (page.headings, rule, *page.body, *page.footer)
    table = "".join(f"| {' | '.join(map(_markdown, row))} |\n" for row in rows)
    return f"{table}\n{_markdown(page.note)}\n" if page.note else table


def _latex(cell: str | Estimate) -> str:
    if isinstance(cell, Estimate):
        text = rf"{cell.mean} $\pm$ {cell.se}" if cell.se else cell.mean
        return rf"\textbf{{{text}}}" if cell.bold else text
    text = re.sub("-(?=-)", "-{}", plain(cell).translate(LATEX_SPECIAL))
    # These would be taken for an argument of the line break or the rule before them.
    return f"{{{text}}}" if text.lstrip().startswith(("[", "*")) else text


def to_latex(page: Page) -> str:
    """A `tabular` for the booktabs package."""

    def lines(rule: str, rows: Sequence[Sequence[str | Estimate]]) -> list[str]:
        return [rule, *(" & ".join(map(_latex, row)) + r" \\" for row in rows)]

    alignment = "".join("r" if right else "l" for right in page.right_aligned)
    parts = [rf"\begin{{tabular}}{{{alignment}}}"]
    parts += lines(r"\toprule", [page.headings]) + lines(r"\midrule", page.body)
    if page.footer:
        parts += lines(r"\midrule", page.footer)
    parts += [r"\bottomrule", r"\end{tabular}"]
    if page.note:
        parts.append(f"% {_latex(page.note)}")
    return "\n".join([*parts, ""])


FORMATS = {"markdown": to_markdown, "latex": to_latex}
