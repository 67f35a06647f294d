"""The `regexp` command. It imports only what the subcommand needs, so that help is instant."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from regexp.cli import streams
from regexp.errors import UserError, suggestion
from regexp.studies import STUDIES

COMMANDS = (*STUDIES, "show", "list", "predict")
USAGE = """\
regexp: which regularizer, how much of it, and what it did to bias and variance.

Usage: regexp COMMAND [-m] [key=value ...]

  train      fit at the given strengths       regexp train penalty=l2 alpha=1e-3
  cv         choose a strength on k folds     regexp cv dataset=houses.csv dataset.target=price
  compare    tune and rank every regularizer  regexp compare dataset=concrete
  bayes      sample the posterior             regexp bayes prior.groups=input
  spectrum   curvature and shrinkage          regexp spectrum alpha=1e-2
  show       print stored results             regexp show --by penalty
  list       find stored runs                 regexp list
  predict    predict with a run's model       regexp predict latest new.csv -o predictions.csv

-m runs every combination of comma-separated values. regexp COMMAND --help explains the keys.
"""


def dispatch(arguments: Sequence[str]) -> int:
    command, *rest = arguments or ["--help"]
    if command in ("-h", "--help", "help"):
        print(USAGE, end="")
    elif command == "--version":
        from importlib.metadata import version

        print("regexp", version("regexp-nn"))
    elif command in ("-sc", "--shell-completion"):
        import_module("regexp.cli.completion").complete(rest)
    elif command in STUDIES:
        return import_module("regexp.cli.study").main(command, rest)
    elif command in COMMANDS:
        return import_module(f"regexp.cli.{command}").main(rest)
    else:
        hint = suggestion(command, COMMANDS) or f" The commands are {', '.join(COMMANDS)}."
        raise UserError(f"{command} is not a command.{hint}")
    return 0


def status_of(arguments: Sequence[str]) -> int:
    """0: done. 1: some job has no result. 2: the user's mistake. 130: interrupted."""
    try:
        status = dispatch(arguments)
        sys.stdout.flush()
    except UserError as error:
        return _complain(error, str(error), 2)
    except KeyboardInterrupt as error:
        return _complain(error, "Interrupted.", 130)
    except OSError as error:
        return _complain(
            error, f"{error.strerror or error}: {error.filename or 'while writing'}.", 1
        )
    return status


def _complain(error: BaseException, message: str, status: int) -> int:
    text = " ".join([message, *getattr(error, "__notes__", ())])
    print("".join(c if c.isprintable() else " " for c in text), file=sys.stderr)
    return status


def main() -> None:
    streams.prepare()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing torch makes a million objects that live to the end. Tracing them is wasted time.
    gc.set_threshold(200_000, 20, 100)
    status = status_of(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
