"""The reference data, in the folder that REGEXP_DATA names, and running regexp on it."""

import json
import os
import sys
from pathlib import Path

import pandas as pd

UCI = ("concrete", "energy", "yacht", "wine-quality-red", "power-plant")


def data_folder():
    if "REGEXP_DATA" not in os.environ:
        sys.exit("Set REGEXP_DATA to the folder of reference data: see docs/accuracy.md.")
    return Path(os.environ["REGEXP_DATA"]).absolute()


def uci_split(name, split, folder):
    """Write one standard split's two files into `folder`, and return their paths."""
    table = pd.read_csv(data_folder() / "uci" / f"{name}.csv")
    splits = pd.read_csv(data_folder() / "uci" / f"{name}.splits.csv")
    test = splits.loc[splits["split"] == split, "row"]
    paths = [Path(folder) / f"{name}-{split}-{part}.csv" for part in ("train", "test")]
    table.drop(index=test).to_csv(paths[0], index=False)
    table.loc[test].to_csv(paths[1], index=False)
    return paths


def wild(name):
    """The overrides that read one of the wild tables."""
    expected = json.loads((data_folder() / "wild" / "expected.json").read_text())[name]
    target = expected["target"] if expected["header"] else expected["target_index"]
    return [f"dataset={data_folder() / 'wild' / name}", f"dataset.target={target}"]
