"""Builds the ten sample nights into a new history, as a nightly job would have: replay_nights.py OUT_DIR."""

import os
import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

import reportgen
from reportgen.cli import main

SAMPLES = Path(__file__).resolve().parent
CONFIG = SAMPLES.parent / "configs" / "with_history" / "nightly.yaml"


def set_clock(when: datetime) -> None:
    os.environ["SOURCE_DATE_EPOCH"] = str(int(when.timestamp()))


def replay(out: Path) -> int:
    *earlier, latest = sorted(path.name for path in (SAMPLES / "nightly").glob("night_*"))
    now = datetime.now(UTC)
    history = out / "history"
    shutil.rmtree(history, ignore_errors=True)
    text = CONFIG.read_text(encoding="utf-8").replace("../../sample_runs", SAMPLES.as_posix())
    for index, night in enumerate(earlier):
        set_clock(now - timedelta(days=len(earlier) - index))
        results = reportgen.evaluate(yaml.safe_load(text.replace(latest, night)), history=history)
        print(f"Replayed {night}: gates {results.outcome}", file=sys.stderr)
    set_clock(now)
    flags = ["--out", str(out), "--format", "html,pdf,json,md,junit", "--history", str(history)]
    return main(["build", str(CONFIG), *flags])


if __name__ == "__main__":
    sys.exit(replay(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
