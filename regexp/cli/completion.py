"""Tab completion: the subcommand is ours to complete, and the rest of the line is Hydra's."""

import os
from collections.abc import Sequence

from regexp.cli.main import COMMANDS
from regexp.studies import STUDIES


def complete(arguments: Sequence[str]) -> None:
    command = STUDIES[0]
    if any(argument.startswith("query=") for argument in arguments):
        program, _, line = os.environ.get("COMP_LINE", "").partition(" ")
        command, space, rest = line.lstrip().partition(" ")
        if not space:
            print(
                *(name for name in COMMANDS if name.startswith(command)),
                sep="\n" if "query=fish" in arguments else " ",
            )
        if not space or command not in STUDIES:
            return
        os.environ["COMP_LINE"] = f"{program} {rest}"
    from regexp.cli.study import main

    main(command, ["-sc", *arguments])
