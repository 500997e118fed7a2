"""The query strategy of the objective "recall": ask for the likeliest positives first."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from askless.core.learner import round_down_to_refit
from askless.core.parallel import split_range
from askless.models.lbfgs import minimize_lbfgs
from askless.tasks.classify.interfaces import QueryContext
from askless.tasks.classify.keywords import embed_label_names
from askless.tasks.classify.model import FeatureBatch
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.pool_sample import PoolSample
from askless.tasks.classify.predictor import BATCH_SIZE
from askless.tasks.classify.questions import HasLabel, HasRelation, LabelQuestion, WhichLabels

RECALL_STRATEGY = "recall"


@dataclass(frozen=True, kw_only=True)
class FeedbackHyperparameters:
    """The tuned constants of relevance feedback."""

    loss_weight: float = 0.11
    """The weight of each answer's squared hinge loss, against the squared norm."""
    positive_ratio: float = 5.0
    """The total weight of the positive answers, relative to that of the negative ones."""
    vector_weight: float = 0.3
    """The weight of the dense vectors in the kernel. That of the terms is 1."""
    keyword_weight: float = 0.15
    """The prior score of a match of the label's name or keywords."""
    name_weight: float = 0.1
    """The prior score of a cosine similarity of 1 to the label's name."""
    refits_per_doubling: int = 16
    max_refit_interval: int = 16


HYPERPARAMETERS = FeedbackHyperparameters()

_pool_terms = WeakKeyDictionary[PoolSample, sparse.csr_array]()
_name_vectors = WeakKeyDictionary[ItemPool, np.ndarray]()


