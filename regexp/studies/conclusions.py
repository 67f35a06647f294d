"""Each command's conclusions, for the views to look up."""

import pandas as pd

from regexp.studies.bayes import conclusions as bayes
from regexp.studies.compare import conclusions as compare
from regexp.studies.cv import conclusions as cv
from regexp.studies.spectrum import conclusions as spectrum
from regexp.studies.train import conclusions as train

CONCLUSIONS = {
    "train": train.CONCLUSIONS,
    "cv": cv.CONCLUSIONS,
    "compare": compare.CONCLUSIONS,
    "bayes": bayes.CONCLUSIONS,
    "spectrum": spectrum.CONCLUSIONS,
}


def suited_to(figure: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of results whose command asks for this kind of figure."""
    commands = [command for command, own in CONCLUSIONS.items() if figure in own.figures]
    return rows[rows["command"].isin(commands)]
