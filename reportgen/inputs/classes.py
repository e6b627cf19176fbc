"""The classes of a test set."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.inputs.spelling import label_key


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...] = ()  # in display order; a class's code is its position
    positive: int | None = None

    @cached_property
    def code_of(self) -> dict[str, int]:
        """By the key of each class's label."""
        return {label_key(name): code for code, name in enumerate(self.names)}
