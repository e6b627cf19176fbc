import os
import uuid
from pathlib import Path

import fsspec
import pytest
from loopback_stores import BUCKET, S3, s3_environment, serving

from reportgen.cli import main


@pytest.fixture(scope="session")
def s3_server():
    s3 = S3()
    with serving(s3) as address:
        yield s3, address


@pytest.fixture(autouse=True)
def point_s3_at(s3_server, tmp_path, monkeypatch):
    """Every test starts in an empty folder, with s3:// leading to the server on loopback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fsspec.config, "conf", {})
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)

    def point_at(address):
        for name, value in s3_environment(address).items():
            monkeypatch.setenv(name, value)
        fsspec.get_filesystem_class("s3").clear_instance_cache()

    point_at(s3_server[1])
    return point_at


@pytest.fixture
def s3(s3_server):
    s3, _ = s3_server
    s3.requests, s3.fault = [], None
    return s3


@pytest.fixture
def upload(s3):
    """Copies the working folder to a place of this test's own, and gives its URL."""
    prefix = uuid.uuid4().hex

    def upload_all():
        s3.put_folder(Path(), prefix)
        return f"s3://{BUCKET}/{prefix}"

    return upload_all


@pytest.fixture
def run(capfd):
    """A command's exit status, and all that it printed, on one line."""

    def run_command(*words):
        status = main(list(words))
        return status, " ".join("".join(capfd.readouterr()).split())

    return run_command
