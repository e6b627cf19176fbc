"""The finished runs of an MLflow experiment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reportgen.config import MAX_RUNS, Mlflow, suggestion
from reportgen.errors import DataError, ReportgenError
from reportgen.inputs.sources import mlflow as tracking

_PAGE_SIZE = 200
_MOST_LISTED = 10 * MAX_RUNS  # with those that did not finish


@dataclass(frozen=True)
class ListedRun:
    run_id: str
    name: str  # may be empty, and need not be unique


@dataclass
class Listing:
    runs: list[ListedRun] = field(default_factory=list)
    unfinished: list[ListedRun] = field(default_factory=list)
    without_artifact: list[ListedRun] = field(default_factory=list)  # such as the parent of a sweep's trials


def list_runs(entry: Mlflow) -> Listing:
    subject = f"MLflow experiment {entry.experiment!r}"
    with tracking.environment(tracking.QUIET):
        mlflow, uri = tracking.client_and_address(subject)
        from reportgen.inputs.sources.mlflow_errors import explained

        try:
            with tracking.silenced("mlflow"), tracking.silenced("urllib3"):
                client = mlflow.MlflowClient(uri)
                with tracking.environment(tracking.FIRST_CONTACT):
                    experiment_id = _experiment_id(client, entry, subject)
                with tracking.environment(tracking.TRANSFER):
                    return _listing(
                        client, list(_search(client, experiment_id, entry, subject)), entry, subject
                    )
        except ReportgenError:
            raise
        except Exception as error:  # the client lets through those of requests, SQLAlchemy, boto3 and more
            failure = explained(error, subject, uri, None, entry.filter)
    raise failure  # outside the handler, so that it holds no trace of an error that may quote a credential


def _experiment_id(client: Any, entry: Mlflow, subject: str) -> str:
    """By its name, or else by its id."""
    found = client.get_experiment_by_name(entry.experiment)
    if found and found.lifecycle_stage == "deleted":
        raise DataError(f"{subject}: was deleted. Restore it, or name another.")
    if found:
        return str(found.experiment_id)
    experiments = client.search_experiments()
    if entry.experiment in [experiment.experiment_id for experiment in experiments]:
        return str(entry.experiment)
    fix = suggestion(str(entry.experiment), [experiment.name for experiment in experiments])
    raise DataError(f"{subject}: the server has no such experiment. {fix}")


def _search(client: Any, experiment_id: str, entry: Mlflow, subject: str) -> Iterator[Any]:
    """Oldest first, so that a run which starts meanwhile does not shift the pages."""
    token, seen = None, set()
    for _ in range(_MOST_LISTED):
        page = client.search_runs(
            [experiment_id],
            entry.filter or "",
            max_results=_PAGE_SIZE,
            order_by=["attributes.start_time ASC"],
            page_token=token,
        )
        for run in page:
            if run.info.run_id not in seen:
                seen.add(run.info.run_id)
                yield run
        if len(seen) > _MOST_LISTED:
            break
        if not (token := page.token):
            return
    raise DataError(f"{subject}: more than {_MOST_LISTED:,} runs match, which is the limit. Narrow `filter`.")


def _listing(client: Any, runs: list[Any], entry: Mlflow, subject: str) -> Listing:
    finished = sum(run.info.status == "FINISHED" for run in runs)
    if finished > MAX_RUNS:
        raise DataError(
            f"{subject}: {finished:,} finished runs match, and the limit is {MAX_RUNS:,}. Narrow `filter`."
        )
    listing, absences = Listing(), []
    for run in runs:
        listed = ListedRun(run.info.run_id, (run.info.run_name or "").strip())
        if run.info.status != "FINISHED":
            listing.unfinished.append(listed)
        elif absence := tracking.absence_of_artifact(client, run, tracking.artifact_path(entry)):
            listing.without_artifact.append(listed)
            absences.append(absence)
        else:
            listing.runs.append(listed)
    if absences and not listing.runs:
        raise DataError(f"{subject}: no finished run that matches has {entry.artifact!r}. {absences[-1]}")
    return listing
