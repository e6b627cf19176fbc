"""Tables that describe the same rows: what they must agree on, and which rows they all have."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Mask
from reportgen.config import Settings
from reportgen.errors import DataError
from reportgen.formatting import counted
from reportgen.inputs.columns.ids import Ids
from reportgen.inputs.columns.rows import Rows, is_slice
from reportgen.inputs.pairing.matching import Match, check_unique, match
from reportgen.inputs.problems import Problems, quoted
from reportgen.inputs.tables.arrow import to_mask
from reportgen.inputs.tables.values import Column, Numbers, differing

_OWN_ROLES = ("y_pred", "y_score", "fold")  # every other role describes the test set, and not the run
_MOST_CAUSES = 10


@dataclass(frozen=True, eq=False)
class Member:
    rows: Rows
    order: Codes | None  # as in Match

    def aligned(self, role: str) -> Column:
        column = self.rows.values[role]
        return column if self.order is None else column.take(self.order)

    def gap(self, role: str) -> Mask:
        gap = self.rows.gaps[role]
        return gap if self.order is None else gap[self.order] & (self.order >= 0)

    def take(self, role: str, kept: Codes | None) -> Column:
        """Hands the column over, so that no second copy stays in memory."""
        column = self.rows.values.pop(role)
        rows = self.order if kept is None else kept if self.order is None else self.order[kept]
        return column if rows is None else column.take(rows)


@dataclass
class Selection:
    kept: Codes | None  # None when all are
    dropped: dict[str, int] = field(default_factory=dict)
    weightless: int = 0


class TestSet:
    """Rows are numbered as in the reference: the truth file, or else the baseline's."""

    __test__ = False

    def __init__(self, reference: Rows, settings: Settings, problems: Problems) -> None:
        self.reference, self._settings = reference, settings
        self.members = [Member(reference, None)]
        self.facts: dict[str, tuple[Column, Member]] = {}
        self.ids = reference.ids
        self._can_pair = False
        self._within = np.ones(reference.size, dtype=bool)
        self._strays: dict[str, pa.Array] = {}
        self._ids_by_position: tuple[Ids, str] | None = None
        with problems.gathered():
            if settings.align != "position":
                check_unique(reference)
            self._can_pair = True
        self._merge_facts(self.members[0], None, problems)

    def add(self, rows: Rows, problems: Problems, *, subset: bool = False) -> Member:
        """With `subset`, the reference's rows that this table lacks are no part of the test set."""
        member = Member(rows, None)
        with problems.gathered():
            if not self._can_pair:
                check_unique(rows)
                return member
            found = match(self.reference, rows, self._settings, self._within & (not subset))
            member = Member(rows, found.order)
            self.members.append(member)
            self._note_ids(rows, found)
            if subset and found.order is not None:
                self._within = found.order >= 0
            self._merge_facts(member, found, problems)
        rows.ids, rows.possible_ids, rows.first_column = None, [], None  # large, and no longer needed
        return member

    def _note_ids(self, rows: Rows, found: Match) -> None:
        if found.strays:
            self._strays[rows.shown] = found.strays.values
        if found.ours:
            self.ids = found.ours
            if "id" not in rows.roles.columns:
                rows.roles.columns["id"] = found.ours.column
                rows.roles.guessed.add("id")
        elif rows.ids and self._settings.align != "position":
            ids, shown = self._ids_by_position = self._ids_by_position or (rows.ids, rows.shown)
            if not ids.equals(rows.ids):
                raise DataError(
                    f"{rows.shown}: its ids are not in the order of those in {shown}, and "
                    f"{self.reference.shown} has none to pair them by. Give every file an id column."
                )

    def _merge_facts(self, member: Member, found: Match | None, problems: Problems) -> None:
        for role in [role for role in member.rows.values if role not in _OWN_ROLES]:
            theirs = member.aligned(role)
            ours, owner = self.facts.setdefault(role, (theirs, member))
            if owner is member or found is None:
                continue
            differs = differing(ours, theirs) & self._present(owner) & self._present(member)
            if differs.any() and not is_slice(role):
                differs &= ~ours.missing() & ~theirs.missing()  # a gap has its own message
            if differs.any():
                problems.add(self._disagreement(role, differs, member, found))

    def _disagreement(self, role: str, differs: Mask, member: Member, found: Match) -> DataError:
        (ours, owner), theirs = self.facts[role], member.rows.values[role]
        order = np.arange(len(differs)) if member.order is None else member.order
        reference_row = np.full(member.rows.size, -1)
        reference_row[order[differs]] = np.flatnonzero(differs)

        def what(row: int) -> str:
            at = int(reference_row[row])
            whose = f"the id {quoted(found.ours.texts.text(at))}" if found.ours else "this row"
            return (
                f"{whose} has {quoted(theirs.text(row))}, but {quoted(ours.text(at))} in {owner.rows.shown}"
            )

        fix = (
            "Paired files must agree on it. Correct one, or use `align: independent` for different test sets."
        )
        if not found.ours:
            fix += " The rows were paired by position: if their order differs, give each file an id column."
        return member.rows.table.fault(reference_row >= 0, member.rows.column(role), what, fix)

    def _present(self, member: Member) -> Mask:
        return self._within if member.order is None else self._within & (member.order >= 0)

    def _weighty(self) -> Mask:
        if "weight" not in self.facts:
            return self._within
        weight = self.facts["weight"][0]
        assert isinstance(weight, Numbers)
        return self._within & np.not_equal(weight.values, 0)

    def select(self) -> Selection:
        """Each row that is left out counts once, under the first cause that applies."""
        keep = self._weighty().copy()
        selection = Selection(None, weightless=int(self._within.sum() - keep.sum()))

        def count(cause: str, rows: int) -> None:
            if rows:
                if cause not in selection.dropped and len(selection.dropped) >= _MOST_CAUSES:
                    cause = "for like reasons in other files"
                selection.dropped[cause] = selection.dropped.get(cause, 0) + rows

        def drop(cause: str, rows: Mask) -> None:
            count(cause, int((keep & rows).sum()))
            keep[rows] = False

        for member in self.members:
            if member.order is not None:
                drop(f"not in {member.rows.shown}", member.order < 0)
            for role in member.rows.gaps:
                name = member.rows.column(role)
                drop(f"with no {name or 'id'} in {member.rows.shown}", member.gap(role))
            if (
                member.order is not None
                and "id" in member.rows.gaps
                and self._settings.align == "independent"
            ):
                count(f"with no id in {member.rows.shown}", int(member.rows.gaps["id"].sum()))
        earlier: list[pa.Array] = []
        for shown, strays in self._strays.items():
            seen = to_mask(pc.is_in(strays, pa.concat_arrays(earlier))).sum() if earlier else 0
            count(f"in {shown} but not in {self.reference.shown}", len(strays) - int(seen))
            earlier.append(strays)
        if not keep.any():
            causes = [f"{counted(rows, 'row')} {cause}" for cause, rows in selection.dropped.items()]
            causes += (
                [f"{counted(selection.weightless, 'row')} of weight zero"] if selection.weightless else []
            )
            raise DataError(
                f"{self.reference.shown}: no row is left to evaluate ({', '.join(causes)}). Check them."
            )
        selection.kept = None if keep.all() else np.flatnonzero(keep)
        return selection

    def predicted_by(self, trainings: list[Member]) -> Mask:
        """The rows with a true value that all these tables predict."""
        predicted = self._weighty() & ~self.facts["y_true"][0].missing()
        for member in trainings:
            predicted &= self._present(member)
            for role in {"y_pred", "y_score"} & set(member.rows.gaps):
                predicted &= ~member.gap(role)
        return predicted
