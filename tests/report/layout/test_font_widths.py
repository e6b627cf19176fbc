import runpy
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_the_stored_widths_are_those_of_the_fonts():
    of_fonts = runpy.run_path(str(ROOT / "scripts/font_widths.py"))["stored_widths"]()
    assert (ROOT / "templates/fonts/widths.json").read_text() == of_fonts, "run scripts/font_widths.py"
