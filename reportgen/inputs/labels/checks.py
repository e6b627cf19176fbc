"""Refuses labels that would give a plausible report of the wrong thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from reportgen.config import Settings
from reportgen.errors import DataError
from reportgen.inputs.columns.reader import continuous_fix
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import EXAMPLES, Problems, all_quoted, quoted
from reportgen.inputs.spelling import as_number, is_fraction
from reportgen.inputs.tables.values import Labels

_MOST_FRACTIONS = 20  # half stars and version numbers can be classes; more than these are measurements


@dataclass(frozen=True, eq=False)
class Seen:
    """One column of labels."""

    rows: Rows
    role: str
    labels: Labels
    spellings: dict[str, str]  # by key

    def fault(self, keys: set[str], what: str, fix: str) -> DataError:
        column = self.rows.column(self.role)
        return self.rows.table.fault(
            self.labels.rows_of(keys), column, lambda row: f"{quoted(self.labels.text(row))} {what}", fix
        )


def check_labels(seen: Sequence[Seen], settings: Settings, listed: dict[str, str]) -> None:
    """Stops after the first kind of fault, since the later kinds would only echo it."""
    kinds = [_continuous(seen, settings), _lookalikes(seen), _surplus(seen, settings), _foreign(seen)]
    for faults in [_unlisted(seen, settings, listed)] if listed else kinds:
        problems = Problems()
        for fault in faults:
            problems.add(fault)
        problems.check()


def _true_keys(seen: Sequence[Seen]) -> set[str]:
    return {key for one in seen if one.role == "y_true" for key in one.spellings}


def _unlisted(seen: Sequence[Seen], settings: Settings, listed: dict[str, str]) -> Iterator[DataError]:
    for one in seen:
        if unknown := one.spellings.keys() - listed.keys():
            fix = (
                continuous_fix(settings, one.role)
                if any(map(is_fraction, unknown))
                else "Correct it, or add it."
            )
            yield one.fault(unknown, f"is not in `classes`, which has {all_quoted(listed.values())}", fix)


def _continuous(seen: Sequence[Seen], settings: Settings) -> Iterator[DataError]:
    true = _true_keys(seen)
    for one in seen:
        fractions = set(filter(is_fraction, one.spellings))
        if one.role == "y_pred":
            fractions -= true
        elif len(fractions) <= _MOST_FRACTIONS and not (len(fractions) == one.rows.size > 3):
            continue
        if fractions:
            fix = f"{continuous_fix(settings, one.role)} If it is a class, list all the classes in `classes`."
            yield one.fault(fractions, f"is a continuous value, but a {settings.task} task needs labels", fix)


def _lookalikes(seen: Sequence[Seen]) -> Iterator[DataError]:
    """Such as cat and Cat, or 07 and 7. True values that use both 1.1 and 1.10 mean two classes."""
    true, first, count = _true_keys(seen), dict[str | Decimal, str](), 0
    for one in seen:
        for key in sorted(one.spellings, reverse=True):
            number = as_number(key)
            twin = first.setdefault(key.casefold() if number is None else number, key)
            if twin != key and (number is None or key not in true) and (count := count + 1) <= EXAMPLES:
                how = "letter case" if number is None else "how the number is written"
                fix = "Spell them alike, or list both in `classes` if they are different classes."
                yield one.fault({key}, f"differs from the label {quoted(twin)} only in {how}", fix)


def _surplus(seen: Sequence[Seen], settings: Settings) -> Iterator[DataError]:
    if settings.task != "binary":
        return
    pair: list[str] = []
    for one in seen:
        others = [key for key in one.spellings if key not in pair]
        if len(pair) + len(others) > 2:
            others.sort(key=lambda key: (-one.labels.count(key), key))
        pair, surplus = [*pair, *others][:2], [*pair, *others][2:]
        if surplus:
            fix = "Correct it, list it in read.missing_values, or use `task: multiclass`."
            yield one.fault(
                set(surplus), f"is a third label in a binary task, beside {all_quoted(pair)}", fix
            )


def _foreign(seen: Sequence[Seen]) -> Iterator[DataError]:
    """Predictions that share no label with the truth are in another code, such as indexes for names."""
    true = _true_keys(seen)
    for one in seen:
        if one.role != "y_pred" or not (true and one.spellings) or not true.isdisjoint(one.spellings):
            continue
        # One label may be absent from the other side by chance, but hardly as a number among words.
        kinds = [{as_number(key) is None for key in keys} for keys in (true, one.spellings)]
        if min(len(true), len(one.spellings)) > 1 or kinds[0].isdisjoint(kinds[1]):
            what = (
                f"and all other predictions are none of the true labels, which are {all_quoted(sorted(true))}"
            )
            fix = "Write both in the same labels."
            if all(key.startswith("[") for key in one.spellings):
                fix += " If these are lists of scores, name the column in columns.y_proba."
            yield one.fault(set(one.spellings), what, fix)
