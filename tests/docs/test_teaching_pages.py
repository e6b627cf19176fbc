import pytest
from doc_pages import blocks_of, follow
from scipy.stats import binomtest

import reportgen


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_tutorial():
    follow(blocks_of("docs/tutorial.md"))
    assert reportgen.load("reports/comparison/results.json").headline.ranking == ["forest", "logistic"]
    assert reportgen.load("reports/churn/results.json").outcome == "failed"
    assert reportgen.load_history("history")["gates"].tolist() == ["unchecked", "passed"]


def test_the_worked_example_of_a_verdict():
    follow(blocks_of("docs/statistics.md")[:2])
    assert round(binomtest(25, 40).pvalue, 2) == 0.15
