"""What page 1 says of the positive class and the threshold."""

from collections.abc import Iterator

from reportgen.formatting import percent
from reportgen.report.content.blocks import Fact
from reportgen.report.content.text import clipped
from reportgen.report.content.units import every_digit
from reportgen.results import DataSummary, StoredResults


def describe_positive_class(data: DataSummary) -> str:
    if data.positive is None:
        return ""
    share = percent(data.class_shares.get(data.positive, 0))
    whole = "their weight" if data.weighted else "them"
    return f"The positive class, {clipped(data.positive, 60)}, is {share} of {whole}."


def shared_threshold(results: StoredResults) -> Iterator[Fact]:
    threshold = results.runs[0].threshold
    if threshold is None or any(run.threshold != threshold for run in results.runs):
        return
    # Logits meet the threshold only after they become probabilities.
    scale = "score" if any(run.score_kind == "raw" for run in results.runs) else "probability"
    yield "Threshold", f"A {scale} of {every_digit(threshold)} or more counts as positive."
