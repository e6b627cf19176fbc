"""Three binary runs of any size, written piece by piece: python large_data.py ROWS FOLDER.

They are like those of `data.py`, with a slice column, and each has its ids in an order of its own.
"""

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import yaml
from scipy.special import expit, ndtri

SKILLS = (1.0, 1.1, 1.2)
REGIONS = pa.array([f"region {number}" for number in range(4)])
PIECE = 2**20


def _uniform(ids: np.ndarray, stream: int) -> np.ndarray:
    """A number from 0 to 1 that depends on the id alone, so that every file agrees on it (SplitMix64)."""
    bits = (ids.view(np.uint64) * np.uint64(8) + np.uint64(stream)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return ((bits >> np.uint64(12)) + 0.5) / 2**52


def _piece(ids: np.ndarray, run: int) -> pa.Table:
    skill, y = SKILLS[run], (_uniform(ids, 0) < 0.1).astype(np.int8)
    signal = skill * y + 0.8 * ndtri(_uniform(ids, 1)) + 0.6 * ndtri(_uniform(ids, 3 + run))
    region = pa.DictionaryArray.from_arrays((_uniform(ids, 2) * len(REGIONS)).astype(np.int8), REGIONS)
    score = expit(skill * signal - skill**2 / 2 - np.log(9))
    return pa.table({"id": ids, "y_true": y, "y_score": score, "region": region})


def _write_run(rows: int, folder: Path, run: int) -> str:
    # A step that shares no factor with the rows visits every id once, and scatters neighbours widely.
    step = int(rows * (0.618, 0.414, 0.732)[run])
    while math.gcd(step, rows) > 1:
        step += 1
    name, schema = f"run_{run}.parquet", _piece(np.arange(1), run).schema
    with pyarrow.parquet.ParquetWriter(folder / name, schema, use_dictionary=["y_true", "region"]) as writer:
        for start in range(0, rows, PIECE):
            ids = (start * step % rows + np.arange(min(PIECE, rows - start)) * step) % rows
            writer.write_table(_piece(ids, run))
    return name


def write(rows: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        names = list(pool.map(partial(_write_run, rows, folder), range(len(SKILLS))))
    runs = [{"name": Path(name).stem, "predictions": name} for name in names]
    # Written last, so that its presence means that the data is whole.
    (folder / "config.yaml").write_text(
        yaml.safe_dump({"task": "binary", "slices": ["region"], "runs": runs})
    )


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
