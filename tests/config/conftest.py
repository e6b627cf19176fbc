import pytest

from reportgen.config import load_config
from reportgen.errors import ConfigError
from reportgen.tasks import reading_of


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads YAML, given as text or bytes, from churn.yaml in the working folder."""
    monkeypatch.chdir(tmp_path)

    def load(content, **options):
        (tmp_path / "churn.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config("churn.yaml", reading_of, **options)

    return load


@pytest.fixture
def refusal(load):
    """The problems that a config is refused with."""

    def refusal(content, **options):
        with pytest.raises(ConfigError) as caught:
            load(content, **options)
        return caught.value.problems

    return refusal
