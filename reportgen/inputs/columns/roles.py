"""The roles that a table's columns play."""

from dataclasses import dataclass, field

from reportgen.config import Layout, ScoreKind
from reportgen.errors import Remedy
from reportgen.inputs.problems import quoted

TEST_SET_ROLES = ("y_true", "weight", "group", "series", "time", "repetition")
_MOST_SHOWN = 4  # of a set's columns
_HOLDS = {
    "id": "{} identifies a row",
    "y_true": "{} holds the true values",
    "y_pred": "{} holds the predictions",
    "y_score": "{} holds the scores",
    "y_proba": "the columns that start with {} hold the classes' probabilities",
}


def slice_role(column: str) -> str:
    return f"slice {column}"


def is_slice(role: str) -> bool:
    return role.startswith(slice_role(""))


def describes_test_set(role: str) -> bool:
    """Paired tables must agree on such a column."""
    return role in TEST_SET_ROLES or is_slice(role)


def is_prediction(role: str) -> bool:
    return not describes_test_set(role) and role not in ("id", "fold")


def column_remedy(role: str, column: str, path: str | None = None) -> Remedy:
    condition = _HOLDS.get(role, "you meant {}").format(quoted(column))
    return Remedy(f"columns.{role}", column, condition, path)


@dataclass
class Roles:
    columns: dict[str, str] = field(default_factory=dict)  # role: column
    # The roles that take several columns, as y_proba takes one for each class. role: {name: column}
    column_sets: dict[str, dict[str, str]] = field(default_factory=dict)
    slices: dict[str, str] = field(default_factory=dict)  # as the config spells it: column
    possible_ids: list[str] = field(default_factory=list)
    first_column: str | None = None  # when it has no role, and so may be an id
    unpacked: list[str] = field(default_factory=list)  # columns from whose cells others were made
    score_kind: ScoreKind = "probability"
    guessed: set[str] = field(default_factory=set)  # roles
    recognised: Layout | None = None  # a layout that the header gave away

    def has(self, role: str) -> bool:
        return role in self.columns or role in self.column_sets

    @property
    def y_proba(self) -> dict[str, str]:
        """Each class, as the header spells it, and its column."""
        return self.column_sets.get("y_proba", {})

    @property
    def has_scores(self) -> bool:
        return self.has("y_score") or self.has("y_proba")

    @property
    def has_predictions(self) -> bool:
        return any(map(is_prediction, [*self.columns, *self.column_sets]))

    def described(self) -> dict[str, str]:
        """Each role's column or columns, for a reader."""
        described = {role: column or "(index)" for role, column in self.columns.items()}
        for role, column_set in self.column_sets.items():
            names = list(column_set.values())
            if len(names) > _MOST_SHOWN:
                names = [*names[:2], "…", names[-1]]
            described[role] = ", ".join(names)
        return described
