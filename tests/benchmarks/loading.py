"""Time and peak memory of loading CSVs of standard normal draws, up to a million rows.

Set PYTHONPATH to another checkout to measure that one.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
from measuring import peak_memory

# Rows, columns and decimals; 17 decimals are full precision.
SHAPES = ((100_000, 50, 17), (1_000_000, 50, 5), (1_000_000, 50, 17), (500, 5000, 17))
LOAD = """
import sys, time
from regexp.data.source import Library
from regexp.settings import Dataset, Holdout, Split
start = time.perf_counter()
dataset = Dataset(name="file", path=sys.argv[1])
Library().source(dataset, Split(name="random"), Holdout(fraction=0.2, seed=0))
print(time.perf_counter() - start)
"""


def write(path, n_rows, n_columns, decimals):
    rng = np.random.default_rng(0)
    columns = {f"c{i}": rng.normal(size=n_rows).round(decimals) for i in range(n_columns)}
    pyarrow.csv.write_csv(pa.table(columns), path)


def measure(path):
    """Seconds to read, split and encode, and the MB of the whole process."""
    command = [sys.executable, "-c", LOAD, path.name]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, cwd=path.parent) as process,
        peak_memory(process.pid) as peak,
    ):
        seconds = float(process.communicate()[0])
    return seconds, peak[0]


def main():
    print("| Rows × columns | File | Load time | Peak memory |\n|---|---|---|---|")
    for n_rows, n_columns, decimals in SHAPES:
        with TemporaryDirectory() as folder:
            write(path := Path(folder, "table.csv"), n_rows, n_columns, decimals)
            seconds, peak = measure(path)
            size = path.stat().st_size / 1e6
        print(f"| {n_rows:,} × {n_columns:,} | {size:.0f} MB | {seconds:.1f} s | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
