"""The query strategies, which choose the next strings to ask about."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from askless.selection.coverage import compute_coverage_gains
from askless.sequence.counts import Counts
from askless.sequence.generative_model import GenerativeModel, count_examples
from askless.sequence.hmm import compute_disagreement
from askless.sequence.lattice import BEGIN, SINGLE, TAG_COUNT
from askless.sequence.questions import WhichFields
from askless.sequence.span_store import Spans
from askless.tasks.segment.pool import SequencePool

type Answers = Sequence[tuple[WhichFields, Spans]]


@dataclass(frozen=True)
class QueryStrategy:
    """Ranks strings in two steps, so that the costly one is repeated only on a refit.

    This base class ranks none, which leaves the pool's random order.
    """

    pool: SequencePool
    seed: int

    def score_candidates(self, answers: Answers) -> np.ndarray:
        """Return how informative each string in a prefix of the pool's `random_order` is."""
        return np.zeros(0)

    def rank_candidates(self, scores: np.ndarray, seen_indices: Collection[int]) -> Iterator[int]:
        """Yield item indices, best first.

        Parameters
        ----------
        scores : ndarray
            The result of `score_candidates`.
        seen_indices : collection of int
            The canonical indices of the answered and the pending strings.
        """
        yield from self.pool.random_order[np.argsort(-scores, kind="stable")].tolist()


class CommitteeStrategy(QueryStrategy):
    """Query by committee: the vote entropy of HMMs that are drawn from their posterior."""

    def score_candidates(self, answers: Answers) -> np.ndarray:
        if not answers:
            return super().score_candidates(answers)
        pool, rng = self.pool, np.random.default_rng([self.seed, len(answers)])
        counts = Counts.from_examples(pool.encode_answers(answers, tag_count=1))
        return compute_disagreement(
            counts, pool.background, pool.committee_candidates, rng, pool.hyperparameters.hmm
        )


class CoverageStrategy(QueryStrategy):
    """Greedy facility location over the working set, weighted by uncertainty.

    A string's uncertainty is the sum, over its tokens and the labels, of the variance `p * (1 - p)`
    that a span starts there. The generative model gives `p`, since it is much faster than the CRF.
    """

    def score_candidates(self, answers: Answers) -> np.ndarray:
        pool = self.pool
        if not answers or not len(pool.working_set):
            return np.ones(len(pool.working_set))
        background, hyperparameters = pool.background, pool.hyperparameters.crf.generative
        examples = pool.encode_answers(answers, TAG_COUNT)
        counts = count_examples(examples, background, pool.gazetteer_counts, hyperparameters)
        tagger = GenerativeModel(counts, background, hyperparameters).build_tagger()
        starts = tagger.compute_posterior(background.tokens).marginals[:, SINGLE : BEGIN + 1]
        return background.tokens.sum_by_text((starts * (1 - starts)).sum(axis=(1, 2)))

    def rank_candidates(self, scores: np.ndarray, seen_indices: Collection[int]) -> Iterator[int]:
        pool = self.pool
        is_candidate = ~np.isin(pool.working_set, list(seen_indices))
        if not is_candidate.any():
            return
        uncertainties = scores + pool.hyperparameters.uncertainty_floor
        coverage = pool.kernel[:, ~is_candidate].max(axis=1, initial=0)
        while is_candidate.any():
            gains = compute_coverage_gains(*pool.neighbours, coverage, uncertainties)
            best = np.where(is_candidate, gains, -1).argmax()
            yield int(pool.working_set[best])
            is_candidate[best] = False
            coverage = np.maximum(coverage, pool.kernel[best])


STRATEGIES: dict[str, type[QueryStrategy]] = {
    "auto": CoverageStrategy,
    "committee": CommitteeStrategy,
    "random": QueryStrategy,
}
