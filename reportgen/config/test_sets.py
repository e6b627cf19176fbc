"""Turns a config with `test_sets` into a plain one for each, so that no later step knows of `{test_set}`."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.config.document import KeyPath
from reportgen.config.located import Config
from reportgen.config.paths import Rewrite, with_paths_rewritten
from reportgen.config.problems import Problem, suggestion
from reportgen.config.settings import Settings

TEST_SET = "{test_set}"
_NOT_IN_A_NAME = "{}*?[\0"  # in a path, they would act as a pattern or be refused
_CHOOSE_A_RUNS_ROWS = ("predictions", "repeats", "mlflow", "where")
_WHERE_TO_PUT_IT = "in the path of the predictions or of `truth`, or in a `where` value"


def for_each_test_set(config: Config) -> list[Config]:
    """The config itself, if it has no `test_sets`."""
    return [_for_test_set(config, name) for name in config.settings.test_sets or ()] or [config]


def _for_test_set(config: Config, name: str) -> Config:
    settings = config.settings
    assert settings.test_sets
    gates = {
        index: gate.model_copy(update={"test_sets": None})
        for index, gate in enumerate(settings.gates)
        if name in (gate.test_sets or settings.test_sets[:1])
    }
    filled = _rewritten(settings, lambda _, text: text.replace(TEST_SET, name))
    plain = filled.model_copy(update={"test_sets": None, "gates": tuple(gates.values())})
    return replace(config, settings=plain, test_set=name, entry_of_gate=tuple(gates))


def _rewritten(settings: Settings, rewrite: Rewrite) -> Settings:
    """Each path and `where` value, but for the report's: there is one report."""
    return with_paths_rewritten(settings, rewrite, also_in=["where"], not_in=["report"])


def _uses(settings: Settings) -> list[KeyPath]:
    """The keys that have `{test_set}`."""
    uses = []

    def note_a_use(keys: KeyPath, text: str) -> str:
        if TEST_SET in text:
            uses.append(keys)
        return text

    _rewritten(settings, note_a_use)
    return uses


def problems_with_test_sets(settings: Settings) -> Iterator[Problem]:
    names, uses = settings.test_sets or (), _uses(settings)
    if names:
        yield from _runs_that_do_not_vary(settings, uses)
    elif uses:
        message = "has {test_set}, but none is listed. Add them, as in `test_sets: [holdout, later]`."
        yield Problem(uses[0], message, "test_sets")
    for index, name in enumerate(names):
        if any(character in name for character in _NOT_IN_A_NAME):
            message = f"{name!r} would be a pattern. Name each test set in full, with none of {{ }} * ? [."
            yield Problem(("test_sets", index), message)
    for index, gate in enumerate(settings.gates):
        for name in gate.test_sets or ():
            if name not in names:
                fix = suggestion(name, names) if names else "List them in a top-level `test_sets`."
                message = f"no test set is named {name!r}. {fix}"
                yield Problem(("gates", index, "test_sets"), message, "test_sets")


def _runs_that_do_not_vary(settings: Settings, uses: list[KeyPath]) -> Iterator[Problem]:
    """Such a run would show one test set's values under every name."""
    if any(keys[0] == "where" for keys in uses):
        return
    varying = {keys[1] for keys in uses if keys[0] == "runs" and keys[2] in _CHOOSE_A_RUNS_ROWS}
    truth_varies = ("truth",) in uses
    if not varying and not truth_varies:
        message = f"nothing tells the test sets apart. Put {TEST_SET} {_WHERE_TO_PUT_IT}."
        yield Problem(("test_sets",), message, "runs")
    # The truth alone can vary: as other labels for the same predictions, or by choosing among their rows.
    elif varying and not (truth_varies and settings.align == "common"):
        for index in range(len(settings.runs)):
            if index not in varying:
                message = (
                    "the run would have the same predictions in every test set, unlike the others. "
                    f"Put {TEST_SET} in its path or in a `where` value."
                )
                yield Problem(("runs", index), message, "where")
