"""Taking rows from each array of a batch."""

import numpy as np


def take_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take `rows` [B, M] of `values` [B, N, ...]. A flat `take` beats fancy indexing."""
    batch, size = values.shape[:2]
    flat = values.reshape(batch * size, *values.shape[2:])
    return flat.take(rows + np.arange(0, batch * size, size)[:, None], axis=0)
