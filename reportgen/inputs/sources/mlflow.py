"""A run's predictions, parameters and metric history, fetched through MLflow's own client."""

import logging
import os
import posixpath
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from reportgen.config import Mlflow, suggestion
from reportgen.config.document import Unquoted
from reportgen.config.values import as_parameter
from reportgen.errors import DataError, MissingDependencyError, ReportgenError
from reportgen.inputs.sources.training_curves import training_curve
from reportgen.results import Line, RunDetails

# The client takes these from the environment alone. What the user has set there wins.
_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_RESPECT_RETRY_AFTER_HEADER": "false",
}
_FIRST_CONTACT = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "4"}
_TRANSFER = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_ENVIRONMENT_LOCK = threading.RLock()

_HIDDEN = "***"
_USER_IN_URL = re.compile(r"(?<=://)\S*@")
_QUERY_IN_URL = re.compile(r"(?<=[?&])([\w.-]+=)[^&\s'\"]+")
_SECRET_NAME = re.compile(
    r"(password|passwd|secret|(api|access|secret)[_.-]?key|(access|auth|api|hf|hub|tracking|session|databricks)"
    r"[_.-]?token|^token)$",
    re.IGNORECASE,
)


def fetch_run(entry: Mlflow, folder: Path) -> tuple[Path, RunDetails]:
    """Downloads the run's artifact, a file or a folder of parts, to a new place beneath `folder`."""
    with _environment(_QUIET):
        mlflow = _import_client()
        if not mlflow.is_tracking_uri_set():
            raise DataError(
                f"MLflow run {entry.run_id}: no server is named. Set MLFLOW_TRACKING_URI to its address."
            )
        uri = mlflow.get_tracking_uri()
        try:
            with _silenced("mlflow"), _silenced("urllib3"):
                return _fetch(mlflow.MlflowClient(uri), entry, folder, uri)
        except ReportgenError:
            raise
        except Exception as error:  # the client lets through those of requests, SQLAlchemy, boto3 and more
            failure = _explained(error, entry, uri)
    raise failure  # outside the handler, so that it holds no trace of an error that may quote a credential


def _import_client() -> Any:
    try:
        import mlflow
    except ImportError:
        raise MissingDependencyError(
            "A run's `mlflow` key needs MLflow's client. Install it with `pip install mlflow-skinny`."
        ) from None
    return mlflow


def _fetch(client: Any, entry: Mlflow, folder: Path, uri: str) -> tuple[Path, RunDetails]:
    with _environment(_FIRST_CONTACT):
        logged = client.get_run(entry.run_id).data
    with _environment(_TRANSFER):
        artifact = posixpath.normpath(entry.artifact).strip("/")
        _check_artifact_exists(client, entry, artifact)
        path = client.download_artifacts(entry.run_id, artifact, tempfile.mkdtemp(dir=folder))
        names = sorted(name for name in logged.metrics if not name.startswith("system/"))
        curves = {name: _curve(client.get_metric_history(entry.run_id, name)) for name in names}
    params = {
        name: _HIDDEN if _SECRET_NAME.search(name) else as_parameter(Unquoted(_without_secrets(text, uri)))
        for name, text in sorted(logged.params.items())
    }
    log = {name: curve for name, curve in curves.items() if len(curve.x) > 1}
    return Path(path), RunDetails(params=params, training_log=log)


def _check_artifact_exists(client: Any, entry: Mlflow, artifact: str) -> None:
    parent = posixpath.dirname(artifact) or None
    paths = [item.path for item in client.list_artifacts(entry.run_id, parent)]
    if artifact in paths:
        return
    paths = paths or [item.path for item in client.list_artifacts(entry.run_id)]
    fix = suggestion(artifact, paths) if paths else "It has none: log the predictions as an artifact."
    raise DataError(f"MLflow run {entry.run_id}: has no artifact {entry.artifact!r}. {fix}")


def _curve(history: list[Any]) -> Line:
    points = sorted(history, key=lambda point: point.timestamp)
    steps = np.array([point.step for point in points], dtype=float)
    if not steps.any():  # logged with no step, so the order is all there is
        steps = np.arange(len(points), dtype=float)
    return training_curve(steps, np.array([point.value for point in points], dtype=float))


def _explained(error: Exception, entry: Mlflow, uri: str) -> ReportgenError:
    start, server = f"MLflow run {entry.run_id}", _without_secrets(uri, uri)
    code, message = getattr(error, "error_code", None), str(error)
    if isinstance(error, ImportError):
        return MissingDependencyError(f"{start}: its store needs the package {error.name}. Install it.")
    if code == "RESOURCE_DOES_NOT_EXIST":
        return DataError(f"{start}: {server} has no such run. Check `run_id` and MLFLOW_TRACKING_URI.")
    if code in ("UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED", "PERMISSION_DENIED"):
        return DataError(
            f"{start}: {server} refused access. Check MLFLOW_TRACKING_TOKEN, or "
            "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
        )
    if "unsupported URI" in message:
        return DataError(
            f"{start}: MLflow's client cannot open {server}. Set MLFLOW_TRACKING_URI to an http(s) "
            "address; a database needs `pip install mlflow`."
        )
    if "NewConnectionError" in message or "NameResolutionError" in message or "timed out" in message:
        return DataError(
            f"{start}: {server}, or its artifact store, is unreachable. Check MLFLOW_TRACKING_URI and "
            "that the server is up. For a slow one, set MLFLOW_HTTP_REQUEST_TIMEOUT in seconds."
        )
    # A response's body may echo the request's headers, so it is left out.
    cause = " ".join(_without_secrets(re.split(r"(?i)response (?:body|text)", message)[0], uri).split())[:300]
    return DataError(f"{start}: cannot be fetched from {server} ({cause}). Check MLFLOW_TRACKING_URI.")


def _without_secrets(text: str, uri: str) -> str:
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    if user := _USER_IN_URL.search(uri):
        password = user[0][:-1].split(":", 1)[-1]
        secrets += [password, unquote(password)]
    text = _QUERY_IN_URL.sub(rf"\1{_HIDDEN}", _USER_IN_URL.sub("", text))
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:  # a shorter one would match ordinary words and numbers
            text = text.replace(secret, _HIDDEN)
    return text


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    with _ENVIRONMENT_LOCK:
        added = {name: value for name, value in defaults.items() if name not in os.environ}
        os.environ.update(added)
        try:
            yield
        finally:
            for name in added:
                os.environ.pop(name, None)


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    """The client's warnings quote addresses as they were given, credentials included."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
