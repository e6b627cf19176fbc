"""Checks on the test set. The limits of `small_sample` follow the simulation in docs/statistics.md."""

from collections.abc import Iterator

import numpy as np

from reportgen.evaluation.conclude.findings.evidence import Evidence, quoted
from reportgen.formatting import counted, listed, percent
from reportgen.metrics.regression_tally import RegressionTally
from reportgen.results import Finding

RARE_SHARE = 0.1
_FEWEST_ROWS = 100
_FEWEST_OF_TWO_CLASSES = 30
_FEWEST_OF_MANY_CLASSES = 15
_FEWEST_GROUPS = 20
_FEWEST_UNITS_OF_A_CLASS = 10
_HEAVY_KURTOSIS = 7.0
_FEWEST_IN_TAIL = 200


def _about(owner: str | None, text: str) -> str:
    """Says whose test set it is, when each run has its own."""
    return text[0].upper() + text[1:] if owner is None else f"For {owner}, {text}"


def class_imbalance(evidence: Evidence) -> Iterator[Finding]:
    classes = evidence.plan.dataset.classes
    for owner, run in evidence.test_sets().items() if classes else ():
        shares = evidence.shares(run)
        rarest, commonest = int(np.where(shares > 0, shares, 2).argmin()), int(shares.argmax())
        if shares[rarest] < RARE_SHARE * (shares[rarest] + shares[commonest]) - 1e-12:
            yield Finding(
                code="class_imbalance",
                severity="warning" if len(classes) > 2 or evidence.plan.primary.key in _FLATTERED else "info",
                run=owner,
                title="The classes are imbalanced",
                message=_about(
                    owner,
                    f"class {quoted(classes[rarest])} is {percent(shares[rarest])} of the rows, so always "
                    f"predicting {quoted(classes[commonest])} is {percent(shares[commonest])} accurate. "
                    "Under imbalance, accuracy and ROC AUC flatter a model.",
                ),
                advice="The precision-recall (PR) curve, average precision and MCC tell more."
                if evidence.plan.settings.task == "binary"
                else "Macro F1, MCC and each class's precision-recall (PR) curve tell more.",
            )


_FLATTERED = ("accuracy", "error_rate", "roc_auc", "gini")


def _shortfalls(evidence: Evidence, run: str) -> Iterator[str]:
    design, classes = evidence.whole.samples[run].design, evidence.plan.dataset.classes
    if design.rows < _FEWEST_ROWS:
        yield f"the test set has only {counted(design.rows, 'row')}"
    elif design.group is None and design.effective_units < _FEWEST_ROWS:
        yield f"uneven weights leave the worth of only {counted(round(design.effective_units), 'row')}"
    if design.group is not None and design.effective_units < _FEWEST_GROUPS - 0.5:
        worth = round(design.effective_units)
        yield f"there are only {counted(design.units, 'group')}" + (
            f", so uneven that they count as {worth}" if worth < design.units else ""
        )
    if classes:
        rows = np.bincount(
            evidence.whole.runs[run].truth.y.astype(np.intp, copy=False), minlength=len(classes)
        )
        fewest = _FEWEST_OF_TWO_CLASSES if len(classes) == 2 else _FEWEST_OF_MANY_CLASSES
        few = [
            index
            for index in np.argsort(rows, kind="stable").tolist()
            if rows[index] < fewest and (rows[index] or len(classes) == 2)
        ]
        if len(few) == 1:
            yield f"class {quoted(classes[few[0]])} has only {counted(int(rows[few[0]]), 'row')}"
        elif few:
            names = listed([quoted(classes[index]) for index in few], 3)
            yield f"classes {names} have fewer than {fewest} rows each"
        elif not design.is_plain and design.effective_units >= _FEWEST_GROUPS - 0.5:
            units = design.class_units(evidence.whole.runs[run].truth.y.astype(np.intp, copy=False))
            scarcest = int(np.where(units > 0, units, np.inf).argmin())
            if (worth := round(units[scarcest])) < _FEWEST_UNITS_OF_A_CLASS:
                unit = "equal row" if design.group is None else "group"
                yield f"class {quoted(classes[scarcest])} has the worth of only {counted(worth, unit)}"


def _has_heavy_tails(tally: RegressionTally) -> bool:
    squares = (tally.error / (np.abs(tally.error).max() or 1.0)) ** 2
    kurtosis = tally.sum(squares**2) * tally.total / (tally.sum(squares) ** 2 or 1.0)
    return tally.rows >= _FEWEST_ROWS and kurtosis > max(_HEAVY_KURTOSIS, tally.rows / _FEWEST_IN_TAIL)


def small_sample(evidence: Evidence) -> Iterator[Finding]:
    for owner, run in evidence.test_sets().items():
        if causes := list(_shortfalls(evidence, run)):
            yield Finding(
                code="small_sample",
                severity="warning",
                run=owner,
                title="The sample is small",
                message=_about(
                    owner, f"{listed(causes)}. Intervals can then cover the truth less often than they claim."
                ),
                advice="Treat the intervals as rough, and test on more data before a close call.",
            )
    heavy = [
        name
        for name, own in evidence.whole.tallies.items()
        if isinstance(own[0], RegressionTally) and _has_heavy_tails(own[0])
    ]
    if heavy:
        yield Finding(
            code="small_sample",
            severity="warning",
            run=heavy[0] if len(heavy) == 1 else None,
            title="A few large errors dominate",
            message=f"The errors of {listed(heavy)} have heavy tails, so MSE, RMSE and R² rest on a few "
            "rows and their intervals are too narrow.",
            advice="Look at those rows, and lean on MAE or the median error.",
        )


def rows_dropped(evidence: Evidence) -> Iterator[Finding]:
    dropped = {cause: rows for cause, rows in evidence.plan.dataset.dropped.items() if rows}
    if dropped:
        causes = listed([f"{counted(rows, 'row')} {cause}" for cause, rows in dropped.items()])
        yield Finding(
            code="rows_dropped",
            severity="warning",
            run=None,
            title="Rows were left out",
            message=f"Left out: {causes}.",
            advice="Check that they are not the hard ones: the values describe only the rows that remain.",
        )


CHECKS = (rows_dropped, small_sample, class_imbalance)
