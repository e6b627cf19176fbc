"""The example configs that ship with the project."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CONFIGS = sorted(ROOT.glob("configs/*.yaml"))
WITH_PLUGIN = [
    ROOT / "configs/with_plugin/own_metrics.yaml",
    "--plugin",
    ROOT / "configs/with_plugin/metrics.py",
]
# Each report's folder is named after its config.
SAMPLES = [*(config.stem for config in CONFIGS), "own_metrics", "nightly-trend"]
