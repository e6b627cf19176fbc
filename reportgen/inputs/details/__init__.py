"""What the user tells of a run apart from its predictions: parameters, training curves, importances."""

from collections.abc import Mapping
from typing import Any

from reportgen.config import Config, Read, Run
from reportgen.inputs.details.importances import top_importances
from reportgen.inputs.details.params import flattened, read_params
from reportgen.inputs.details.small_table import SmallTable
from reportgen.inputs.details.training_log import training_curves
from reportgen.inputs.problems import Problems
from reportgen.inputs.sources.files import File, download
from reportgen.results import RunDetails, Source


def read_details(
    config: Config, run: Run, frames: Mapping[str, Any]
) -> tuple[RunDetails, tuple[Source, ...]]:
    """The run's details, and the files that they came from."""
    details: dict[str, object] = {}
    sources: list[Source] = []
    problems = Problems()
    # The other `read` options describe the predictions file, which another tool has often written.
    read = Read(encoding=config.settings.reading_for(run).read.encoding)

    def read_table(path: str, role: str) -> SmallTable:
        if path in frames:
            table = SmallTable.of_frame(frames[path], path)
        else:
            table = SmallTable.of_file(config.resolve(path), path, read)
        sources.append(table.describe(role))
        return table

    with problems.gathered():
        if isinstance(run.params, str):
            file = File.at(config.resolve(run.params), run.params)
            download([file])
            sources.append(file.describe("params"))
            details["params"] = flattened(read_params(file.path), run.params)
            file.check_unchanged()
        elif run.params:
            where = config.where("runs", config.settings.runs.index(run), "params")
            details["params"] = flattened(run.params, where)
    with problems.gathered():
        if run.training_log:
            details["training_log"] = training_curves(read_table(run.training_log, "training_log"))
    with problems.gathered():
        if run.interpretability and (path := run.interpretability.importances):
            details["importances"] = top_importances(read_table(path, "importances"))
    problems.check()
    return RunDetails.model_validate(details), tuple(sources)
