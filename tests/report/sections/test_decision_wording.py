"""What tables and sentences say of values that a decision rests on."""

import pandas as pd
import pytest
from report_reading import Page, words

import reportgen
from reportgen.formatting import with_interval


@pytest.mark.parametrize(
    ("limits", "reads"),
    [
        ((0.0003, 0.028), "0.014 (0.0003 to 0.028)"),
        ((-0.0003, 0.028), "0.014 (0.000 to 0.028)"),
        ((1e-17, 0.028), "0.014 (0.000 to 0.028)"),
    ],
)
def test_an_interval_that_excludes_zero_does_not_seem_to_touch_it(limits, reads):
    assert with_interval(0.014, *limits) == reads


def test_flagging_more_rows_is_not_marked_as_better():
    few = pd.DataFrame({"y_true": [0, 1] * 100, "y_pred": [0, 1, 0, 0] * 50})
    results = reportgen.compare(
        {"few": few, "all": few.assign(y_pred=1)}, task="binary", metrics=["recall", "selection_rate"]
    )
    rows = Page(results).figure("Main metrics").iter("tr")
    marked = [words(row[0]) for row in rows if any("better" in part.get("class", "") for part in row.iter())]
    assert [name.split()[0] for name in marked] == ["Recall"]
