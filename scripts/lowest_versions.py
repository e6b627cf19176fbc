"""Prints each dependency that users install, pinned to its lower bound in pyproject.toml."""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"


def users_requirements() -> list[Requirement]:
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    lines = list(project["dependencies"])
    for extra, dependencies in project["optional-dependencies"].items():
        if extra != "dev":
            lines += dependencies
    return [Requirement(line) for line in lines]


def lowest_pin(requirement: Requirement) -> str:
    bounds = [clause.version for clause in requirement.specifier if clause.operator in (">=", "~=", "==")]
    if len(bounds) != 1:
        sys.exit(f"pyproject.toml: give {requirement.name} one lower bound, as in {requirement.name}>=1.2.")
    pin = f"{requirement.name}=={bounds[0]}"
    return f"{pin}; {requirement.marker}" if requirement.marker else pin


if __name__ == "__main__":
    for requirement in users_requirements():
        print(lowest_pin(requirement))
