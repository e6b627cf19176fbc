"""Chooses the thresholds that the config asks to have tuned, and cuts the test rows at them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.config import Config, Tuning
from reportgen.engines import Engine, in_memory
from reportgen.errors import DataError
from reportgen.evaluation.plan import offers, options_of, sample_of
from reportgen.evaluation.tuning.choice import NoChoiceError, choose
from reportgen.formatting import counted
from reportgen.inference.sample import Sample
from reportgen.inputs import Dataset, RunData, load_validation
from reportgen.inputs.problems import Problems
from reportgen.metrics.metric import ALIASES
from reportgen.results import TunedThreshold
from reportgen.tasks import task_named


def with_tuned_thresholds(
    config: Config, dataset: Dataset, frames: Mapping[str, Any] | None, engine: Engine = in_memory
) -> Dataset:
    settings, runs, problems = config.settings, list(dataset.runs), Problems()
    tuner = _Tuner(config, dataset, frames, engine)
    for index, run in enumerate(settings.runs):
        if isinstance(tuning := settings.reading_for(run).threshold, Tuning):
            with problems.gathered(), np.errstate(all="ignore"):
                runs[index] = tuner.tuned(index, _without_aliases(tuning))
    problems.check()
    return replace(dataset, runs=tuple(runs), notes=(*dataset.notes, *tuner.notes))


def _without_aliases(tuning: Tuning) -> Tuning:
    least, most = (
        {ALIASES.get(name, name): limit for name, limit in limits.items()}
        for limits in (tuning.min, tuning.max)
    )
    return tuning.model_copy(
        update={"tune": ALIASES.get(tuning.tune, tuning.tune), "min": least, "max": most}
    )


class _Tuner:
    def __init__(
        self, config: Config, dataset: Dataset, frames: Mapping[str, Any] | None, engine: Engine
    ) -> None:
        self._config, self._dataset, self._frames, self._engine = config, dataset, frames, engine
        self._task, self._options = task_named(config.settings.task), options_of(config, dataset)
        self.notes: list[str] = []

    def tuned(self, index: int, tuning: Tuning) -> RunData:
        thresholding, run = self._task.thresholding, self._dataset.runs[index]
        assert thresholding is not None
        sample = test = self._sample(run)
        using, sources = None, run.sources
        if tuning.using:
            validation = self._validation(index, tuning)
            sample, using = self._sample(validation), validation.sources[0].path
            sources += tuple(
                source.model_copy(update={"role": "validation"}) for source in validation.sources
            )
        rows = f"the rows of {using}" if using else "the test rows"
        if np.count_nonzero(sample.design.counts.class_rows) < 2:
            raise self._fault(index, f"{rows} are all of one class, so they cannot choose a threshold.")
        thresholds, tallies = thresholding.sweep(sample, run.trainings[0].has_logits)
        try:
            chosen, values = choose(tuning, self._task.metrics, tallies)
        except NoChoiceError as error:
            raise self._fault(index, f"on {rows}, {error}") from None
        threshold = float(thresholds[chosen])
        return replace(
            run,
            threshold=threshold,
            tuning=TunedThreshold(
                metric=tuning.tune,
                min=tuning.min,
                max=tuning.max,
                using=using,
                rows=sample.design.rows,
                values=values,
                on_test_rows=sample is test or thresholding.shares_rows(test, sample),
            ),
            trainings=tuple(thresholding.cut(one, threshold, self._options) for one in run.trainings),
            stress={
                name: thresholding.cut(one, threshold, self._options) for name, one in run.stress.items()
            },
            sources=sources,
        )

    def _sample(self, run: RunData) -> Sample:
        return sample_of(self._engine([run]), self._task, self._options)

    def _validation(self, index: int, tuning: Tuning) -> RunData:
        loaded = load_validation(self._config, index, tuning, self._dataset, self._task.reading, self._frames)
        (validation,), run = loaded.runs, self._dataset.runs[index]
        if _scale(validation) != _scale(run):
            raise self._fault(
                index,
                f"{validation.sources[0].path} gives {_scale(validation)}, but the test rows have "
                f"{_scale(run)}. Give both files the same columns.",
            )
        for cause, rows in loaded.dropped.items():
            self.notes.append(f"Tuning left out {counted(rows, 'row')} {cause}.")
        return validation

    def _fault(self, index: int, message: str) -> DataError:
        run = self._config.settings.runs[index]
        keys = ("threshold",) if run.threshold is None else ("runs", index, "threshold")
        return DataError(f"{self._config.where(*keys)}: for run {run.name!r}, {message}")


def _scale(run: RunData) -> str:
    if run.trainings[0].has_logits:
        return "logits"
    return "probabilities" if "probabilities" in offers(run) else "raw scores"
