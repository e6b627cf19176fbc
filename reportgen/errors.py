"""The exceptions that reportgen raises on purpose."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self


class Remedy(NamedTuple):
    """A setting that may mend an error. `compare` and `init` try it before they suggest it."""

    key: str  # such as "score_kind" or "columns.y_true"
    value: Any = None  # None leaves a column to be chosen by what it holds
    condition: str = ""  # what must be true for it to be right, to follow "if"
    path: str | None = None  # of the file whose header is at fault


class ReportgenError(Exception):
    """A failure whose message is meant for the user."""


class InputError(ReportgenError, ValueError):
    """Bad input or usage. Each of `problems` says where the fault is and how to fix it.

    `needs_config` says that a fix names a config key for which `compare` and `init` have no flag.
    """

    def __init__(self, *problems: str, needs_config: bool = False) -> None:
        super().__init__(*problems)
        self.problems = problems
        self.needs_config = needs_config
        self.remedies: tuple[Remedy, ...] = ()

    def mended_by(self, *remedies: Remedy) -> Self:
        """Any one of them may do, and the likeliest comes first."""
        self.remedies = remedies
        return self

    @classmethod
    def of_all(cls, errors: Sequence["InputError"]) -> Self:
        """One error with all their problems, and the remedies for the first that has any."""
        problems = dict.fromkeys(problem for error in errors for problem in error.problems)
        joined = cls(*problems, needs_config=any(error.needs_config for error in errors))
        return joined.mended_by(*next((error.remedies for error in errors if error.remedies), ()))

    def __str__(self) -> str:
        return "\n".join(self.problems)


class ConfigError(InputError):
    """The settings are wrong, or do not fit the data."""


class DataError(InputError):
    """A file or table cannot be read, or cannot be trusted."""


class OutputError(ReportgenError):
    """A report or a history record could not be written."""


class MissingDependencyError(ReportgenError):
    """A system library or an optional extra is not installed."""


class ReportgenWarning(UserWarning):
    """Something that did not stop the work, such as a missing font or a damaged history record."""
