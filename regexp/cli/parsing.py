"""An argument parser whose complaints are one line, like every other."""

from argparse import ArgumentParser
from typing import NoReturn

from regexp.errors import UserError


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{self.prog}: {message}. See {self.prog} --help.")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.strip("[]").split(",")]
