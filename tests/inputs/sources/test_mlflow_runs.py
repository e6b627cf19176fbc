"""Against a real `mlflow server` on SQLite, and small stand-ins for servers that misbehave."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import reportgen
from reportgen import DataError, MissingDependencyError
from reportgen.cli import main

PREDICTIONS = "y_true,y_score\n0,0.1\n0,0.4\n1,0.35\n1,0.8\n"  # three of its four pairs are in order
SECRET = "s3cret-value"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def call(uri, path, body=None, method=None):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    request = urllib.request.Request(uri + path, data, {"Content-Type": "application/json"}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return response.read()


def wait_until_up(uri, process, log):
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return call(uri, "/health")
        except OSError:
            time.sleep(0.2)
    pytest.fail(f"mlflow server did not start:\n{log.read_text()}")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = os.environ.get("MLFLOW_SERVER_COMMAND") or pytest.skip("`make test` installs MLflow's server")
    folder, port = tmp_path_factory.mktemp("mlflow"), free_port()
    options = f"server --host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///runs.db"
    offline = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [command, *options.split()],
            cwd=folder,
            env=os.environ | offline,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            wait_until_up(f"http://127.0.0.1:{port}", process, folder / "log")
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def run_id(server):
    info = json.loads(call(server, "/api/2.0/mlflow/runs/create", {"experiment_id": "0"}))["run"]["info"]
    params = {"C": "0.1", "code": "007", "api_key": SECRET, "source": f"postgresql://etl:{SECRET}@db/sales"}
    history = [
        *[("loss", 2, 0.5), ("loss", 1, 0.9), ("loss", 2, 0.4), ("loss", 3, "NaN")],
        *[
            ("stepless", 0, 3),
            ("stepless", 0, 2),
            ("auc", 0, 0.75),
            ("system/cpu", 0, 1),
            ("system/cpu", 1, 2),
        ],
    ]
    batch = {
        "run_id": info["run_id"],
        "params": [{"key": key, "value": value} for key, value in params.items()],
        "metrics": [
            {"key": key, "step": step, "value": value, "timestamp": 1000 + moment}
            for moment, (key, step, value) in enumerate(history)
        ],
    }
    call(server, "/api/2.0/mlflow/runs/log-batch", batch)
    root = "/api/2.0/mlflow-artifacts/artifacts/" + info["artifact_uri"].split(":", 1)[1].lstrip("/")
    for name in ("predictions.csv", "eval/parts/part-0.csv", "eval/parts/part-1.csv"):
        call(server, f"{root}/{name}", PREDICTIONS.encode(), "PUT")
    return info["run_id"]


@pytest.fixture(autouse=True)
def _only_the_test_s_own_server(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("MLFLOW_TRACKING", "MLFLOW_HTTP"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def evaluate_tracked(run_id, **keys):
    runs = [{"name": "tracked", "mlflow": {"run_id": run_id, **keys}}]
    (run,) = reportgen.evaluate({"task": "binary", "runs": runs}).runs
    return run


@pytest.fixture
def fetch(monkeypatch, tmp_path):
    """The result of a tracked run, which must leave the environment as it was, and no download behind."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def fetch(uri, run_id, **keys):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        before = dict(os.environ)
        try:
            return evaluate_tracked(run_id, **keys)
        finally:
            assert dict(os.environ) == before
            assert not list(tmp_path.iterdir())

    return fetch


def with_password(uri):
    return uri.replace("://", f"://user:{SECRET}@")


def test_a_run_brings_its_predictions_params_and_history(fetch, server, run_id):
    run = fetch(server, run_id)
    assert (run.rows, run.metrics["roc_auc"].value) == (4, 0.75)
    assert [source.path for source in run.sources] == [f"mlflow:{run_id}/predictions.csv"]
    assert run.params == {"C": 0.1, "code": "007", "api_key": "***", "source": "postgresql://db/sales"}
    curves = {name: (line.x, line.y) for name, line in run.training_log.items()}
    assert curves == {"loss": ([1, 2], [0.9, 0.4]), "stepless": ([0, 1], [3, 2])}


def test_an_artifact_may_be_a_folder_of_parts(fetch, server, run_id):
    run = fetch(server, run_id, artifact="eval/parts/")
    assert run.rows == 8
    assert [source.path.rpartition("/")[2] for source in run.sources] == ["part-0.csv", "part-1.csv"]


def test_an_unknown_run_or_artifact_is_named(fetch, server, run_id):
    with pytest.raises(DataError, match=r"MLflow run 0a1b2c: .* has no such run"):
        fetch(server, "0a1b2c")
    with pytest.raises(DataError, match=r"no artifact 'prediction\.csv'\. Did you mean 'predictions\.csv'"):
        fetch(server, run_id, artifact="prediction.csv")


def test_a_build_holds_the_run_and_no_credential(server, run_id, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", with_password(server))
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", SECRET)
    monkeypatch.chdir(tmp_path)
    run = f"{{name: tracked, mlflow: {{run_id: {run_id}}}, params: {{C: 2}}}}"
    (tmp_path / "c.yaml").write_text(f"task: binary\nruns: [{run}]")
    assert main(["build", "c.yaml", "--out", "out", "--format", "html,json,md", "--history", "out/past"]) == 0
    (stored,) = json.loads((tmp_path / "out" / "results.json").read_text(encoding="utf-8"))["runs"]
    assert stored["metrics"]["roc_auc"]["value"] == 0.75
    assert (stored["params"]["C"], stored["params"]["code"]) == (2, "007")
    assert stored["training_log"]["loss"]["y"] == [0.9, 0.4]
    written = [file.read_text(encoding="utf-8") for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert not any(SECRET in text for text in [*written, *capfd.readouterr()])


def test_a_server_that_is_down(fetch, capfd):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # ours, but not listening
        with pytest.raises(DataError, match=r"127\.0\.0\.1.* is unreachable") as caught:
            fetch(with_password(f"http://127.0.0.1:{held.getsockname()[1]}"), "0a1b2c")
    assert SECRET not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])


def test_a_server_that_never_answers(fetch, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(DataError, match="is unreachable"):
        fetch(f"http://127.0.0.1:{silent.getsockname()[1]}", "0a1b2c")


@pytest.mark.parametrize(
    ("status", "says", "tries"),
    [(401, "refused access", 1), (403, "refused access", 1), (503, "503", 2), (200, "cannot be fetched", 1)],
)
def test_a_server_that_refuses_is_barely_retried_and_its_echo_is_not_shown(fetch, status, says, tries):
    received = []

    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers["Authorization"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(received[-1].encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Echo) as echo:
        threading.Thread(target=echo.serve_forever, args=[0.01]).start()
        try:
            with pytest.raises(DataError, match=says) as caught:
                fetch(with_password(f"http://127.0.0.1:{echo.server_port}"), "0a1b2c")
        finally:
            echo.shutdown()
    assert len(received) == tries
    assert SECRET not in str(caught.value)
    assert received[0].split()[-1] not in str(caught.value)


def test_no_server_is_named():
    with pytest.raises(DataError, match="Set MLFLOW_TRACKING_URI"):
        evaluate_tracked("0a1b2c")


def test_the_extra_is_not_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(MissingDependencyError, match="pip install mlflow-skinny"):
        evaluate_tracked("0a1b2c")
