"""Failures to messages and exit statuses."""

import traceback
from typing import NamedTuple

from reportgen.cli.messages import print_stderr
from reportgen.errors import InputError, ReportgenError

DONE = 0
GATE_FAILED = 1
BAD_INPUT = 2
OTHER_FAILURE = 3


class Failure(NamedTuple):
    status: int
    message: str


def show_failure(error: Exception) -> Failure:
    if isinstance(error, InputError):
        for problem in error.problems:
            print_stderr(f"error: {problem}")
        return Failure(BAD_INPUT, str(error))
    if isinstance(error, MemoryError):
        message = "There is not enough memory for these files."
    elif isinstance(error, ReportgenError | OSError):
        message = str(error)
    else:
        traceback.print_exception(error)
        message = f"This is a bug in reportgen ({type(error).__name__}). Please report it with the traceback."
    print_stderr(f"error: {message}")
    return Failure(OTHER_FAILURE, message)
