"""Convert strings to a flat array of code points, which Numba functions can read."""

import numpy as np
import polars as pl


def encode_code_points(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Concatenate the code points of `texts`.

    Returns
    -------
    code_points : numpy.ndarray
        int32.
    offsets : numpy.ndarray
        Shape (texts + 1,). Text i is ``code_points[offsets[i] : offsets[i + 1]]``.
    """
    joined = texts.str.join().item() if len(texts) else ""
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(texts.str.len_chars().to_numpy(), out=offsets[1:])
    return np.frombuffer(joined.encode("utf-32-le"), np.int32), offsets
