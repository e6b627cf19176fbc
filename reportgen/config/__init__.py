"""YAML to frozen, validated settings."""

from reportgen.config.limits import MAX_CLASSES, MAX_RUNS
from reportgen.config.loading import load_config
from reportgen.config.located import Config
from reportgen.config.problems import suggestion
from reportgen.config.schema import config_schema
from reportgen.config.settings import (
    Align,
    Columns,
    Cost,
    Gate,
    Interpretability,
    Layout,
    Margin,
    Mlflow,
    OperatingPoints,
    Read,
    Reading,
    Report,
    Run,
    ScalingPoint,
    ScoreKind,
    Section,
    Settings,
    Slice,
)

__all__ = [
    "MAX_CLASSES",
    "MAX_RUNS",
    "Align",
    "Columns",
    "Config",
    "Cost",
    "Gate",
    "Interpretability",
    "Layout",
    "Margin",
    "Mlflow",
    "OperatingPoints",
    "Read",
    "Reading",
    "Report",
    "Run",
    "ScalingPoint",
    "ScoreKind",
    "Section",
    "Settings",
    "Slice",
    "config_schema",
    "load_config",
    "suggestion",
]
