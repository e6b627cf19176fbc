"""A screen has no pages, so nothing is cut or continued."""

import experiments
from report_reading import Page, page_of, words


def test_the_summary_ranks_every_run_and_gives_every_finding_in_one_place():
    results, page = experiments.twenty_runs(), page_of(experiments.twenty_runs)
    ranking = page.root.find(".//section[@id='summary']//tbody")
    assert len(ranking) == 20
    for text in [*(run.name for run in results.runs), *(finding.message for finding in results.findings)]:
        assert text in page.first_page
    assert "continued" not in page.text


def test_a_long_title_and_description_are_whole():
    long_texts = {"title": "A long title. " * 20 + "Its end", "description": "Words. " * 400 + "Their end"}
    results = experiments.with_look(experiments.plain(), sections=["summary"])
    page = Page(results.model_copy(update=long_texts))
    assert words(page.root.find(".//h1")) == long_texts["title"]
    assert long_texts["description"] in page.first_page


def test_a_table_that_is_wider_than_a_page_is_one_table():
    heads, *rows = page_of(experiments.twenty_runs).rows("All other metrics")
    assert len(heads) > 20
    assert len(rows) == 20
