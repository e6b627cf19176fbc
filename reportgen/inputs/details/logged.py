"""What a run's folders bring with them. With repeats, each training has a folder."""

import statistics
from collections.abc import Sequence

from reportgen.config import Cost, Read, Run
from reportgen.inputs.dataset import Logged
from reportgen.inputs.details.small_table import SmallTable
from reportgen.inputs.details.training_log import training_curves
from reportgen.inputs.sources.run_folders import TRAINING_LOG, RunFolder
from reportgen.results import RunDetails, Source


def with_logged_details(
    run: Run, own: RunDetails, folders: Sequence[RunFolder]
) -> tuple[RunDetails, tuple[Source, ...]]:
    """The run's own details over the logged ones, and the files that those came from."""
    first = folders[0]
    shared_params = {
        key: value
        for key, value in first.manifest.params.items()
        if all((key, value) in folder.manifest.params.items() for folder in folders)
    }
    sources = [folder.manifest_file.describe("params") for folder in folders]
    curves = own.training_log
    if first.manifest.has_training_log and not run.training_log:
        file = first.file(TRAINING_LOG)
        curves = training_curves(SmallTable.of_file(file.path, file.shown, Read())) | curves
        sources.append(file.describe("training_log"))
    commits = dict.fromkeys(folder.commit for folder in folders if folder.commit)
    update = {
        "params": shared_params | own.params,
        "training_log": curves,
        "commit": ", ".join(commits) or None,
    }
    return own.model_copy(update=update), tuple(sources)


def logged_facts(folders: Sequence[RunFolder]) -> Logged:
    """A cost is the mean over the trainings that have it."""
    cost = {}
    for measure in Cost.model_fields:
        amounts = [getattr(folder.manifest.cost, measure) for folder in folders]
        if known := [amount for amount in amounts if amount is not None]:
            cost[measure] = statistics.fmean(known)
    return Logged(folders[0].manifest.description, cost)
