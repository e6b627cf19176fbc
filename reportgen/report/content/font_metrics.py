"""How much room text takes, by the advance widths in the report's own fonts. Widths are in ems."""

import json
import re
from functools import cache, lru_cache
from typing import Literal

from reportgen.report.assets import TEMPLATES
from reportgen.report.content.text import is_wide, printable

# For characters that some font of the system will draw.
_WIDE_CHARACTER = 1.05
_OTHER_CHARACTER = 0.72
_WORDS = re.compile(r"[^\s\u2e80-\ud7ff]+ ?|.")  # a line may break after any CJK character


# Of the sans it measures the bold, which is the wider, so that text fits in either weight.
Font = Literal["sans-bold", "serif"]


@cache
def _advance_widths(name: Font) -> dict[str, float]:
    widths: dict[str, float] = json.loads((TEMPLATES / "fonts/widths.json").read_bytes())[name]
    return widths


def _character_width(character: str, font: Font) -> float:
    widths = _advance_widths(font)
    if character in widths:
        return widths[character]
    return _WIDE_CHARACTER if is_wide(character) else _OTHER_CHARACTER


@lru_cache(maxsize=4096)
def text_width(text: str, font: Font = "sans-bold") -> float:
    return sum(_character_width(character, font) for character in printable(text))


def line_count(text: str, width: float, font: Font = "sans-bold") -> int:
    """How many lines of that width the text takes."""
    if not text:
        return 0
    lines, used = 1, 0.0
    for word in _WORDS.findall(" ".join(text.split())):
        word_width = text_width(word, font)
        if used and used + word_width > width:
            lines, used = lines + 1, 0.0
        filled_lines, used = divmod(used + word_width, width)  # a word may be longer than a line
        lines += int(filled_lines)
    return lines
