"""Query strategies for pairs of records, and the selection of a diverse batch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import numpy as np

from askless.models.estimators import Estimator
from askless.selection.strategies import Problem, Strategy, score_pool
from askless.tasks.dedupe.classifier import build_examples, create_pair_estimator
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.model import PairTrainingSet
from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.dedupe.similarity import OVERALL_SIMILARITY
from askless.tasks.dedupe.store import PairConstraints

MIN_VARIANCE = 1e-9
TIE_BREAKING_NOISE = 1e-9


class PairStrategy(Protocol):
    """A ranking of the pairs of a training set as questions."""

    def score_pairs(
        self, training_set: PairTrainingSet, result: ScoredClustering, rng: np.random.Generator
    ) -> np.ndarray:
        """Return a score for each pair, given their clustering. The highest is asked first."""


@dataclass(frozen=True)
class MergeUncertaintyStrategy:
    """Uncertainty sampling over cluster merges, weighted by their size, with Gumbel noise.

    Uncertainty is a weighted geometric mean of ``p * (1 - p)`` for the linkage score of the pair's
    merge and for the pair's own probability.
    """

    hyperparameters: Hyperparameters

    def score_pairs(
        self, training_set: PairTrainingSet, result: ScoredClustering, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the noisy log score of each pair."""
        settings, count = self.hyperparameters, len(training_set.pairs)
        linkage_scores = np.clip(result.clustering.linkage_scores[:count], 0, 1)
        share = settings.linkage_uncertainty_share
        log_uncertainty = share * _compute_log_variance(linkage_scores)
        log_uncertainty += (1 - share) * _compute_log_variance(result.probabilities[:count])
        return (
            settings.uncertainty_exponent * log_uncertainty
            + settings.merge_size_exponent * np.log(result.clustering.merge_pair_counts[:count])
            + settings.gumbel_scale * rng.gumbel(size=count)
        )


@dataclass(frozen=True)
class EstimatorStrategy:
    """A strategy of `askless.selection`, such as query by committee, on similarity features.

    Until both classes have an answer, it asks for the most or the least similar pair.

    Attributes
    ----------
    model : str or estimator
    strategy : str or callable
    randomise : bool
        Whether to sample pairs in proportion to their scores.
    """

    model: str | Estimator
    strategy: str | Strategy
    randomise: bool

    def score_pairs(
        self, training_set: PairTrainingSet, result: ScoredClustering, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the strategy's score of each pair."""
        features, answers = training_set.similarity_features, training_set.answers
        if len(np.unique(answers)) < 2:
            similarities = features[:, OVERALL_SIMILARITY]
            return 1 - similarities if answers.any() else similarities
        estimator = create_pair_estimator(self.model)
        problem = Problem(estimator, *build_examples(training_set), features, rng)
        scores = score_pool(self.strategy, problem, self.randomise)
        # Committees give few distinct scores, so ties are broken at random.
        return scores + TIE_BREAKING_NOISE * rng.random(len(features))


@dataclass(frozen=True)
class PairRanking:
    """The pairs to ask about.

    Attributes
    ----------
    pairs : numpy.ndarray
        In descending order of query score.
    novel_pairs : numpy.ndarray
        From `find_novel_pairs`. They take a fixed share of the questions.
    clusters : numpy.ndarray
        The clusters that the pairs were scored with.
    """

    pairs: np.ndarray
    novel_pairs: np.ndarray
    clusters: np.ndarray

    def select_batch(
        self,
        count: int,
        store: PairConstraints,
        candidate_pairs: Iterable[np.ndarray],
        excluded: Iterable[SameEntity],
        recent: Sequence[SameEntity],
        hyperparameters: Hyperparameters,
    ) -> list[SameEntity]:
        """Select open questions greedily, about different clusters for as long as that is possible.

        Parameters
        ----------
        count : int
            The maximum number of questions.
        store : PairConstraints
        candidate_pairs : iterable of numpy.ndarray
            The pairs to fall back on when the ranked ones run out.
        excluded : iterable of SameEntity
            Questions that must not be selected.
        recent : sequence of SameEntity
            Questions that the ranking does not reflect. Their clusters are avoided.
        hyperparameters : Hyperparameters
        """
        batch: list[SameEntity] = []
        settings, unavailable = hyperparameters, set(excluded)
        used_clusters = {self.clusters[i] for question in recent for i in question.item_indices}

        def iter_open(pairs: Iterable[np.ndarray], is_diverse: bool) -> Iterator[SameEntity]:
            for pair in pairs:
                if not is_diverse or used_clusters.isdisjoint(self.clusters[pair]):
                    question = SameEntity(*pair.tolist())
                    if question not in unavailable and store.is_open(question):
                        yield question

        novel = iter_open(self.novel_pairs, is_diverse=False)
        ranked = chain(
            iter_open(self.pairs[: settings.diverse_candidate_count], is_diverse=True),
            iter_open(chain(self.pairs, candidate_pairs), is_diverse=False),
        )
        while len(batch) < count:
            number = len(store.answers) + len(batch) + 1
            is_exploring = number % settings.exploration_interval == 0
            if (question := next(chain(novel, ranked) if is_exploring else ranked, None)) is None:
                break
            batch.append(question)
            unavailable.add(question)
            used_clusters.update(self.clusters[list(question.item_indices)])
        return batch


def _compute_log_variance(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities * (1 - probabilities) + MIN_VARIANCE)
