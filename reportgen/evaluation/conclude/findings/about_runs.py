"""Checks on what each run predicts."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from reportgen.evaluation.conclude.comparisons import gain, gain_interval
from reportgen.evaluation.conclude.findings.evidence import Evidence, quoted, shown
from reportgen.formatting import counted, listed, number, p_value, percent, with_interval
from reportgen.inference.calibration import calibration_p_value
from reportgen.inputs import RunData
from reportgen.metrics.binary_tally import BinaryTally
from reportgen.metrics.multiclass_tally import MulticlassTally
from reportgen.results import Comparison, Estimate, Finding, RunResult
from reportgen.results.verdicts import Severity, clearest_first, lost_slices

_ENOUGH_TO_SHOW_SKILL = 100
_ENOUGH_TO_DOUBT_PERFECTION = 20
# From these up, a value is not called useless just because a few positives or groups cannot prove it.
_SOME_MCC = 0.2
_SOME_AUC = 0.6
_TRIVIAL = "No better than a trivial guess"


def _auc(run: RunResult) -> Estimate | None:
    estimate = run.metrics.get("roc_auc") or run.metrics.get("roc_auc_macro")
    return estimate if estimate and estimate.value is not None else None


def _is_above(estimate: Estimate | None, chance: float) -> bool:
    return estimate is not None and estimate.low is not None and estimate.low > chance


def _is_inverted(evidence: Evidence, run: RunResult) -> bool:
    auc = _auc(run)
    if auc is None or auc.value is None:
        return False
    # On few rows the interval is widest near 0, so Mann and Whitney's spread under chance also counts.
    units = evidence.whole.samples[run.name].design.support(evidence.whole.tallies[run.name][0])
    by_chance = math.sqrt((2 * units + 1) / 12) / units
    return auc.value == 0 or (auc.high is not None and auc.high < 0.5) or auc.value < 0.5 - 2 * by_chance


def _trivial_labels(evidence: Evidence, run: RunResult) -> tuple[Severity, str, str] | None:
    accuracy, mcc, auc = run.metrics["accuracy"], run.metrics["mcc"], _auc(run)
    shares = evidence.shares(run.name)
    majority = float(shares.max())
    # A model tuned for recall can have real skill and less accuracy than the majority guess.
    if accuracy.value is None or mcc.value is None or _is_above(mcc, 0):
        return None
    # With a handful of positives the interval is wide, though the χ² statistic, n × MCC², rules out chance.
    if mcc.value * math.sqrt(evidence.whole.samples[run.name].design.effective_units) > 3:
        return None
    unproven = (
        run.rows >= _ENOUGH_TO_SHOW_SKILL and mcc.value < _SOME_MCC and not _is_above(accuracy, majority)
    )
    if accuracy.value > majority + 1e-12 and not unproven:
        return None
    guess = quoted(evidence.plan.dataset.classes[int(shares.argmax())])
    facts = (
        f"{run.name} is {percent(accuracy.value)} accurate, and always predicting {guess} is "
        f"{percent(majority)} accurate; its MCC is {shown(mcc)}."
    )
    if mcc.value >= _SOME_MCC:
        return "warning", f"{facts} These rows are too few to show skill.", "Test it on more data."
    if auc and _is_above(auc, 0.5):
        advice = f"Its scores do rank the rows (ROC AUC {number(auc.value or 0)}), so try another threshold."
        return "warning", f"{facts} These labels are useless.", advice
    return (
        "critical",
        f"{facts} On this evidence it is useless.",
        "Do not ship it. Check the labels, the features and the threshold.",
    )


def _trivial(evidence: Evidence, run: RunResult) -> tuple[Severity, str, str] | None:
    is_large = run.rows >= _ENOUGH_TO_SHOW_SKILL
    if r2 := run.metrics.get("r2"):
        if r2.value is None or (r2.value > 1e-9 and (r2.value > 0.05 or not is_large or _is_above(r2, 0))):
            return None
        outcome = "better" if r2.value < -1e-9 else "as well" if r2.value <= 1e-9 else "about as well"
        message = (
            f"{run.name} has an R² of {shown(r2)}: always predicting the mean does {outcome}. On "
            "this evidence it is useless."
        )
        return "critical", message, "Do not ship it. Check the target's units and the features."
    if run.metrics["accuracy"].value is not None:
        return _trivial_labels(evidence, run)
    auc = _auc(run)
    if auc is None or _is_above(auc, 0.5) or _is_inverted(evidence, run):
        return None
    if (auc.value or 0) > (_SOME_AUC if is_large else 0.5):
        return None
    return (
        "critical",
        f"{run.name} has a ROC AUC of {shown(auc)}, and chance has 0.5.",
        "Do not ship it. Check the score column and the features.",
    )


def no_better_than_trivial(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        if found := _trivial(evidence, run):
            severity, message, advice = found
            yield Finding(
                code="no_better_than_trivial",
                severity=severity,
                run=run.name,
                title=_TRIVIAL,
                message=message,
                advice=advice,
            )


def scores_inverted(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        if (auc := _auc(run)) and _is_inverted(evidence, run):
            yield Finding(
                code="scores_inverted",
                severity="critical",
                run=run.name,
                title="The scores seem inverted",
                message=f"{run.name} has a ROC AUC of {shown(auc)}, below the 0.5 of chance. Scores are "
                "never flipped for you.",
                advice="Check `positive`, and that the score column belongs to that class.",
            )


def class_never_predicted(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        if run.confusion is None:
            continue
        counts = np.array(run.confusion.counts)
        missed = np.flatnonzero(counts.any(axis=1) & ~counts.any(axis=0)).tolist()
        if missed:
            names = listed([quoted(run.confusion.labels[index]) for index in missed])
            rows = counted(sum(run.classes[index].rows for index in missed), "row")
            yield Finding(
                code="class_never_predicted",
                severity="warning",
                run=run.name,
                title="A class is never predicted",
                message=f"{run.name} never predicts {'class' if len(missed) == 1 else 'classes'} "
                f"{names}, true in {rows}.",
                advice="Change the threshold, or give rare classes more weight in training.",
            )


def miscalibrated(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        tally, ece = evidence.whole.tallies[run.name][0], run.metrics.get("ece")
        if ece is None or ece.value is None or not isinstance(tally, BinaryTally | MulticlassTally):
            continue
        # An error of 0.03 is nothing at even odds, and gross when one row in a hundred is positive.
        matters = (
            min(0.05, float(evidence.shares(run.name).min()) / 4 or 0.05)
            if isinstance(tally, BinaryTally)
            else 0.05
        )
        if ece.value < matters:
            continue
        p = calibration_p_value(tally, evidence.whole.samples[run.name].design)
        if p < 0.001:
            bins = tally.calibration
            worst = int((bins.share * np.abs(bins.observed - bins.predicted)).argmax())
            outcome = "it happens" if isinstance(tally, BinaryTally) else "it is right"
            yield Finding(
                code="miscalibrated",
                severity="warning",
                run=run.name,
                title="The probabilities are miscalibrated",
                message=f"Where {run.name} says {percent(bins.predicted[worst])}, {outcome} "
                f"{percent(bins.observed[worst])} of the time "
                f"(calibration error {number(ece.value)}, {p_value(p)}).",
                advice="Recalibrate on held-out rows before anyone acts on the probabilities.",
            )


def suspiciously_perfect(evidence: Evidence) -> Iterator[Finding]:
    task = evidence.plan.settings.task
    keys = {"binary": ("roc_auc", "mcc"), "multiclass": ("mcc",), "regression": ("r2",)}[task]
    for run in evidence.runs:
        values = {key: run.metrics[key].value or 0.0 for key in keys}
        key = max(keys, key=values.__getitem__)
        tally = evidence.whole.tallies[run.name][0]
        if values[key] >= 0.9995 and run.rows >= _ENOUGH_TO_DOUBT_PERFECTION and tally.support >= 5:
            yield Finding(
                code="suspiciously_perfect",
                severity="warning",
                run=run.name,
                title="Suspiciously perfect",
                message=f"{run.name} scores {number(values[key], 4)} on "
                f"{evidence.plan.phrase(evidence.plan.metrics[key])}, over {counted(run.rows, 'row')}.",
                advice="Check for a feature that leaks the target, and for test rows in the training data.",
            )


def _are_identical(first: RunData, second: RunData) -> bool:
    return (
        len(first.trainings) == len(second.trainings)
        and (first.truth is second.truth or np.array_equal(first.truth.y, second.truth.y))
        and all(
            a is b or (a is not None and b is not None and np.array_equal(a, b))
            for one, other in zip(first.trainings, second.trainings, strict=True)
            for a, b in ((one.predicted, other.predicted), (one.score, other.score))
        )
    )


def identical_runs(evidence: Evidence) -> Iterator[Finding]:
    named = set()
    for first, second in combinations(evidence.plan.dataset.runs, 2):
        if second.name not in named and _are_identical(first, second):
            named.add(second.name)
            yield Finding(
                code="identical_runs",
                severity="warning",
                run=second.name,
                title="Two runs are identical",
                message=f"{second.name} predicts exactly what {first.name} does, on every row.",
                advice="Check that the config names the right files, and that the change took effect.",
            )


def slice_regression(evidence: Evidence) -> Iterator[Finding]:
    plan = evidence.plan
    won = {(c.run, c.metric) for c in evidence.comparisons if c.slice is None and c.verdict == "better"}
    by_run: dict[str, list[Comparison]] = {}
    for c in lost_slices(evidence.comparisons):
        if c.metric in (plan.primary.key, *plan.gated):
            by_run.setdefault(c.run, []).append(c)
    for name, own in by_run.items():
        losses = clearest_first(own, plan.primary.key)
        worst, metric = losses[0], plan.metrics[losses[0].metric]
        assert worst.low is not None and worst.high is not None
        size = with_interval(-gain(worst.difference, metric), *gain_interval(-worst.high, -worst.low, metric))
        overall = "better" if (name, worst.metric) in won else "not clearly worse"
        others = [label for label in dict.fromkeys(str(c.slice) for c in losses) if label != worst.slice]
        yield Finding(
            code="slice_regression",
            severity="warning",
            run=name,
            title="Worse in a slice",
            message=f"{name} is worse than {worst.against} in {worst.slice}, on {plan.phrase(metric)} "
            f"by {size}, though {overall} overall."
            + (f" It also loses in {listed(others, 3)}." if others else ""),
            advice="Look at those rows before you ship it, or gate the slice.",
        )


CHECKS = (
    scores_inverted,
    no_better_than_trivial,
    slice_regression,
    suspiciously_perfect,
    identical_runs,
    class_never_predicted,
    miscalibrated,
)
