"""Gates: `checks` decides each limit, `wording` says why, and `deciding` covers every run and slice."""

from reportgen.evaluation.conclude.gates.deciding import decide

__all__ = ["decide"]
