import sys

import pytest

from reportgen.own_metrics.declaring import REGISTRY


@pytest.fixture(autouse=True)
def _declarations_end_with_the_test(monkeypatch):
    monkeypatch.setattr(REGISTRY, "declarations", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
