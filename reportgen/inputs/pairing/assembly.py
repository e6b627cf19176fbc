"""Builds the dataset from tables that are read, checked and paired."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.arrays import Codes
from reportgen.config import Config, Run, Settings, suggestion
from reportgen.errors import ConfigError, DataError
from reportgen.formatting import counted, listed
from reportgen.inputs.columns.rows import Rows, slice_role
from reportgen.inputs.dataset import Dataset, Partition, Predictions, RunData, Truth
from reportgen.inputs.labels.classes import Classes
from reportgen.inputs.pairing.fingerprint import fingerprint
from reportgen.inputs.pairing.notes import notes_on
from reportgen.inputs.pairing.partitions import group_codes, partition
from reportgen.inputs.pairing.predictions import take_predictions, threshold_of
from reportgen.inputs.pairing.testset import Member, Selection, TestSet
from reportgen.inputs.problems import Problems, quoted
from reportgen.inputs.tables.values import Column, Labels, Numbers
from reportgen.results import RunDetails, Source


@dataclass(eq=False)
class RunTables:
    run: Run
    test_set: TestSet | None = None
    trainings: list[Member] = field(default_factory=list)
    stress: dict[str, Member] = field(default_factory=dict)
    files: list[tuple[str, str]] = field(default_factory=list)  # each path as spelt, and its role
    sources: tuple[Source, ...] = ()
    details: RunDetails = field(default_factory=RunDetails)


def check_test_set(config: Config, loaded: RunTables, runs: Sequence[RunTables], problems: Problems) -> None:
    """Columns that may be in any of a test set's tables must be in one, and a run's tables be alike."""
    settings, first = config.settings, loaded.trainings[0].rows
    assert loaded.test_set
    truth = [loaded.test_set.reference] if settings.truth else []
    shared = [*truth, *(run.trainings[0].rows for run in runs if run.test_set is loaded.test_set)]

    def absent(name: str, tables: list[Rows], *keys: str | int) -> None:
        names = list(dict.fromkeys(column for rows in tables for column in rows.table.names if column))
        files = listed(list(dict.fromkeys(rows.shown for rows in tables)))
        problems.add(
            ConfigError(
                f"{config.where(*keys)}: there is no column {quoted(name)} in {files}. "
                f"{suggestion(name, names)}"
            )
        )

    for role, tables in (("weight", shared), ("group", shared), ("fold", [*truth, first])):
        name = getattr(first.reading.columns, role)
        if name and not any(role in rows.roles.columns for rows in tables):
            own = ("runs", settings.runs.index(loaded.run)) if getattr(loaded.run.columns, role) else ()
            absent(name, tables, *own, "columns", role)
    for index, entry in enumerate(settings.slices):
        if not any(entry.column in rows.roles.slices for rows in shared):
            absent(entry.column, shared, "slices", index)
    if first.reading.threshold is not None and not first.roles.has_scores:
        problems.add(
            DataError(
                f"{first.shown}: has labels but no scores, so `threshold` has nothing to cut. Name the "
                "scores in columns.y_score, or leave `threshold` out for this run."
            )
        )
    for member in [*loaded.trainings[1:], *loaded.stress.values()]:
        if _outputs(member.rows) != _outputs(first):
            problems.add(
                DataError(
                    f"{member.rows.shown}: gives {_outputs(member.rows)}, but {first.shown} gives "
                    f"{_outputs(first)}. Give all the files of a run the same columns."
                )
            )


def _outputs(rows: Rows) -> str:
    labels = ["y_pred"] * ("y_pred" in rows.roles.columns)
    return listed(labels + [f"{rows.roles.score_kind} scores"] * rows.roles.has_scores)


def assemble(
    settings: Settings, runs: Sequence[RunTables], tables: Sequence[Rows], classes: Classes
) -> Dataset:
    """The baseline is the first of `runs`."""
    test_sets = dict.fromkeys(run.test_set for run in runs if run.test_set)
    selections = {test_set: test_set.select() for test_set in test_sets}
    if settings.task == "multiclass" and not settings.classes:
        classes = _classes_in_use(classes, selections)
    notes = notes_on(tables, settings, classes)
    if weightless := sum(selection.weightless for selection in selections.values()):
        notes.append(
            f"A row of weight zero counts for nothing, so {counted(weightless, 'such row')} played no part."
        )
    truths = {
        test_set: _truth(test_set, selections[test_set].kept, settings, classes) for test_set in test_sets
    }
    data = {}
    for loaded in runs:
        assert loaded.test_set
        kept = selections[loaded.test_set].kept
        data[loaded.run.name] = _run(
            loaded, truths[loaded.test_set], kept, classes, _lacking(loaded, runs[0], kept)
        )
    dropped: dict[str, int] = {}
    for selection in selections.values():
        dropped |= {cause: dropped.get(cause, 0) + rows for cause, rows in selection.dropped.items()}
    in_order = tuple(data[run.name] for run in settings.runs)
    return Dataset(in_order, classes.names, classes.positive, dropped=dropped, notes=tuple(notes))


def _classes_in_use(classes: Classes, selections: dict[TestSet, Selection]) -> Classes:
    """A label that only rows left out have is no class."""
    if all(selection.kept is None for selection in selections.values()):
        return classes
    keys: set[str] = set()
    for test_set, selection in selections.items():
        for member in test_set.members:
            if "y_score" in member.rows.values:
                return classes
            for role in {"y_true", "y_pred"} & set(member.rows.values):
                column = _kept(member.aligned(role), selection.kept)
                keys |= column.in_use().keys() if isinstance(column, Labels) else set()
    names = tuple(classes.names[code] for key, code in classes.code_of.items() if key in keys)
    return Classes(names) if len(names) > 1 else classes


def _kept(column: Column, kept: Codes | None) -> Column:
    return column if kept is None else column.take(kept)


def _truth(test_set: TestSet, kept: Codes | None, settings: Settings, classes: Classes) -> Truth:
    facts = {role: _kept(column, kept) for role, (column, _) in test_set.facts.items()}
    y, weight = facts["y_true"], facts.get("weight")
    assert isinstance(y, Labels | Numbers)
    found = test_set.ids or next(iter(test_set.reference.possible_ids), None)
    ids = (found.texts if kept is None else found.texts.take(kept)).values if found else None
    true = y.recoded(classes.code_of) if isinstance(y, Labels) else y.values
    weights = weight.values if isinstance(weight, Numbers) else None
    return Truth(
        y=true,
        weight=weights,
        group=group_codes(facts["group"]) if "group" in facts else None,
        slices=tuple(
            partition(one.column, facts[slice_role(one.column)], one.bins) for one in settings.slices
        ),
        ids=ids if settings.example_ids else None,
        fingerprint=fingerprint(ids, true, classes.names, weights),
    )


def _lacking(loaded: RunTables, baseline: RunTables, kept: Codes | None) -> int:
    test_set = loaded.test_set
    if kept is None or test_set is None or test_set is not baseline.test_set:
        return 0
    return int((test_set.predicted_by(baseline.trainings) & ~test_set.predicted_by(loaded.trainings)).sum())


def _fold(loaded: RunTables, kept: Codes | None) -> Partition | None:
    assert loaded.test_set
    first = loaded.trainings[0]
    if not (name := first.rows.reading.columns.fold):
        return None
    owner = first if "fold" in first.rows.values else loaded.test_set.members[0]
    return partition(name, _kept(owner.aligned("fold"), kept))


def _run(loaded: RunTables, truth: Truth, kept: Codes | None, classes: Classes, lacking: int) -> RunData:
    assert loaded.test_set
    first = loaded.trainings[0].rows
    shared = {role: owner.rows.column(role) for role, (_, owner) in loaded.test_set.facts.items()}

    def predictions(member: Member) -> Predictions:
        return take_predictions(member, kept, classes)

    return RunData(
        name=loaded.run.name,
        truth=truth,
        threshold=threshold_of(first, classes),
        fold=_fold(loaded, kept),
        trainings=tuple(map(predictions, loaded.trainings)),
        stress={name: predictions(member) for name, member in loaded.stress.items()},
        lacking=lacking,
        columns={role: shared[role] for role in ("y_true", "weight", "group") if role in shared}
        | first.roles.described(),
        sources=loaded.sources,
        details=loaded.details,
    )
