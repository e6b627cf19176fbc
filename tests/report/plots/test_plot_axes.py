"""A reader who goes by an axis's ticks and label finds each point at its true value."""

import base64
import re
from xml.etree import ElementTree

import experiments
import numpy as np
import pytest
from report_reading import Page

from reportgen.results import Line, Scaling

SUFFIXES = {"": 1, "k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
NUMBER = r"-?[\d.]+(?:e-?\d+)?"


def only_plot(section, **details):
    results = experiments.one_run()
    results = results.model_copy(update={"runs": [results.runs[0].model_copy(update=details)]})
    [image] = Page(experiments.with_look(results, sections=[section])).root.iter("img")
    return ElementTree.fromstring(base64.b64decode(image.get("src").partition(",")[2]))


def read_x_axis(svg, name):
    """Each tick's position and value, and the positions of the run's points."""
    texts = [(text, text.text.replace("−", "-")) for text in svg.findall(".//{*}text")]
    [label] = [words for _, words in texts if words.startswith(name)]
    factor = re.search(rf"× ({NUMBER})", label)
    offset = re.search(rf"\((?:× (?>{NUMBER}))?([+-][\d.]+(?:e-?\d+)?)\)", label)
    ticks = {}
    centred = svg.findall(".//{*}g[@text-anchor='middle']/{*}text")
    for text, words in texts:
        if (tick := re.fullmatch(rf"({NUMBER})([kMBT]?)", words)) and text in centred:
            value = float(tick[1]) * SUFFIXES[tick[2]] * (float(factor[1]) if factor else 1)
            ticks[float(text.get("x"))] = value + (float(offset[1]) if offset else 0)
    line = svg.find(".//{*}path[@stroke='#0072b2']")
    return ticks, [float(x) for x in re.findall(r"[ML]([\d.]+)", line.get("d"))]


def value_at(position, ticks, scale=np.asarray):
    (first, *_, last), (low, *_, high) = ticks, scale(list(ticks.values()))
    return low + (position - first) * (high - low) / (last - first)


@pytest.mark.parametrize(
    "steps",
    [
        (0, 1),
        (-3, 7),
        (2e-9, 9e-9),
        (0, 4e4),
        (-2e9, 5e9),
        (1e18, 4e18),
        (1e6 + 1, 1e6 + 9),
        (-50001.5, -50001),
        (1, 1 + 4e-9),
        (-0.31, 0.09),
        (-2e-300, 0),
    ],
)
def test_a_linear_axis_of_any_size(steps):
    ticks, points = read_x_axis(only_plot("runs", training_log={"loss": Line(x=steps, y=[2, 1])}), "Step")
    assert 2 <= len(ticks) <= 7
    found = [value_at(point, ticks) - steps[0] for point in points]
    assert found == pytest.approx([0, steps[1] - steps[0]], abs=(steps[1] - steps[0]) / 500)


def test_times_that_round_alike_get_ticks_that_differ():
    curve = Scaling(measure="train_seconds", points=Line(x=[10, 1000], y=[1.001, 1.003]), exponent=None)
    svg = only_plot("criteria", scaling=[curve])
    ticks = [text.text for text in svg.findall(".//{*}g[@text-anchor='end']/{*}text")]
    assert len(set(ticks)) == len(ticks) >= 2


@pytest.mark.parametrize("rows", [(100, 150), (110, 900), (1200, 60_000), (11, 990), (101, 90_000), (1, 1e9)])
def test_a_log_axis_of_any_span(rows):
    curve = Scaling(measure="train_seconds", points=Line(x=rows, y=[1, 2]), exponent=None)
    ticks, points = read_x_axis(only_plot("criteria", scaling=[curve]), "Rows (log scale)")
    assert 2 <= len(ticks) <= 7
    assert [np.exp(value_at(point, ticks, np.log)) for point in points] == pytest.approx(rows, rel=0.01)
