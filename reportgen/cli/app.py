"""The commands and their help. Each loads its libraries when it runs, so that --help is instant."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from reportgen.cli.status import guarded
from reportgen.task_names import TASK_NAMES
from reportgen.version import __version__

_DEFAULT_FORMATS = "html,pdf,json"


Task = StrEnum("Task", TASK_NAMES)  # type: ignore[misc]  # mypy wants the members written out


Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write. Default: reports/NAME.")]
Formats = Annotated[
    str, typer.Option("--format", metavar="LIST", help="Any of html, pdf, json, md and junit, with commas.")
]
Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Prediction files; the first is the baseline.")
]
TaskOption = Annotated[Task | None, typer.Option("--task", help="Default: inferred from the files.")]
Positive = Annotated[str | None, typer.Option(metavar="LABEL", help="The positive class of a binary task.")]
TrueColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The true values, if their name is unusual.")
]


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  reportgen {line}" for line in lines)


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_examples(
        "compare logistic.csv boosting.csv", "init logistic.csv boosting.csv > churn.yaml", "build churn.yaml"
    )
    + "\n\nExit status: 0 done, 1 a gate failed, 2 bad input or usage, 3 anything else.",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn the prediction files of model runs into a report that a reviewer can trust."""


@app.command(
    epilog=_examples(
        "build churn.yaml", "build configs/*.yaml --out reports --format html,md,junit --history history"
    )
)
def build(
    configs: Annotated[
        list[Path], typer.Argument(metavar="CONFIG...", help="YAML configs. Several get a subfolder each.")
    ],
    out: Out = None,
    formats: Formats = _DEFAULT_FORMATS,
    history: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read past builds here, and add this one.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Pin this build for `against: accepted` gates.")
    ] = False,
    no_record: Annotated[bool, typer.Option("--no-record", help="Only read the history.")] = False,
) -> None:
    """Evaluate the runs that a config names, and write the report."""
    from reportgen.api.jobs import Tracking
    from reportgen.cli import building

    raise typer.Exit(building.build(configs, out, formats, Tracking(history, accept, not no_record)))


@app.command(epilog=_examples("compare a.csv b.csv", "compare runs/*/test.parquet --positive fraud"))
def compare(
    files: Files,
    task: TaskOption = None,
    positive: Positive = None,
    y_true: TrueColumn = None,
    out: Out = None,
    formats: Formats = _DEFAULT_FORMATS,
) -> None:
    """Compare prediction files with no config."""
    from reportgen.cli import building

    raise typer.Exit(building.compare(files, _given(task, positive, y_true), out, formats))


@app.command(epilog=_examples("init a.csv b.csv > experiment.yaml"))
def init(files: Files, task: TaskOption = None, positive: Positive = None, y_true: TrueColumn = None) -> None:
    """Print a commented config for these files."""
    from reportgen.cli.hints import offering_a_config
    from reportgen.inputs import starter_config

    with offering_a_config(files):
        text = starter_config(files, _given(task, positive, y_true))
    # A config is UTF-8 whatever the console's encoding.
    sys.stdout.buffer.write(text.encode())


@app.command(epilog=_examples("validate churn.yaml"))
def validate(config: Annotated[Path, typer.Argument(metavar="CONFIG")]) -> None:
    """Check a config and its files, and write nothing."""
    from reportgen.cli import building

    building.validate(config)


@app.command(epilog=_examples("render reports/churn/results.json --format pdf"))
def render(
    results: Annotated[Path, typer.Argument(metavar="RESULTS_JSON")],
    out: Out = None,
    formats: Formats = _DEFAULT_FORMATS,
) -> None:
    """Write the report again from a results.json."""
    from reportgen.cli import building

    raise typer.Exit(building.render(results, out, formats))


@app.command()
def metrics() -> None:
    """List the metrics of each task."""
    from reportgen.cli.listing import show_metrics

    show_metrics()


@app.command(epilog=_examples("schema > reportgen.schema.json"))
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    import json

    from reportgen.config import config_schema

    print(json.dumps(config_schema(), indent=2))


def _given(task: Task | None, positive: str | None, y_true: str | None) -> dict[str, Any]:
    given = {"task": task and task.value, "positive": positive, "columns": y_true and {"y_true": y_true}}
    return {key: value for key, value in given.items() if value is not None}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Our own short process: most of its objects are modules and results that live to the end,
        # and none of its sums uses the BLAS threads that would spin on the other core.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def run() -> int:
        try:
            app(args=argv, prog_name="reportgen")
        except SystemExit as done:
            return int(done.code or 0)
        return 0

    return guarded(run)[0]
