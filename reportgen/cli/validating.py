"""What validate does."""

from dataclasses import replace
from pathlib import Path

from reportgen.cli.messages import one_line, print_stderr, warn
from reportgen.config import Config, load_config
from reportgen.config.patterns import has_glob_of_repeats
from reportgen.errors import InputError
from reportgen.evaluation.build import prepare
from reportgen.evaluation.plan import naming_problems
from reportgen.formatting import counted
from reportgen.inputs import check_files
from reportgen.tasks import reading_of


def validate(path: Path) -> None:
    dataset = prepare(load_config(path, reading_of, also_check=_later_problems)).plan.dataset
    for note in dataset.notes:
        print_stderr(note)
    for finding in dataset.findings:
        warn(f"{finding.message} {finding.advice}")
    runs = counted(len(dataset.runs), "run")
    rows = counted(len(dataset.runs[0].truth.y), "row")
    print(one_line(f"{path} is valid: {runs}, {rows}."))


def _later_problems(config: Config) -> list[str]:
    """What the files show, as far as a config with faults says how to read them."""
    problems = list(naming_problems(config))
    runs_with_files = tuple(
        run
        for run in config.settings.runs
        if run.name and (run.predictions or run.repeats) and not has_glob_of_repeats(run)
    )
    if runs_with_files:
        settings = config.settings.model_copy(update={"runs": runs_with_files})
        try:
            check_files(replace(config, settings=settings), reading_of(settings.task))
        except InputError as error:
            problems += error.problems
    return problems
