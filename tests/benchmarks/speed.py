"""Every speed figure in docs/speed.md.

python tests/benchmarks/speed.py [PART ...] [--device cuda]
"""

import tempfile
from argparse import ArgumentParser
from contextlib import chdir

import breadth
import commands
import sampling
import stacks
from workloads import WORKLOADS

PARTS = {
    "engine": stacks.against_peers,
    "noise": stacks.with_noise,
    "busy": stacks.beside_a_busy_core,
    "grid-search": commands.against_grid_search,
    "mlxtend": commands.against_mlxtend,
    "numpyro": sampling.against_numpyro,
    "multirun": commands.multirun,
    "start-up": commands.start_up,
    "breadth": breadth.features,
    "rows": breadth.many_rows,
}


def main():
    names = [work.name for work in WORKLOADS]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--workloads", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in [PARTS[name] for name in flags.parts or PARTS]:
            part(flags)


if __name__ == "__main__":
    main()
