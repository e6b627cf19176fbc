"""Times, sizes and thresholds as a reader would write them."""

from collections.abc import Sequence

from reportgen.formatting import MINUS, number


def _in_units(amount: float, units: Sequence[tuple[float, str]]) -> str:
    if not amount:
        return "0"
    rounded = float(f"{amount:.3g}")
    factor, unit = next((pair for pair in units if rounded >= pair[0]), units[-1])
    scaled = amount / factor
    digits = f"{scaled:.3g}" if 0.001 <= scaled < 999 else number(scaled)
    return f"{digits}\u00a0{unit}"


def duration(seconds: float) -> str:
    return _in_units(seconds, [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")])


def size(count: float) -> str:
    return _in_units(count, [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")])


def every_digit(value: float) -> str:
    """For a threshold, where 0.9999999 must not read as 1."""
    return repr(value).removesuffix(".0").replace("-", MINUS)
