"""What init does."""

import shlex
import sys

from reportgen.cli.hints import Command, offering_what_works
from reportgen.cli.messages import one_line
from reportgen.config import Config
from reportgen.errors import ConfigError
from reportgen.evaluation.plan import make_plan, naming_problems
from reportgen.inputs import Dataset, starter_config
from reportgen.tasks import all_tasks


def print_starter(command: Command) -> None:
    with offering_what_works(command):
        text = starter_config(list(command.runs.values()), command.settings, all_tasks(), _check_metrics)
    if command.plugin_flags:
        text += (
            one_line(f"# A config never runs code, so build it with {shlex.join(command.plugin_flags)}")
            + "\n"
        )
    # A config is UTF-8 whatever the console's encoding.
    sys.stdout.buffer.write(text.encode())


def _check_metrics(config: Config, dataset: Dataset) -> None:
    if misnamed := naming_problems(config):
        raise ConfigError(*misnamed)
    make_plan(config, dataset)
