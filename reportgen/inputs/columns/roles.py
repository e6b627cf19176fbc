"""Which column of a table plays which role: as the config says, by default, by layout, or as is plain."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from reportgen.config import MAX_CLASSES, Layout, Reading, ScoreKind, Settings
from reportgen.errors import DataError
from reportgen.inputs.columns.header import Header
from reportgen.inputs.columns.layouts import COMMON, DEFAULT_PREFIX, VAGUE_SCORES, names_of, recognise
from reportgen.inputs.problems import Problems
from reportgen.inputs.spelling import folded, label_key
from reportgen.inputs.tables.table import Table

# A run's first file is "main". Its other trainings and its stress files are "extra".
Purpose = Literal["truth", "main", "extra"]
_PREDICTIONS = {"binary": "y_pred or y_score", "multiclass": "y_pred or y_proba", "regression": "y_pred"}


@dataclass
class Roles:
    columns: dict[str, str] = field(default_factory=dict)  # role: column
    y_proba: dict[str, str] = field(default_factory=dict)  # class, as the header spells it: column
    slices: dict[str, str] = field(default_factory=dict)  # as the config spells it: column
    possible_ids: list[str] = field(default_factory=list)
    first_column: str | None = None
    score_kind: ScoreKind = "probability"
    guessed: set[str] = field(default_factory=set)
    recognised: Layout | None = None

    @property
    def has_scores(self) -> bool:
        return "y_score" in self.columns or bool(self.y_proba)

    def described(self) -> dict[str, str]:
        names = list(self.y_proba.values())
        shown = names if len(names) <= 4 else [*names[:2], "…", names[-1]]
        columns = {role: column or "(index)" for role, column in self.columns.items()}
        return columns | ({"y_proba": ", ".join(shown)} if names else {})


@dataclass(frozen=True)
class Known:
    """What the truth file has shown so far."""

    column: str | None = None
    labels: Collection[str] = ()


class RoleFinder:
    def __init__(
        self, table: Table, settings: Settings, reading: Reading, purpose: Purpose, known: Known
    ) -> None:
        self._header, self._settings, self._reading = Header(table), settings, reading
        self._purpose, self._known = purpose, known
        self._roles = Roles(score_kind=reading.score_kind or "probability")
        columns = reading.columns
        self._told = bool(columns.y_pred or columns.y_score or columns.y_proba)
        if not (purpose == "truth" or reading.layout or self._told):
            self._roles.recognised = recognise(table.names)
        layout = reading.layout or self._roles.recognised
        self._layout = names_of(layout, () if purpose == "truth" else table.names)

    def true_column(self) -> str:
        self._find_named()
        self._find_truth()
        return self._roles.columns["y_true"]

    def find(self) -> Roles:
        self._find_named()
        roles, header = self._roles, self._header
        if self._purpose == "truth" or not self._settings.truth:
            self._find_truth()
        else:
            header.first(["y_true"])  # never to be taken for a prediction
        if self._purpose != "truth":
            self._find_predictions()
            self._refuse_truth_as_prediction()
        named_ids = {folded(run.columns.id) for run in self._settings.runs if run.columns.id}
        of_other_runs = [name for name in header.free if folded(name) in named_ids]
        roles.possible_ids = list(dict.fromkeys([*of_other_runs, *header.possible_ids()]))
        first = next((name for name in header.table.names if name != header.table.index), None)
        roles.first_column = first if first in header.free and first not in roles.possible_ids else None
        return roles

    def _refuse_truth_as_prediction(self) -> None:
        """The config's own check cannot see that two spellings find one column."""
        columns = self._roles.columns
        for role in ("y_pred", "y_score"):
            if role in columns and columns[role] == columns.get("y_true"):
                raise DataError(
                    f"{self._header.table.shown}: the column {columns[role]!r} is both y_true and {role}, so "
                    "the true values would be scored against themselves. Name another column."
                )

    def _assign(self, role: str, column: str | None, *, guessed: bool = False) -> None:
        if column is not None and role not in self._roles.columns:
            self._roles.columns[role] = column
            self._roles.guessed |= {role} if guessed else set()

    def _find_named(self) -> None:
        """Weights, groups, folds and slices may be in another file, so their absence is judged later."""
        settings, header, problems = self._settings, self._header, Problems()
        required = ["id"] if settings.align != "position" else []
        optional = ["id"] if self._purpose == "extra" else ["id", "weight", "group", "fold"]
        if self._purpose == "truth" or not settings.truth:
            (optional if self._purpose == "extra" else required).append("y_true")
        if self._purpose != "truth":
            required += ["y_pred", "y_score"]
        for role in dict.fromkeys(required + optional):
            with problems.gathered():
                if name := getattr(self._reading.columns, role):
                    found = (
                        header.required(name, f"columns.{role}") if role in required else header.named(name)
                    )
                    self._assign(role, found)
        if self._purpose != "truth":
            with problems.gathered():
                self._find_named_classes()
        if self._purpose != "extra":
            lookup = Header(header.table)  # a slice's column may have a role as well
            found_slices = {entry.column: lookup.named(entry.column) for entry in settings.slices}
            self._roles.slices = {name: column for name, column in found_slices.items() if column is not None}
        problems.check()
        if "id" not in self._roles.columns:
            self._assign("id", header.first([*self._layout.id, "id"]))

    def _find_named_classes(self) -> None:
        header, named = self._header, self._reading.columns.y_proba
        if isinstance(named, dict):
            self._roles.y_proba = {
                label: header.required(name, "columns.y_proba") for label, name in named.items()
            }
        elif named and (column := header.named(named)) is not None:
            self._assign("y_score", column)
        elif named:
            # The prefix `p` also starts `prediction`.
            self._assign("y_pred", header.first(["y_pred", *self._layout.y_pred]))
            taken = set(map(folded, COMMON.y_pred))
            found = {
                label: name for label, name in header.prefixed(named).items() if folded(name) not in taken
            }
            self._take_classes(found)
            if not found:
                raise header.lacks(f"the prefix {named!r} in columns.y_proba", "Correct the prefix.")

    def _find_truth(self) -> None:
        header, roles = self._header, self._roles
        if "y_true" in roles.columns or self._reading.columns.y_true:
            return
        self._assign("y_true", header.first(["y_true", *self._layout.y_true]))
        if "y_true" not in roles.columns:
            names = [name for name in COMMON.y_true if name not in map(folded, self._layout.y_pred)]
            self._assign("y_true", header.clear_candidate(names, "y_true"), guessed=True)
        if "y_true" not in roles.columns and (self._purpose == "truth" or self._layout.keeps_target_name):
            self._assign("y_true", self._sole_column(), guessed=True)
        if "y_true" not in roles.columns and self._purpose != "extra":
            other = "" if self._purpose == "truth" else ", or give their own file as `truth`"
            raise header.lacks(
                "the true values", f"Name it in columns.y_true (with no config, --y-true){other}."
            )

    def _sole_column(self) -> str | None:
        """As in Kaggle's files, which have an id, a value, and in a solution a Usage column."""
        others = {*self._header.possible_ids(), *self._roles.slices.values(), *self._layout.all()}
        own = (".", *filter(None, self._layout.prefixes))
        others |= {name for name in self._header.free if name.startswith(own)}
        left = [name for name in self._header.free if name not in others and folded(name) != "usage"]
        is_solution = "usage" in map(folded, self._header.free) and "id" not in self._roles.columns
        if is_solution and len(left) == 2 and not self._header.possible_ids():
            left = left[1:]  # the id comes first, whatever its name
        return self._header.claim(left[0]) if len(left) == 1 else None

    def _find_predictions(self) -> None:
        header, roles, layout = self._header, self._roles, self._layout
        if "y_pred" not in roles.columns:
            self._assign("y_pred", header.first(["y_pred", *layout.y_pred]))
        if self._settings.task != "regression" and not roles.has_scores:
            self._find_scores()
        if layout.score_kind and folded(roles.columns.get("y_score", "")) in map(folded, layout.y_score):
            roles.score_kind = self._reading.score_kind or layout.score_kind
        # Beside a column that the config picks, the others may be another model's.
        if not self._told or roles.score_kind == "confidence":
            self._guess_predictions()
        if "y_pred" not in roles.columns and not roles.has_scores:
            wanted = _PREDICTIONS[self._settings.task]
            raise header.lacks("the predictions", f"Name it in `columns`, as {wanted}.")

    def _guess_predictions(self) -> None:
        header, roles = self._header, self._roles
        labels_known = "y_pred" in roles.columns
        cuts_scores = self._reading.threshold is not None and roles.has_scores
        if not labels_known and (not cuts_scores or roles.score_kind == "confidence"):
            self._assign("y_pred", header.clear_candidate(COMMON.y_pred, "y_pred"), guessed=True)
        if self._settings.task != "regression" and not roles.has_scores:
            self._guess_scores(labels_known=labels_known and roles.score_kind != "confidence")
        if self._known.column and "y_pred" not in roles.columns and not roles.has_scores:
            self._assign("y_pred", header.first([self._known.column]) or self._sole_column(), guessed=True)

    def _find_scores(self) -> None:
        header, roles, layout = self._header, self._roles, self._layout
        if self._settings.task == "multiclass":
            self._take_classes(header.prefixed(DEFAULT_PREFIX))
        if not roles.has_scores:
            self._assign("y_score", header.first(["y_score", "y_proba"]))
        if not roles.has_scores:
            self._take_classes(header.prefixed(DEFAULT_PREFIX))
        for prefix in layout.prefixes:
            if not roles.has_scores:
                self._take_classes(
                    header.prefixed(prefix) if prefix.endswith("_") else self._of_classes(prefix)
                )
        if not roles.has_scores:
            self._assign("y_score", header.first(layout.y_score))

    def _guess_scores(self, *, labels_known: bool) -> None:
        names = [name for name in COMMON.y_score if not (labels_known and name in VAGUE_SCORES)]
        if self._settings.task == "binary":
            self._assign("y_score", self._header.clear_candidate(names, "y_score"), guessed=True)
            if self._roles.has_scores:
                return
        sets = [found for prefix in COMMON.prefixes if (found := self._of_classes(prefix))]
        if not sets and self._known.column and "y_pred" not in self._roles.columns:
            # Kaggle's submissions have Status_C and Status_D for the solution's Status.
            found = self._of_classes(f"{self._known.column}_")
            sets = [found] if len(found) > 1 else []
        if len(sets) > 1:
            examples = " or ".join(repr(next(iter(found.values()))) for found in sets)
            raise DataError(
                f"{self._header.table.shown}: the probabilities could be in the columns like {examples}. "
                "Give their prefix in columns.y_proba."
            )
        if sets:
            self._take_classes(sets[0])
            self._roles.guessed.add("y_proba")
        elif self._settings.task == "multiclass":
            self._assign("y_score", self._header.clear_candidate(names, "y_proba"), guessed=True)

    def _of_classes(self, prefix: str) -> dict[str, str]:
        """The columns with a prefix that other columns may share, if they are named after classes."""
        found = self._header.prefixed(prefix)
        fewest = 1 if prefix.endswith("_") and self._settings.task == "binary" else 2
        if len(found) < fewest:
            return {}
        matching = {label: name for label, name in found.items() if folded(label_key(label)) in self._labels}
        if matching and self._settings.task == "multiclass" and prefix.endswith("_"):
            return found  # a class may be absent from the test set
        if matching and prefix and all(label.isdigit() for label in matching):
            matching = {label: name for label, name in found.items() if label.isdigit()}
        return matching if len(matching) >= fewest else {}

    def _take_classes(self, columns: dict[str, str]) -> None:
        self._roles.y_proba = {label: self._header.claim(column) for label, column in columns.items()}

    @cached_property
    def _labels(self) -> set[str]:
        settings = self._settings
        labels = [*(settings.classes or ()), *self._known.labels, *filter(None, [settings.positive])]
        columns = [self._roles.columns[role] for role in ("y_true", "y_pred") if role in self._roles.columns]
        if columns and not settings.classes:
            with Problems().gathered():  # the full read reports any fault
                cells = self._header.table.read([(column, "label") for column in columns])
                for column in columns:
                    labels += cells.labels(column, MAX_CLASSES, "").spellings
        return {folded(label_key(label)) for label in labels}
