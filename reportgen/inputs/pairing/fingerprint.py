"""A short name for a test set, whatever the order of its rows. History records store it: keep it stable."""

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes, Floats
from reportgen.inputs.columns.ids import fingerprints

_BLOCK = 2**16
_MIXER = np.uint64(0xD6E8FEB86659FD93)


def fingerprint(
    ids: pa.Array | None, y: Codes | Floats, classes: Sequence[str], weight: Floats | None
) -> str:
    """With no ids, a row's position stands for its id."""
    # By name, since a class's code shifts when a run predicts a new one.
    labels = np.array([zlib.crc32(name.encode()) for name in classes], dtype=np.float64)
    total = 0
    for start in range(0, len(y), _BLOCK):
        block = slice(start, min(start + _BLOCK, len(y)))
        rows = (
            np.arange(block.start, block.stop, dtype=np.uint64) if ids is None else fingerprints(ids[block])
        )
        true = labels.take(y[block].astype(np.intp)) if classes else y[block]
        for values in (true, None if weight is None else weight[block]):
            if values is not None:
                rows = rows * _MIXER + (values + 0.0).view(np.uint64)
                for _ in range(2):
                    rows = (rows ^ rows >> np.uint64(32)) * _MIXER
        total += int(rows.sum())
    return f"{total % 2**64:016x}"
