"""Plain lines for the terminal, or for a CI log."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def one_line(text: str) -> str:
    """With no control character, so that a name cannot drive the terminal or a CI log."""
    return _CONTROL.sub(" ", text)


def print_stderr(message: str) -> None:
    print("\n".join(map(one_line, message.split("\n"))), file=sys.stderr)


def warn(message: str) -> None:
    print_stderr(f"warning: {message}")
