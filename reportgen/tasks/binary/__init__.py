"""The binary task."""

from reportgen.tasks.binary.guessing import GUESSING
from reportgen.tasks.binary.reading import BinaryReading
from reportgen.tasks.task import Task

TASK = Task(
    name="binary",
    reading=BinaryReading(),
    guessing=GUESSING,
)
