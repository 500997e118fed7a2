"""The prediction columns of the classify task."""

import json

import numpy as np
import polars as pl

from askless.taxonomy.taxonomy import Taxonomy

CONFIDENCE_DECIMALS = 3


def build_prediction_table(
    taxonomy: Taxonomy, probabilities: np.ndarray, label_mask: np.ndarray
) -> pl.DataFrame:
    """Build the columns `askless_labels` and `askless_confidence`.

    Parameters
    ----------
    taxonomy : Taxonomy
    probabilities : numpy.ndarray of shape (items, labels)
    label_mask : numpy.ndarray of shape (items, labels)
        True for each predicted label.

    Returns
    -------
    polars.DataFrame
        An item's confidence is the probability of its least certain per-label decision.
    """
    confidence = np.where(label_mask, probabilities, 1 - probabilities).min(axis=1)
    return pl.DataFrame(
        {
            "askless_labels": join_labels(taxonomy, label_mask),
            "askless_confidence": confidence.astype(np.float64).round(CONFIDENCE_DECIMALS),
        }
    )


def join_labels(taxonomy: Taxonomy, label_mask: np.ndarray) -> pl.Series:
    """Return one cell for each row of `label_mask`, of shape (items, labels).

    Labels are joined with "; ", or written as a JSON list if one contains a semicolon.
    """
    if not label_mask.any():
        return pl.repeat("", len(label_mask), eager=True).rename("")
    # Few label sets are distinct, so each is formatted once.
    packed = np.ascontiguousarray(np.packbits(label_mask, axis=1))
    _, first_indices, inverse = np.unique(
        packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True
    )
    cells = [_format_cell(taxonomy.select_labels(row)) for row in label_mask[first_indices]]
    return pl.Series(cells, dtype=pl.String).gather(inverse.ravel())


def _format_cell(labels: list[str]) -> str:
    if any(";" in label for label in labels):
        return json.dumps(labels, ensure_ascii=False)
    return "; ".join(labels)
