"""What `discover` searched, and the weak slices that the held-back rows confirmed."""

from reportgen.results.base import Estimate, Stored


class WeakSlice(Stored):
    rule: str  # such as "age ≥ 60 and plan = pro"
    columns: list[str]
    rows: int  # of the whole test set
    held_back_rows: int  # both estimates rest on held-back rows alone, which the search never saw
    metric: str
    against: str | None = None  # the baseline, if this is where the run loses to it
    estimate: Estimate  # the run's, in the slice
    reference: Estimate  # the run's in no weak slice or, with `against`, the baseline's in the slice


class Discovery(Stored):
    runs: list[str]  # none, if the rows did not allow a search
    columns: list[str]
    passed_over: dict[str, str] = {}  # column: why
    searched_rows: int
    held_back_rows: int
    tested: int  # how many rules the search proposed
