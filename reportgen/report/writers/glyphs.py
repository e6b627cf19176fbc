"""Finds the characters that no installed font can draw, and says what to install."""

import re
import shutil
import subprocess
import unicodedata
from collections.abc import Collection

_BEYOND_LATIN = re.compile("[\u0370-\u1fff\u2600-\U0010ffff]")
_IN_OUR_FONTS = set("ΔΣαβκμρσχ✓")
_CJK_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH", "BOPOMOFO")


def uncovered_characters(text: str) -> set[str]:
    """Asks Fontconfig. Systems without it (macOS, Windows) come with fonts for the common scripts."""
    wanted = {
        character
        for character in set(_BEYOND_LATIN.findall(text)) - _IN_OUR_FONTS
        if unicodedata.category(character)[0] in "LNPS"
    }
    program = shutil.which("fc-list") if wanted else None
    if program is None:
        return set()
    listing = subprocess.run([program, "--format", "%{charset} "], capture_output=True, check=False)
    # Each font's characters, as hexadecimal spans and single codes: 20-7e a0.
    spans = [span.split(b"-") for span in set(listing.stdout.split())]
    covered = [range(int(span[0], 16), int(span[-1], 16) + 1) for span in spans]
    return {character for character in wanted if not any(ord(character) in span for span in covered)}


def _package(character: str) -> str:
    if unicodedata.name(character, "").startswith(_CJK_SCRIPTS):
        return "fonts-noto-cjk"
    return "fonts-noto-color-emoji" if 0x1F000 <= ord(character) <= 0x1FAFF else "fonts-noto-core"


def missing_glyph_warning(characters: Collection[str]) -> str:
    examples = ", ".join(f"{character} (U+{ord(character):04X})" for character in sorted(characters)[:3])
    packages = " ".join(sorted({_package(character) for character in characters}))
    if len(characters) > 3:
        examples += " and others"
    return (
        f"no installed font has {examples}, so on this machine "
        f"the report shows boxes in their place. On Debian or Ubuntu: sudo apt-get install {packages}; "
        "elsewhere install the Noto font for that script."
    )
