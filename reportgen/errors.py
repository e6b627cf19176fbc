"""The exceptions that reportgen raises on purpose."""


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
