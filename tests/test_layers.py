"""Imports follow docs/architecture.md: they point one way, and never in a circle."""

import ast
from graphlib import TopologicalSorter

import pytest
from support import ROOT

# Each part of the package may import only those before it.
ORDER = (
    *(
        "errors",
        "shell",
        "cells",
        "wording",
        "settings",
        "statistics",
        "data",
        "networks",
        "training",
    ),
    *("runtime", "posterior", "results", "studies", "views", "config"),
)
HYDRA = {"hydra", "omegaconf"}
NEVER = {
    "cli": {"torch"},
    "config": {"torch", "regexp.data"},
    "views": {"torch", "regexp.training", "regexp.runtime", *HYDRA},
    "studies": {"regexp.results.folder", "regexp.results.atomic", *HYDRA},
    "results": {"torch", "regexp.networks", "regexp.training", "regexp.runtime", *HYDRA},
    "posterior": {"pandas", *HYDRA},
    "runtime": {"pandas", "regexp.data.splits", *HYDRA},
    "training": {"pandas", "regexp.data.splits", *HYDRA},
    "networks": {"pandas", "regexp.data.splits", *HYDRA},
    "data": {"torch", *HYDRA},
    "statistics": {"torch", "pandas", *HYDRA},
}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "regexp").rglob("*.py")
}


def imported(code):
    """The modules that some code imports, wherever in it the import stands."""
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else node.module for name in members}
    return names


IMPORTS = {name: imported(path.read_text("utf-8")) for name, path in MODULES.items()}


def within(name, package):
    return name == package or name.startswith(f"{package}.")


def imports_of(part):
    found = [names for module, names in IMPORTS.items() if within(module, f"regexp.{part}")]
    assert found
    return set().union(*found)


def test_both_forms_of_import_are_seen():
    code = "from regexp import errors\ndef f():\n    from regexp.data.rows import Rows"
    assert imported(code) == {"regexp.errors", "regexp.data.rows"}


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_the_parts_beneath_it(part):
    own = {name.split(".")[1] for name in imports_of(part) if name.startswith("regexp.")}
    assert own <= set(ORDER[: ORDER.index(part) + 1])


@pytest.mark.parametrize("part", NEVER)
def test_a_part_imports_nothing_that_it_should_not_know(part):
    assert [name for name in imports_of(part) for no in NEVER[part] if within(name, no)] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: names & MODULES.keys() for module, names in IMPORTS.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


def test_the_library_needs_no_command_line_and_one_file_knows_hydras_internals():
    def importers(package):
        return {
            module for module, names in IMPORTS.items() if any(within(n, package) for n in names)
        }

    outside = {module for module in importers("regexp.cli") if not within(module, "regexp.cli")}
    assert outside == {"regexp.__main__"}
    assert importers("hydra._internal") == {"regexp.config.hydra_internals"}
    assert importers("unittest") == set()
