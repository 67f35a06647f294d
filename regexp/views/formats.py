"""A table as CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable

import pandas as pd

from regexp.results.tables import to_csv
from regexp.wording import number

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def _cells(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [tuple(table.columns), *table.itertuples(index=False, name=None)]
    return [[escape(number(cell)) for cell in row] for row in rows]


def _is_numeric(table: pd.DataFrame) -> list[bool]:
    return [kind.kind in "fiu" for kind in table.dtypes]


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = _cells(table, lambda text: re.sub(r"([\\|`*<>\[\]]|\b_|_\b)", r"\\\1", text))
    rule = ["---:" if numeric else "---" for numeric in _is_numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(table: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package."""

    def escape(text: str) -> str:
        text = re.sub(r"[\\~^&%$#_{}]", lambda found: LATEX.get(found[0], "\\" + found[0]), text)
        return f"{{{text}}}" if text.startswith(("[", "*")) else text

    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, escape))
    alignment = "".join("r" if numeric else "l" for numeric in _is_numeric(table))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


FORMATS = {"csv": to_csv, "markdown": to_markdown, "latex": to_latex}
