"""The probability that a relation holds between the two items of a candidate pair."""

from collections import defaultdict

import numpy as np
import polars as pl
from scipy.special import expit

from askless.features.linalg import compute_principal_axes
from askless.features.pipeline import FeaturePipeline
from askless.models.logistic import fit_logistic_map
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.questions import HasRelation
from askless.tasks.classify.store import LabelStore
from askless.taxonomy.taxonomy import Taxonomy


class RelationModel:
    """Factorises P(relation) as P(both items have its types) * P(relation | types).

    The second factor is a Bayesian logistic regression on the pair's features.

    Parameters
    ----------
    pairs : numpy.ndarray of shape (pairs, 2)
        The left and right item index of each candidate pair.
    evidence : polars.DataFrame
        A row for each pair. If it has no column, the features come from the two items.
    """

    def __init__(self, pairs: np.ndarray, evidence: pl.DataFrame) -> None:
        self.pairs = pairs
        self._evidence = evidence
        self._features: np.ndarray | None = None
        self._rows_by_pair: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for row, (left, right) in enumerate(pairs.tolist()):
            self._rows_by_pair[left, right].append(row)

    def get_rows(self, question: HasRelation) -> list[int]:
        """Return the rows of `pairs` that `question` is about."""
        return self._rows_by_pair.get((question.left, question.right), [])

    def compute_probabilities(
        self, pool: ItemPool, store: LabelStore, relation: str, label_probabilities: np.ndarray
    ) -> np.ndarray:
        """Fit the model of one relation to its answers, and apply it to every pair.

        Parameters
        ----------
        pool : ItemPool
        store : LabelStore
        relation : str
        label_probabilities : numpy.ndarray of shape (pairs, 2, labels)

        Returns
        -------
        numpy.ndarray of shape (pairs,)
            0 or 1 for an answered pair.
        """
        config, features = pool.hyperparameters, self._get_features(pool)
        type_probabilities = np.ones(len(self.pairs))
        for side, label_indices in enumerate(get_argument_types(store.taxonomy, relation)):
            type_probabilities *= label_probabilities[:, side, label_indices].prod(axis=1)
        examples = [
            (row, answer)
            for question, answer in store.answers.items()
            if isinstance(question, HasRelation) and question.relation == relation
            for row in self.get_rows(question)
        ]
        rows, answers = np.array(examples, np.intp).reshape(-1, 2).T
        # A negative is weighted by P(types | no relation), taking P(relation | types) as 1/2.
        negative_weights = type_probabilities[rows] / (2 - type_probabilities[rows])
        prior_std = np.full(features.shape[1], config.relation_weight_std)
        prior_std[-1] = config.relation_bias_std
        weights = fit_logistic_map(
            features[rows],
            answers,
            np.zeros(features.shape[1]),
            prior_std,
            np.where(answers, 1, negative_weights),
        )
        probabilities = type_probabilities * expit(features @ weights)
        probabilities[rows] = answers
        return probabilities

    def _get_features(self, pool: ItemPool) -> np.ndarray:
        """Return the pairs' principal components and an intercept. No taxonomy affects them."""
        if self._features is None:
            config, vectors = pool.hyperparameters, self._embed_pairs(pool)
            axes, _ = compute_principal_axes(
                vectors[: config.pair_sample_size], config.pair_component_count
            )
            self._features = np.c_[vectors @ axes, np.ones(len(vectors))]
        return self._features

    def _embed_pairs(self, pool: ItemPool) -> np.ndarray:
        config = pool.hyperparameters
        if not self._evidence.width:
            left, right = (pool.get_features(item_indices).vectors for item_indices in self.pairs.T)
            return np.c_[left, right, config.pair_interaction_scale * left * right] / 2
        pipeline = FeaturePipeline.fit(
            self._evidence.head(config.pipeline_sample_size),
            pool.sample.encoder_name,
            np.random.default_rng(pool.sample.seed),
        )
        return pipeline.transform(pipeline.schema.parse(self._evidence))[0]


def get_argument_types(taxonomy: Taxonomy, relation: str) -> list[list[int]]:
    """Return the indices of the labels that `relation` requires of its left and right item."""
    rule = taxonomy.relations[relation]
    return [list(map(taxonomy.get_label_index, labels)) for labels in (rule.left, rule.right)]
