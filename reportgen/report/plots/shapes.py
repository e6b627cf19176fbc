"""The outline of each marker, as an SVG path that starts from the marker's centre."""

from functools import cache
from itertools import pairwise

_ARM = 1 / 3
# Corners, in radii, with y pointing down.
_CORNERS: dict[str, list[tuple[float, float]]] = {
    "s": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "^": [(0, -1.15), (1.1, 0.85), (-1.1, 0.85)],
    "v": [(0, 1.15), (-1.1, -0.85), (1.1, -0.85)],
    "D": [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
    "P": [
        *[(-_ARM, -1.1), (_ARM, -1.1), (_ARM, -_ARM)],
        *[(1.1, -_ARM), (1.1, _ARM), (_ARM, _ARM)],
        *[(_ARM, 1.1), (-_ARM, 1.1), (-_ARM, _ARM)],
        *[(-1.1, _ARM), (-1.1, -_ARM), (-_ARM, -_ARM)],
    ],
}
DOT = "h.1"  # with round ends, as wide as its stroke


@cache
def marker_outline(marker: str, diameter: float) -> str:
    radius = diameter / 2
    if marker == "o":
        half_circle = f"a{radius:g} {radius:g} 0 1 1"
        return f"m{-radius:g} 0{half_circle} {diameter:g} 0{half_circle} {-diameter:g} 0z"
    if marker == "x":
        return (
            f"m{-radius:g} {-radius:g}l{diameter:g} {diameter:g}m0 {-diameter:g}l{-diameter:g} {diameter:g}"
        )
    corners = [(0.0, 0.0), *((x * radius, y * radius) for x, y in _CORNERS[marker])]
    steps = [f"{x - last_x:.3g} {y - last_y:.3g}" for (last_x, last_y), (x, y) in pairwise(corners)]
    return f"m{'l'.join(steps)}z"
