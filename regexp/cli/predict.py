"""`regexp predict`: a run's model on new rows."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from regexp.cli.parsing import Parser
from regexp.cli.streams import write_data
from regexp.errors import UserError


def _parse(arguments: Sequence[str]) -> Namespace:
    parser = Parser(
        prog="regexp predict", description="Predict each row of a file with a run's chosen model."
    )
    add = parser.add_argument
    add("run", metavar="RUN", help="a run's folder, or latest")
    add("file", metavar="FILE", type=Path, help="a table with the inputs' columns, or an .npz")
    add("-o", "--output", type=Path, metavar="OUT.csv", help="by default, standard output")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="carry a column along; may be repeated",
    )
    add(
        "--threshold",
        type=float,
        metavar="P",
        help="of two classes, predict the second where its probability is P or more",
    )
    add("--model", metavar="ID", help="another row of results.csv")
    add(
        "--trust-code", action="store_true", help="import the module of your own that the run names"
    )
    return parser.parse_args(list(arguments))


def main(arguments: Sequence[str]) -> int:
    flags = _parse(arguments)
    import pandas as pd

    from regexp.api import Run
    from regexp.data.tables import find_column
    from regexp.results import atomic
    from regexp.results.tables import to_csv
    from regexp.wording import plain

    run = Run(flags.run, flags.trust_code)
    if flags.output:
        _require_harmless(flags.output, [flags.file, *run.files])
    cells = run.read(flags.file, flags.model)
    kept = cells[[find_column(name, cells.columns, "--keep") for name in flags.keep]]
    predicted = run.predict(cells, flags.model, flags.threshold)
    kept = kept.rename(columns={name: f"{name}_input" for name in predicted})
    for note in run.notes(cells, flags.model):
        print(plain(note), file=sys.stderr)
    if flags.threshold is not None:
        _, second = (name for name in predicted.columns if name.startswith("p_"))
        label = second.removeprefix("p_")
        print(
            plain(f'Predicting "{label}" where {second} >= {flags.threshold:g}.'), file=sys.stderr
        )
    text = to_csv(pd.concat([kept, predicted], axis=1))
    if not flags.output:
        write_data(text)
    elif flags.output.exists() and not flags.output.is_file():  # A pipe or a device.
        flags.output.write_text(text, "utf-8")
    else:
        atomic.write(flags.output.resolve(), text)
    return 0


def _require_harmless(output: Path, precious: Sequence[Path]) -> None:
    if output.is_dir():
        raise UserError(f"-o {output} is a folder. Name a file.")
    if output.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz"):
        raise UserError(f"-o {output} would hold CSV under another format's name. End it in .csv.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in precious):
        raise UserError(
            f"-o {output} would overwrite the input or a file of the run. Name another."
        )
