"""The parameters that varied between runs, as numbers and categories."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from reportgen.formatting import as_number
from reportgen.results.sweep import PassedOver

MOST_PARAMETERS = 30
_SEED_OR_ID = re.compile(
    r"(^|[._\-/ ])(seeds?|random_?state|rng|id|uuid|timestamp)$"
    r"|(^|[./])(trial|run|job)([._ ]?(number|num|index|idx|name))?$"
)


@dataclass(frozen=True)
class Parameter:
    name: str
    numbers: dict[str, float]  # by run
    categories: dict[str, str]  # by run

    @property
    def by_run(self) -> dict[str, float | str]:
        return {**self.numbers, **self.categories}


def varied_parameters(
    params_by_run: Mapping[str, Mapping[str, JsonValue]], baseline: str
) -> tuple[list[Parameter], dict[str, PassedOver]]:
    """Those to study, and why each of the others is passed over. Constants are in neither."""
    values_by_name: dict[str, dict[str, JsonValue]] = defaultdict(dict)
    for run, params in params_by_run.items():
        for name, value in params.items():
            values_by_name[name][run] = value
    _add_nested_alternatives(values_by_name, params_by_run)
    studied: list[Parameter] = []
    passed_over: dict[str, PassedOver] = {}
    for name in sorted(values_by_name, key=lambda name: -len(values_by_name[name])):
        parameter = _parameter(name, values_by_name[name])
        if len(set(parameter.by_run.values())) < 2:
            continue
        if reason := _reason_to_pass_over(parameter, baseline):
            passed_over[name] = reason
        elif len(studied) == MOST_PARAMETERS:
            passed_over[name] = "too_many"
        else:
            studied.append(parameter)
    return studied, passed_over


def _add_nested_alternatives(
    values_by_name: Mapping[str, dict[str, JsonValue]], params_by_run: Mapping[str, Mapping[str, JsonValue]]
) -> None:
    """A class_weight that is null in some runs and a mapping in others varied, though no flat key did."""
    for run, params in params_by_run.items():
        mappings: dict[str, dict[str, JsonValue]] = defaultdict(dict)
        for name, value in sorted(params.items()):
            parent, _, key = name.rpartition(".")
            if parent in values_by_name and parent not in params:
                mappings[parent][key] = value
        for parent, mapping in mappings.items():
            values_by_name[parent][run] = mapping


def _parameter(name: str, values: Mapping[str, JsonValue]) -> Parameter:
    numbers, categories = {}, {}
    for run, value in values.items():
        if (number := as_number(value)) is not None:
            numbers[run] = number
        else:
            categories[run] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return Parameter(name, numbers, categories)


def _reason_to_pass_over(parameter: Parameter, baseline: str) -> PassedOver | None:
    snake_case = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", parameter.name).lower()
    if _SEED_OR_ID.search(snake_case) and not _is_shared_name(parameter, snake_case):
        return "seed_or_id"
    if len({value for run, value in parameter.by_run.items() if run != baseline}) < 2:
        return "only_baseline"
    if not parameter.numbers and len(set(parameter.categories.values())) == len(parameter.categories):
        return "all_different"
    return None


def _is_shared_name(parameter: Parameter, snake_case: str) -> bool:
    """Such as a `model_id` that names one of a few pretrained models."""
    return (
        snake_case.endswith("id") and 0 < len(set(parameter.categories.values())) <= len(parameter.by_run) / 2
    )
