"""Ridge regression with exact leave-one-out predictions, for many targets on one design matrix."""

import numpy as np


class RidgeSmoother:
    """Factorises `vectors`, of shape (items, dimensions), once for any number of fits.

    Vectors and targets are centred, so predictions are deviations from the mean target.
    """

    def __init__(self, vectors: np.ndarray, penalty: float) -> None:
        self._mean = vectors.mean(axis=0)
        self._centered = vectors - self._mean
        gram = self._centered.T @ self._centered + penalty * np.eye(vectors.shape[1])
        self._projection = self._centered @ np.linalg.inv(gram).astype(np.float32)
        self._leverages = (self._projection * self._centered).sum(axis=1, keepdims=True)
        self._leverages += 1 / max(len(vectors), 2)

    def fit(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit `targets`, of shape (items, outputs).

        Returns
        -------
        weights : numpy.ndarray of shape (dimensions, outputs)
        held_out : numpy.ndarray of shape (items, outputs)
            Each item's prediction by the fit to all other items.
        """
        deviations = targets - targets.mean(axis=0)
        weights = self._projection.T @ deviations
        fitted = self._centered @ weights
        return weights, (fitted - self._leverages * deviations) / (1 - self._leverages)

    def predict(self, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the predictions for new `vectors`, of shape (items, outputs)."""
        return (vectors - self._mean) @ weights
