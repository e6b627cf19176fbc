import os

import pytest
from browsers import MissingProgramError, start_chromium, start_firefox
from report_reading import page_of


@pytest.fixture(scope="session", params=[start_chromium, start_firefox], ids=["chromium", "firefox"])
def browser(request):
    try:
        running = request.param()
    except MissingProgramError as error:
        # `make test-browser` has installed the programs, so there a missing one is a fault.
        (pytest.fail if "BROWSER_TOOLS" in os.environ else pytest.skip)(str(error))
    yield running
    running.driver.quit()


@pytest.fixture
def saved(tmp_path):
    """Saves the report of an experiment, which is a function that returns results, and gives its path."""

    def save(experiment):
        path = tmp_path / "report.html"
        path.write_text(page_of(experiment).source, encoding="utf-8")
        return path

    return save
