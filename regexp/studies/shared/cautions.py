"""What a reader must know about the targets before believing a score."""

from collections.abc import Iterator

import numpy as np

from regexp.data.rows import Rows
from regexp.studies.shared.problem import Problem
from regexp.wording import number

# So few rows, among so many, with so much of the variance, decide every squared error.
FEW_ROWS, MANY_ROWS, NEARLY_ALL = 3, 30, 0.8
NAMED_CLASSES = 5


def cautions(problem: Problem) -> list[str]:
    if problem.task == "regression":
        return list(_dominant_targets(problem))
    return list(_absent_classes(problem))


def _absent_classes(problem: Problem) -> Iterator[str]:
    classes = problem.source.table.schema.classes
    for rows, consequence in (
        (problem.holdout, "The holdout has no row of {}, so it cannot score {}."),
        (problem.train, "The training rows have none of {}, so the model cannot learn {}."),
    ):
        absent = [f'"{classes[at]}"' for at in np.setdiff1d(range(len(classes)), rows.y)]
        if rows and len(absent) == 1:
            yield consequence.format(f"the class {absent[0]}", "this class")
        elif rows and absent:
            more = len(absent) - NAMED_CLASSES
            named = ", ".join(absent[:NAMED_CLASSES]) + (f" and {more} more" if more > 0 else "")
            yield consequence.format(f"the classes {named}", "these classes")


def _dominant_targets(problem: Problem) -> Iterator[str]:
    rows = Rows(problem.train.data, np.concatenate([problem.train.index, problem.holdout.index]))
    if len(rows) < MANY_ROWS:
        return
    for name, y in zip(problem.source.table.schema.targets, rows.y.T, strict=True):
        squares = rows.weights * np.square(y - np.average(y, weights=rows.weights))
        largest = np.argsort(-squares)[:FEW_ROWS]
        shares = squares[largest].cumsum() / max(squares.sum(), np.finfo(float).tiny)
        if shares.max() < NEARLY_ALL:
            continue
        last = int(np.argmax(shares >= NEARLY_ALL))
        places = " and ".join(
            f"{number(y[at])} in row {problem.source.row_numbers[rows.index[at]] + 1:,}"
            for at in largest[: last + 1]
        )
        otherwise = ", or try dataset.target_transform=log" if y.min() > 0 else ""
        yield (
            f'In "{name}", {shares[last]:.1%} of the variance comes from {places} (counting data '
            f"rows from 1), where the median is {number(np.median(y))}. That decides the fit and "
            f"every score: correct or remove it{otherwise}."
        )
