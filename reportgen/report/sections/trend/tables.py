"""The latest builds, and what failed in those that did not pass."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from reportgen.formatting import counted
from reportgen.report.content import cells
from reportgen.report.content.blocks import Cell, Row, RowGroup, Table, TableColumn, text_column
from reportgen.report.content.view import ResultsView
from reportgen.results import Trend, TrendPoint

_LATEST = 10  # builds, and likewise failed builds


def _time(build: TrendPoint) -> str:
    return f"{datetime.fromisoformat(build.created):%Y-%m-%d %H:%M}"


def _failed_newest_first(trend: Trend) -> list[TrendPoint]:
    return [build for build in reversed(trend.points) if not build.gates_passed]


def _remarks(build: TrendPoint, is_latest: bool) -> Cell:
    applies = {
        "this build": is_latest,
        "accepted": build.accepted,
        "gates failed": not build.gates_passed,
        "gates not checked": not build.gates_checked,
        f"from {build.other_config}": build.other_config is not None,
        "new test set": build.test_set_changed,
        "new settings": build.settings_changed,
        "new training data": build.training_data_changed,
    }
    text = ", ".join(remark for remark in applies if applies[remark])
    return Cell(text, tone="" if build.gates_passed else "worse")


def latest_builds(view: ResultsView, trend: Trend) -> Table:
    """With the accepted and the latest failed ones, and a line for each stretch that it passes over."""
    runs, builds = view.leading(3), trend.points[::-1]
    failed = [age for age, build in enumerate(builds) if not build.gates_passed][:_LATEST]
    values = [
        cells.estimate_cells([build.runs.get(run.name, {}).get(view.primary.key) for build in builds])
        for run in runs
    ]

    def is_listed(age: int) -> bool:
        return age < _LATEST or age in failed or builds[age].accepted

    def row(age: int) -> Row:
        build = builds[age]
        own_values = [of_run[age] for of_run in values]
        return [Cell(_time(build), build.commit or ""), *own_values, _remarks(build, is_latest=age == 0)]

    rows = []
    for listed, stretch in groupby(range(len(builds)), is_listed):
        ages = list(stretch)
        if listed or len(ages) == 1:
            rows += map(row, ages)
        else:
            rows.append(_passed_over([builds[age] for age in ages], len(runs)))

    columns = [text_column("Built (UTC)"), *(TableColumn(view.name_cell(run)) for run in runs)]
    caption = "Newest first."
    if trend.earlier:
        caption += f" Leaves out {counted(trend.earlier, 'older build')}."
    return Table(
        f"{view.primary.name} in the latest builds",
        caption + view.left_out_remark(runs),
        [*columns, text_column("Remarks")],
        [RowGroup(rows)],
        sortable=False,
    )


def _passed_over(builds: Sequence[TrendPoint], run_columns: int) -> Row:
    counts = {
        "failed": sum(not build.gates_passed for build in builds),
        "not checked": sum(build.gates_passed and not build.gates_checked for build in builds),
        "with a new test set": sum(build.test_set_changed for build in builds),
        "with new settings": sum(build.settings_changed for build in builds),
        "with new training data": sum(build.training_data_changed for build in builds),
    }
    remarks = ["not listed", *(f"{count:,} {what}" for what, count in counts.items() if count)]
    blanks = [Cell()] * run_columns
    return [
        Cell(counted(len(builds), "build"), tone="muted"),
        *blanks,
        Cell(", ".join(remarks), tone="muted"),
    ]


def failed_gates(trend: Trend) -> Iterator[Table]:
    failed = _failed_newest_first(trend)
    if not failed:
        return
    groups = []
    for build in failed[:_LATEST]:
        aside = "this build" if build is trend.points[-1] else build.commit or ""
        groups.append(RowGroup(list(_failures(build)), Cell(_time(build), aside)))
    caption = "Newest first. Each failure names its run, and its slice if it has one."
    if len(failed) > _LATEST:
        caption += (
            f" The latest {_LATEST} of {len(failed):,} failed builds; “reportgen history” lists the others."
        )
    yield Table(
        "Gates that failed", caption, [text_column("Rule"), text_column("Failure")], groups, sortable=False
    )


def _failures(build: TrendPoint) -> Iterator[Row]:
    for failure in build.failed_gates:
        yield [Cell(failure.rule), Cell(failure.message)]
    if not build.failed_gates:
        yield [Cell(), Cell("It failed on another test set, or did not record where.", tone="muted")]
    elif unlisted := build.failures - len(build.failed_gates):
        yield [Cell(), Cell(f"Its record has {counted(unlisted, 'more failed check')}.", tone="muted")]
