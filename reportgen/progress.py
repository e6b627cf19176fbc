"""How long work reports its advance."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # the stage, the steps done, the steps in all


def silent(stage: str, done: int, total: int) -> None:
    """Shows nothing."""
