"""The page as a whole."""

import base64
import re
from xml.etree import ElementTree

import experiments
import pytest
from report_reading import page_of


@pytest.mark.parametrize(
    ("experiment", "sections"),
    [
        (experiments.one_run, "summary metrics curves errors appendix"),
        (experiments.one_class, "summary metrics curves errors appendix"),
        (experiments.regression, "summary metrics curves errors appendix"),
        (experiments.mixed_scores, "summary metrics curves errors runs appendix"),
        (experiments.awkward_text, "summary metrics gates curves errors slices criteria runs appendix"),
    ],
)
def test_no_section_is_empty_and_every_link_and_figure_is_sound(experiment, sections):
    page = page_of(experiment)
    assert list(page.sections) == sections.split()
    ids = [element.get("id") for element in page.root.iter() if element.get("id")]
    assert len(ids) == len(set(ids))
    assert {link.get("href")[1:] for link in page.root.iter("a")} <= set(ids)
    for image in page.root.iter("img"):
        assert len(image.get("alt")) > 20
        ElementTree.fromstring(base64.b64decode(image.get("src").removeprefix("data:image/svg+xml;base64,")))


def test_users_text_stays_text():
    page = page_of(experiments.awkward_text)
    assert len(list(page.root.iter("script"))) == 1
    assert not re.search("[\x00-\x08\x0b-\x1f]", page.source)
    names = {row[0].removesuffix(" baseline") for row in page.rows("Main metrics")[1:]}
    assert names == {text.replace("\x07\x1b", r"\x07\x1b") for text in experiments.AWKWARD}
