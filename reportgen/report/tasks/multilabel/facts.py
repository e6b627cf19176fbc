"""What page 1 says of the labels, and of how the runs give them."""

from collections.abc import Iterator

from reportgen.formatting import counted, listed, number, percent, without_trailing_zeros
from reportgen.report.content.blocks import Fact
from reportgen.results import DataSummary, StoredResults


def describe_labels(data: DataSummary) -> str:
    shares = data.class_shares.values()
    rarest, commonest = percent(min(shares)), percent(max(shares))
    extent = rarest if rarest == commonest else f"{rarest} to {commonest}"
    whole = "their weight" if data.weighted else "them"
    per_row = without_trailing_zeros(number(sum(shares), 2))
    return f"{counted(len(shares), 'label')}, each on {extent} of {whole}; a row has {per_row} on average."


def threshold_facts(results: StoredResults) -> Iterator[Fact]:
    runs_by_threshold: dict[float, list[str]] = {}
    for run in results.runs:
        if run.threshold is not None:
            runs_by_threshold.setdefault(run.threshold, []).append(run.name)
    cuts = [
        f"{threshold:g}" if len(names) == len(results.runs) else f"{threshold:g} for {listed(names, 3)}"
        for threshold, names in runs_by_threshold.items()
    ]
    if cuts:
        yield "Threshold", f"A row gets each label whose score is at least {listed(cuts, 4)}."