class RelevanceFeedbackStrategy:
    """The `QueryStrategy` that ranks the whole pool by one linear SVM for each target label.

    The SVM is strongly regularised and weights the positives up, so that it ranks well far from
    the decision boundary, where the last positives are.

    Parameters
    ----------
    pool : ItemPool
    """

    def __init__(self, pool: ItemPool) -> None:
        self._pool = pool

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`, the likeliest first."""
        store, config = context.store, HYPERPARAMETERS
        answer_count = round_down_to_refit(
            len(store.answers), config.max_refit_interval, config.refits_per_doubling
        )
        ranking = context.get_cached(
            f"{context.question_mode} relevance ranking",
            lambda: self._rank_questions(context, answer_count),
            answer_count,
        )
        avoided = {
            question.with_item_indices([int(store.canonical_indices[question.item])])
            for question in avoid
            if not isinstance(question, HasRelation)
        }
        labels = store.taxonomy.select_labels(context.target_mask)
        selected: list[LabelQuestion] = []
        for flat_index in ranking:
            if len(selected) == count:
                break
            column, row = divmod(int(flat_index), len(self._pool.order))
            item = int(self._pool.order[row])
            question = HasLabel(item, labels[column])
            if store.is_open(question):
                asked = WhichLabels(item) if context.asks_whole_items else question
                if asked not in avoided:
                    avoided.add(asked)
                    selected.append(asked)
        return selected

    def _rank_questions(self, context: QueryContext, answer_count: int) -> np.ndarray:
        """Return flat indices into (targets, `pool.order`) of the unanswered pairs, best first."""
        pool, targets = self._pool, np.flatnonzero(context.target_mask)
        answered, label_states = context.store.get_states_after(answer_count)
        states, terms = label_states[:, targets], self._get_pool_terms()
        rows = pool.sample.get_row_indices(answered)
        answered, states, rows = answered[rows >= 0], states[rows >= 0], rows[rows >= 0]
        features, term_indices = pool.get_features(answered), np.unique(terms[rows].indices)
        scale = np.float32(HYPERPARAMETERS.vector_weight**0.5)
        vector_weights, term_weights = fit_balanced_svm(
            scale * features.vectors,
            terms[rows][:, term_indices],
            states,
            self._compute_prior_scores(features, targets),
        )
        all_term_weights = np.zeros((terms.shape[1], len(targets)), np.float32)
        all_term_weights[term_indices] = term_weights
        scores = terms @ all_term_weights
        for batch in split_range(len(pool.order), pool.hyperparameters.working_set_size):
            features = pool.get_index().features[batch] if batch.start else pool.working_features
            scores[batch] += features.vectors @ (scale * vector_weights[:-1]) + vector_weights[-1]
            scores[batch] += self._compute_prior_scores(features, targets)
        scores[rows] = np.where(states == 0, scores[rows], -np.inf)
        scores[pool.is_blank[pool.order]] = -np.inf
        return np.argsort(-scores.T.ravel(), kind="stable")[: np.isfinite(scores).sum()]

    def _compute_prior_scores(self, features: FeatureBatch, targets: np.ndarray) -> np.ndarray:
        """Return the scores that follow from the labels' names, of shape (items, targets)."""
        pool, config = self._pool, HYPERPARAMETERS
        scores = config.keyword_weight * features.keyword_scores[:, targets].toarray()
        if pool.featurizer.keyword_matcher is not None:
            if pool not in _name_vectors:
                _name_vectors[pool] = embed_label_names(pool.taxonomy, pool.sample.pipeline)
            scores += config.name_weight * (features.vectors @ _name_vectors[pool][targets].T)
        return np.asarray(scores, np.float32)

    def _get_pool_terms(self) -> sparse.csr_array:
        """Return the term features of `pool.order`, without columns if the items have none."""
        sample = self._pool.sample
        if sample not in _pool_terms:
            pipeline, blocks = sample.pipeline, []
            for batch in split_range(len(sample.order), BATCH_SIZE):
                items = sample.order[batch]
                terms = pipeline.compute_term_features(pipeline.schema.parse(sample.items[items]))
                empty = sparse.csr_array((len(items), 0), dtype=np.float32)
                blocks.append(empty if terms is None else terms)
            _pool_terms[sample] = sparse.vstack(blocks, "csr")
        return _pool_terms[sample]


def fit_balanced_svm(
    vectors: np.ndarray, terms: sparse.csr_array, states: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise ``|w|² / 2 + C Σ weight · max(0, 1 - y (w · x + offset))²`` for each label.

    Parameters
    ----------
    vectors : numpy.ndarray of shape (items, dimensions)
    terms : scipy.sparse.csr_array of shape (items, terms)
    states : numpy.ndarray of shape (items, labels)
        y: 1 or -1, or 0 where it is unknown.
    offsets : numpy.ndarray of shape (items, labels)

    Returns
    -------
    vector_weights : numpy.ndarray of shape (dimensions + 1, labels)
        The last row is the bias.
    term_weights : numpy.ndarray of shape (terms, labels)
    """
    config, label_count = HYPERPARAMETERS, states.shape[1]
    positive_counts, negative_counts = (states > 0).sum(axis=0), (states < 0).sum(axis=0)
    negative_weights = np.maximum(positive_counts, 1) / np.maximum(negative_counts, 1)
    weights = (states > 0) + (states < 0) * negative_weights / config.positive_ratio
    weights *= (positive_counts + negative_counts) / np.maximum(weights.sum(axis=0), 1)
    weights = (config.loss_weight * weights).astype(np.float32)
    design = np.c_[vectors, np.ones(len(vectors), np.float32)]
    transposed_terms = terms.T.tocsr()

    def split_weights(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = point.reshape(-1, label_count)
        return matrix[: design.shape[1]], matrix[design.shape[1] :]

    def compute_loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        vector_weights, term_weights = split_weights(point)
        scores = design @ vector_weights + terms @ term_weights + offsets
        slack = np.maximum(1 - states * scores, 0)
        score_gradient = -2 * weights * slack * states
        gradient = np.r_[design.T @ score_gradient, transposed_terms @ score_gradient].ravel()
        return float((weights * slack**2).sum() + point @ point / 2), gradient + point

    solution = np.zeros((design.shape[1] + terms.shape[1]) * label_count, np.float32)
    if states.any():
        solution = minimize_lbfgs(compute_loss_and_gradient, solution)
    return split_weights(solution)
