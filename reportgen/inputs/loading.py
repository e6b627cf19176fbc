"""Reads every table that a config names, and pairs their rows."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from reportgen.config import Config, Reading, Run
from reportgen.inputs.columns.opening import Frames, Opener
from reportgen.inputs.columns.roles import Purpose
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.details import read_details
from reportgen.inputs.labels.classes import Classes, find_classes
from reportgen.inputs.pairing.assembly import RunTables, assemble, check_test_set
from reportgen.inputs.pairing.testset import Member, TestSet
from reportgen.inputs.problems import Problems
from reportgen.inputs.tables.arrow import release_memory
from reportgen.results import RunDetails


def load_dataset(config: Config, frames: Frames | None = None) -> Dataset:
    """`frames` maps a path, as the settings spell it, to a DataFrame that stands in for it.

    One error lists every problem that a pass over all the files can find.
    """
    with ExitStack() as cleanup:
        hasher = ThreadPoolExecutor(1)
        downloads = cleanup.enter_context(ExitStack())
        cleanup.callback(hasher.shutdown, cancel_futures=True)
        dataset = _Loader(config, Opener(config, frames, hasher), downloads).load()
    release_memory()
    return dataset


def check_files(config: Config) -> None:
    """Only reads and pairs, so the rules between the config's keys need not hold."""
    with ExitStack() as downloads:
        _Loader(config, Opener(config, None), downloads).read()


class _Loader:
    def __init__(self, config: Config, opener: Opener, downloads: ExitStack) -> None:
        self._config, self._settings = config, config.settings
        self._opener, self._downloads = opener, downloads
        self._problems = Problems()
        self._tables: list[Rows] = []
        self._unread = False
        self._truth: Rows | None = None
        self._test_set: TestSet | None = None

    def read(self) -> tuple[list[RunTables], Classes]:
        settings, problems = self._settings, self._problems
        if settings.truth:
            self._truth = self._read(settings.truth, self._truth_reading(), "truth")
        baseline_first = sorted(settings.runs, key=lambda run: run.name != settings.baseline_name)
        runs = [self._load_run(run) for run in baseline_first]
        classes = Classes()
        with problems.gathered():
            if settings.task != "regression" and any("y_true" in rows.values for rows in self._tables):
                classes = find_classes(self._config, self._tables)
        if not self._unread:
            for run in runs:
                check_test_set(self._config, run, runs, problems)
        problems.check()
        return runs, classes

    def load(self) -> Dataset:
        settings = self._settings
        runs, classes = self.read()
        for run in runs:
            own = [source for spelt, role in run.files for source in self._opener.sources(spelt, role)]
            run.sources = (*own, *run.sources)
        truth_sources = self._opener.sources(settings.truth, "truth") if settings.truth else []
        return replace(assemble(settings, runs, self._tables, classes), truth_sources=tuple(truth_sources))

    def _truth_reading(self) -> Reading:
        """The top-level keys, and those names for the test set's own columns that only a run gives."""
        settings = self._settings
        names: dict[str, str] = {}
        for columns in (*(run.columns for run in reversed(settings.runs)), settings.columns):
            names |= {
                role: name
                for role in ("y_true", "weight", "group", "fold")
                if (name := getattr(columns, role))
            }
        return Reading(
            columns=settings.columns.model_copy(update=names), read=settings.read, layout=settings.layout
        )

    def _read(self, spelt: str, reading: Reading, purpose: Purpose) -> Rows | None:
        rows = self._opener.rows(spelt, reading, purpose, self._problems)
        self._unread |= rows is None
        self._tables += [rows] if rows else []
        return rows

    def _load_run(self, run: Run) -> RunTables:
        reading, loaded = self._settings.reading_for(run), RunTables(run)
        if self._settings.align == "independent":
            self._test_set = None
        with self._problems.gathered():
            loaded.details, loaded.sources = read_details(self._config, run)
        paths = self._fetch(run, loaded) if run.mlflow else run.repeats or [run.predictions or ""]
        for number, spelt in enumerate(paths):
            loaded.files.append((spelt, "predictions"))
            if member := self._join(
                self._read(spelt, reading, "extra" if number else "main"), first=not number
            ):
                loaded.trainings.append(member)
        for name, spelt in run.stress.items():
            loaded.files.append((spelt, "stress"))
            if member := self._join(self._read(spelt, reading, "extra"), first=False):
                loaded.stress[name] = member
        loaded.test_set = self._test_set
        return loaded

    def _join(self, rows: Rows | None, *, first: bool) -> Member | None:
        settings = self._settings
        if rows is None:
            return None
        if self._test_set is None:
            if not (self._truth or first):
                return None
            self._test_set = TestSet(self._truth or rows, settings, self._problems)
            if not self._truth:
                return self._test_set.members[0]
        if settings.truth and not self._truth:
            return None
        member = self._test_set.add(rows, self._problems, subset=first and settings.align == "independent")
        release_memory()
        return member

    def _fetch(self, run: Run, loaded: RunTables) -> Sequence[str]:
        from reportgen.inputs.sources.mlflow import fetch_run

        assert run.mlflow
        with self._problems.gathered():
            folder = Path(self._downloads.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-")))
            path, tracked = fetch_run(run.mlflow, folder)
            own = loaded.details
            loaded.details = RunDetails(
                params=tracked.params | own.params,
                training_log=tracked.training_log | own.training_log,
                importances=own.importances or tracked.importances,
            )
            spelt = f"mlflow:{run.mlflow.run_id}/{run.mlflow.artifact}"
            self._opener.register(spelt, path)
            return [spelt]
        self._unread = True
        return []
