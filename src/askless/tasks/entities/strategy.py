"""The query strategies, which choose the next passages to ask about."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np

from askless.core.learner import round_down_to_refit
from askless.features.linalg import find_top_k, normalize_rows
from askless.sequence.hmm import compute_disagreement
from askless.tasks.entities.examples import list_labelled_passages
from askless.tasks.entities.model import TrainingSet, count_hmm_events, fit_vector_crf
from askless.tasks.entities.pool import PassagePool
from askless.tasks.entities.screening import (
    compute_token_entropies,
    has_enough_mentions,
    rank_by_new_words,
    score_sample_tokens,
)
from askless.tasks.entities.store import EntityStore

_ENTROPY_FLOOR = 1e-9


class AnswerHistory(Protocol):
    """A learner's answers, oldest first."""

    @property
    def answers(self) -> Sized: ...

    def compute_for_prefix[T](
        self, name: str, count: int, compute: Callable[[EntityStore], T]
    ) -> T:
        """Return `compute` of the first `count` answers, cached under `name` until they change."""


@dataclass(frozen=True)
class QueryStrategy:
    """Ranks rows of the pool's sample. This base class ranks none, which leaves a random order."""

    pool: PassagePool
    seed: int

    def rank_rows(self, history: AnswerHistory, is_seen: np.ndarray) -> Iterator[int]:
        """Yield rows, best first. `is_seen` marks the answered and the pending ones."""
        yield from ()

    def _get_refit_count(self, history: AnswerHistory) -> int:
        interval = self.pool.hyperparameters.max_refit_interval
        return round_down_to_refit(len(history.answers), interval)

    def _list_examples(self, store: EntityStore) -> TrainingSet:
        return list_labelled_passages(store, self.pool.hyperparameters.max_training_characters)


class CommitteeStrategy(QueryStrategy):
    """Query by committee: the vote entropy of HMMs that are drawn from their posterior."""

    def rank_rows(self, history: AnswerHistory, is_seen: np.ndarray) -> Iterator[int]:
        if count := self._get_refit_count(history):
            scores = history.compute_for_prefix("disagreement", count, self._compute_disagreement)
            order = np.argsort(-scores, kind="stable")
            yield from order[~is_seen[order]].tolist()

    def _compute_disagreement(self, store: EntityStore) -> np.ndarray:
        pool, rng = self.pool, np.random.default_rng([self.seed, len(store.answers)])
        counts = count_hmm_events(pool, self._list_examples(store))
        return compute_disagreement(
            counts, pool.background, pool.sample.tokens, rng, pool.hyperparameters.hmm
        )


@dataclass(frozen=True)
class _Coverage:
    """How similar each candidate's closest token is to each of some uncertain target tokens.

    Attributes
    ----------
    rows : ndarray of shape (candidate_count,)
    kernel : ndarray of shape (candidate_count, target_count)
    answered : ndarray of shape (target_count,)
        The highest kernel value of an answered token.
    """

    rows: np.ndarray
    kernel: np.ndarray
    answered: np.ndarray

    def rank_rows(self, is_seen: np.ndarray) -> Iterator[int]:
        """Maximise the sum of the targets' coverage greedily, until nothing adds to it."""
        covered = np.vstack([self.answered, self.kernel[is_seen[self.rows]]]).max(axis=0)
        while (gains := np.maximum(self.kernel - covered, 0).sum(axis=1)).any():
            yield int(self.rows[best := gains.argmax()])
            covered = np.maximum(covered, self.kernel[best])


class CoverageStrategy(QueryStrategy):
    """Facility location over the uncertain tokens of the passages that screening has shortlisted.

    Without an encoder, or with few known mentions, screening alone ranks the passages.
    """

    def rank_rows(self, history: AnswerHistory, is_seen: np.ndarray) -> Iterator[int]:
        count, is_seen = self._get_refit_count(history), is_seen.copy()
        if self.pool.encoder_name is not None:
            build_coverage = partial(self._build_coverage, history)
            coverage = history.compute_for_prefix("coverage", count, build_coverage)
            for row in coverage.rank_rows(is_seen) if coverage else ():
                is_seen[row] = True
                yield row
            count = self._list_screenings(count)[-1]
        scores = history.compute_for_prefix("screening", count, self._score_tokens)
        yield from rank_by_new_words(self.pool, scores, is_seen)

    def _score_tokens(self, store: EntityStore) -> np.ndarray:
        return score_sample_tokens(self.pool, self._list_examples(store))

    def _list_screenings(self, answer_count: int) -> list[int]:
        """Return the answer counts of the latest screenings."""
        hyperparameters, counts = self.pool.hyperparameters, [0]
        step = hyperparameters.first_screening
        while counts[-1] + step <= answer_count:
            counts.append(counts[-1] + step)
            step = min(counts[-1], hyperparameters.max_screening_interval)
        return counts[-hyperparameters.shortlist_count :]

    def _build_shortlist(self, store: EntityStore) -> list[int]:
        pool, hyperparameters = self.pool, self.pool.hyperparameters
        count = min(len(store.answers), hyperparameters.max_screening_interval)
        size = hyperparameters.min_shortlist_size + hyperparameters.shortlist_growth * count
        rows = rank_by_new_words(pool, self._score_tokens(store), pool.mark_rows(store.answers))
        return list(islice(rows, size))

    def _build_coverage(self, history: AnswerHistory, store: EntityStore) -> _Coverage | None:
        pool, hyperparameters = self.pool, self.pool.hyperparameters
        if not has_enough_mentions(pool, examples := self._list_examples(store)):
            return None
        is_candidate = np.zeros(len(pool.passages), bool)
        for count in self._list_screenings(len(store.answers)):
            shortlist = history.compute_for_prefix(
                f"shortlist {count}", count, self._build_shortlist
            )
            is_candidate[shortlist] = True
        if not len(rows := np.flatnonzero(is_candidate & ~pool.mark_rows(store.answers))):
            return None
        answered = pool.featurizer.build_inputs([passage for passage, _ in examples], store=True)
        tagger = fit_vector_crf(pool, examples, answered, pool.label_vectors, hyperparameters.crf)
        inputs = pool.featurizer.build_inputs([pool.passages[row] for row in rows], store=True)
        entropies = compute_token_entropies(tagger, inputs).astype(float) + _ENTROPY_FLOOR
        rng = np.random.default_rng([self.seed, len(store.answers)])
        targets = rng.choice(
            len(entropies), hyperparameters.target_count, p=entropies / entropies.sum()
        )
        sources = np.sort(find_top_k(entropies, hyperparameters.source_count))
        target_vectors = self._average_layers(inputs.vectors[targets])

        def compute_kernel(vectors: np.ndarray) -> np.ndarray:
            return np.maximum(self._average_layers(vectors) @ target_vectors.T, 0) ** 2

        candidates, first_sources = np.unique(
            inputs.tokens.text_indices[sources], return_index=True
        )
        kernel = np.maximum.reduceat(compute_kernel(inputs.vectors[sources]), first_sources)
        return _Coverage(
            rows[candidates], kernel, compute_kernel(answered.vectors).max(axis=0, initial=0)
        )

    def _average_layers(self, vectors: np.ndarray) -> np.ndarray:
        """Shorter vectors make the kernel faster."""
        return normalize_rows(np.sum(np.hsplit(vectors, len(self.pool.featurizer.layers)), axis=0))


STRATEGIES: dict[str, type[QueryStrategy]] = {
    "auto": CoverageStrategy,
    "committee": CommitteeStrategy,
    "random": QueryStrategy,
}
