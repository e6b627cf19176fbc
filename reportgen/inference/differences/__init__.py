"""The difference between two runs, with a test and an interval that always agree."""

from reportgen.inference.differences.approximate import Approximate
from reportgen.inference.differences.difference import Difference, Untested
from reportgen.inference.differences.mcnemar import McNemar
from reportgen.inference.differences.newcombe import unpaired
from reportgen.inference.differences.shared import Shared
from reportgen.inference.differences.sizes import Sizes

__all__ = ["Approximate", "Difference", "McNemar", "Shared", "Sizes", "Untested", "unpaired"]
