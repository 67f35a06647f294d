"""Every speed figure in docs/speed.md.

python tests/benchmarks/speed.py --against CHECKOUT    # the headline figures
python tests/benchmarks/speed.py PART ... [--device cuda]
"""

import tempfile
from argparse import ArgumentParser
from contextlib import chdir
from pathlib import Path

import breadth
import checkouts
import commands
import sampling
import stacks
from workloads import WORKLOADS

WITH_A_CHECKOUT = {
    "shapes": checkouts.shapes,
    "gradients": checkouts.gradients,
    "command": checkouts.whole_command,
    "default-cv": checkouts.default_cv,
    "models": checkouts.models,
    "posterior": checkouts.posterior,
}
HEADLINES = ("jax", *WITH_A_CHECKOUT, "grid-search")
PARTS = WITH_A_CHECKOUT | {
    "best-fit": breadth.best_fit,
    "jax": stacks.against_jax,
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
    parser.add_argument("--against", type=lambda path: Path(path).resolve(), metavar="CHECKOUT")
    parser.add_argument(
        "--thorough", action="store_true", help="run all of GridSearchCV's long grid"
    )
    flags = parser.parse_args()
    flags.parts = flags.parts or HEADLINES
    if not flags.against and (needing := [name for name in flags.parts if name in WITH_A_CHECKOUT]):
        parser.error(f"{', '.join(needing)} need --against, the folder of an earlier regexp")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in [PARTS[name] for name in flags.parts]:
            part(flags)


if __name__ == "__main__":
    main()
