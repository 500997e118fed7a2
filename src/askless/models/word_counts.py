"""Multinomial naive Bayes on arrays, with incremental updates and no scikit-learn import."""

import numpy as np
from scipy import sparse

from askless.core.errors import lookup_option
from askless.models.estimators import Matrix

_DEFAULT_STRENGTHS = {"pool": 30.0, "laplace": 1.0}
_UNIFORM_PRIOR_WEIGHT = 0.05
_MIN_PSEUDO_COUNT = 1e-12


def compute_pseudo_counts(
    counts: Matrix, smoothing: str, strength: float | None = None
) -> np.ndarray:
    """Compute the parameters of the Dirichlet prior that all classes share.

    Parameters
    ----------
    counts : Matrix
        Word counts, with shape (items, words).
    smoothing : {"pool", "laplace"}
        "pool" gives `strength` times the mean row of `counts`, plus a small uniform term.
        "laplace" gives `strength` for each word.
    strength : float, optional
        By default, 30 for "pool" and 1 for "laplace".

    Returns
    -------
    numpy.ndarray
        Shape (words,).

    Raises
    ------
    InputError
        If `smoothing` is unknown.
    """
    default_strength = lookup_option("smoothing", smoothing, _DEFAULT_STRENGTHS)
    strength = default_strength if strength is None else strength
    if smoothing == "laplace":
        return np.full(counts.shape[1], strength)
    means = np.asarray(counts.sum(axis=0), np.float64).ravel() / max(counts.shape[0], 1)
    return strength * (means + _UNIFORM_PRIOR_WEIGHT * means.mean() + _MIN_PSEUDO_COUNT)


def compute_word_log_probabilities(counts: np.ndarray) -> np.ndarray:
    """Return log p(word | class) from smoothed `counts` of shape (classes, words)."""
    return np.log(counts) - np.log(counts.sum(axis=1, keepdims=True))


class IncrementalNaiveBayes:
    """The joint log-likelihoods of a fixed pool, updated exactly as examples are added or removed.

    An example changes only the counts of its own words and one total per class, so an update
    visits only the pool items that have a word in common with it.

    Parameters
    ----------
    pool : Matrix
        Word counts, with shape (items, words).
    class_count : int
    pseudo_counts : numpy.ndarray
        Shape (words,).
    """

    def __init__(self, pool: Matrix, class_count: int, pseudo_counts: np.ndarray) -> None:
        self._pool = sparse.csc_array(pool, dtype=np.float64)
        self._item_lengths = self._pool.sum(axis=1)
        self._example_counts = np.zeros(class_count)
        self._word_counts = np.tile(pseudo_counts, (class_count, 1))
        self._word_totals = self._word_counts.sum(axis=1)
        self._log_numerators = np.tile((self._pool @ np.log(pseudo_counts))[:, None], class_count)

    def update(self, examples: Matrix, changes: np.ndarray) -> None:
        """Add examples to classes, or remove them.

        Parameters
        ----------
        examples : Matrix
            Word counts, with shape (examples, words).
        changes : numpy.ndarray
            Shape (examples, classes): 1 adds the example to the class, and -1 removes it.
        """
        rows = sparse.csr_array(examples)
        words, classes = np.unique(rows.indices), np.flatnonzero(changes.any(axis=0))
        block = np.ix_(classes, words)
        increments = changes[:, classes].T @ rows[:, words]
        log_ratios = np.log1p(increments / self._word_counts[block])
        self._log_numerators[:, classes] += self._pool[:, words] @ log_ratios.T
        self._word_counts[block] += increments
        self._word_totals[classes] += increments.sum(axis=1)
        self._example_counts += changes.sum(axis=0)

    def compute_scores(self) -> np.ndarray:
        """Return log p(x, class) up to an additive constant, with shape (items, classes)."""
        log_denominators = np.outer(self._item_lengths, np.log(self._word_totals))
        return self._log_numerators - log_denominators + np.log(self._example_counts + 1)
