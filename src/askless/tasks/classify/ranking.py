"""Selection by the score of a published strategy (Zhang 2010, section 3.4, steps 6 and 7).

Y. Zhang, "Multi-Task Active Learning with Output Constraints", AAAI 2010.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from askless.selection.strategies import Problem, Strategy, score_pool
from askless.selection.uncertainty import randomize_scores
from askless.selection.value import REWARDS, compute_value_of_information
from askless.tasks.classify.interfaces import LabelModel, QueryContext
from askless.tasks.classify.questions import HasLabel, HasRelation, LabelQuestion, WhichLabels


@dataclass(frozen=True)
class StrategyOptions:
    """The options of `Classifier` that select a query strategy.

    Attributes
    ----------
    strategy : str or callable
        "auto", "voi", a name in `STRATEGIES`, or a function that scores a `Problem`.
    reward : {"log", "zero-one"}
        The reward of "voi": eq. 3 or eq. 4.
    is_balanced : bool
        Whether outputs are queried in rounds.
    is_randomized : bool
        Whether questions are sampled by score instead of sorted.
    """

    strategy: str | Strategy
    reward: str
    is_balanced: bool
    is_randomized: bool


class RankingStrategy:
    """The `QueryStrategy` that asks the questions with the highest published score.

    Parameters
    ----------
    model : LabelModel
    options : StrategyOptions
    """

    def __init__(self, model: LabelModel, options: StrategyOptions) -> None:
        self._model = model
        self._options = options

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`, best first."""
        ranking = Ranking(self._model, self._options, context)
        return list(islice(ranking.generate_questions(ranking.compute_scores(), avoid), count))


class Ranking:
    """Scores each output of each candidate item, given the current answers.

    Parameters
    ----------
    model : LabelModel
    options : StrategyOptions
    context : QueryContext

    Attributes
    ----------
    item_indices : numpy.ndarray of shape (candidates,)
    probabilities : numpy.ndarray of shape (candidates, outcomes)
    """

    def __init__(self, model: LabelModel, options: StrategyOptions, context: QueryContext) -> None:
        store, groups = context.store, model.output_groups
        self.item_indices, self.probabilities = model.predict_candidates(context)
        self._model = model
        self._options = options
        self._store = store
        self._groups = groups
        self._asks_whole_items = context.asks_whole_items
        self._is_balanced = options.is_balanced and not context.asks_whole_items
        self._is_blank = model.pool.is_blank[self.item_indices]
        self._is_target = np.array(
            [context.target_mask[labels].any() for labels in groups.label_indices]
        )
        self._label_states = store.get_state_matrix(self.item_indices)
        rows = np.flatnonzero((self._label_states != store.initial_states).any(axis=1))
        self._answered_rows = rows
        is_initially_unknown = groups.find_unknown_outputs(store.initial_states[None])
        self._is_unknown = np.tile(is_initially_unknown, (len(self.item_indices), 1))
        self._is_unknown[rows] = groups.find_unknown_outputs(self._label_states[rows])

    def compute_scores(self) -> np.ndarray:
        """Return scores of shape (candidates, outputs), or (candidates, 1) for whole items."""
        rng = np.random.default_rng([self._model.pool.sample.seed, len(self._store.answers)])
        if self._options.strategy == "voi":
            scores = self._compute_value_of_information()
        else:
            scores = self._score_outputs(rng)
        if self._asks_whole_items:
            scores = (scores * self._is_unknown).sum(axis=1, keepdims=True)
        return randomize_scores(scores, rng) if self._options.is_randomized else scores

    def generate_questions(
        self, scores: np.ndarray, avoid: list[LabelQuestion]
    ) -> Iterator[HasLabel | WhichLabels]:
        """Yield open questions by descending `scores`, each about another item."""
        is_eligible = self._is_unknown & self._find_useful_outputs() & ~self._is_blank[:, None]
        if self._asks_whole_items:
            is_eligible = is_eligible.any(axis=1, keepdims=True)
        scores = np.where(is_eligible, scores, -np.inf)
        avoided = [item for question in avoid for item in question.item_indices]
        scores[np.isin(self.item_indices, self._store.canonical_indices[avoided])] = -np.inf
        question_counts = np.zeros(scores.shape[1])
        if self._is_balanced:
            question_counts = self._count_questions(avoid)
        while np.isfinite(best_scores := scores.max(axis=0)).any():
            if self._is_balanced:
                min_count = question_counts[np.isfinite(best_scores)].min()
                best_scores[question_counts > min_count] = -np.inf
            output = int(best_scores.argmax())
            row = int(scores[:, output].argmax())
            scores[row, output] = -np.inf
            question = self._create_question(int(self.item_indices[row]), output)
            if self._store.is_open(question):
                yield question
                scores[row] = -np.inf
                question_counts[output] += 1

    def _create_question(self, item: int, output: int) -> HasLabel | WhichLabels:
        if self._asks_whole_items:
            return WhichLabels(item)
        return self._groups.create_question(item, output)

    def _compute_value_of_information(self) -> np.ndarray:
        """Return eq. 10, with rewards for unknown target outputs only (eq. 13)."""
        groups, reward = self._groups, REWARDS[self._options.reward]
        is_rewarded = (self._is_unknown & self._is_target)[:, groups.output_indices]

        def compute_values(rows: slice | list[int], implications: np.ndarray) -> np.ndarray:
            return compute_value_of_information(
                self.probabilities[rows],
                groups.offsets[:-1],
                implications,
                is_rewarded[rows],
                reward,
            )

        if self._asks_whole_items:
            # The answer determines every output, so implications would count some twice.
            return compute_values(slice(None), np.eye(groups.outcome_count))
        values = compute_values(slice(None), groups.implications)
        if any(len(clause) > 2 for clause, _ in groups.taxonomy.clauses):
            # With such clauses, an outcome's implications depend on the item's other labels.
            for row in self._answered_rows[self._is_unknown[self._answered_rows].any(axis=1)]:
                implications = groups.compute_implications(self._label_states[row])
                values[row] = compute_values([row], implications)[0]
        return values

    def _score_outputs(self, rng: np.random.Generator) -> np.ndarray:
        """Apply a single-output strategy to each output that is due. The others score 0."""
        answered, label_states = self._store.get_states_after(len(self._store.answers))
        outcomes = self._groups.find_outcomes(label_states)
        answered_matrix = self._model.get_matrix(answered)
        candidate_matrix = self._model.get_matrix(self.item_indices)
        estimator, scores = self._model.estimator, np.zeros(self._is_unknown.shape)
        for output in np.flatnonzero(self._find_due_outputs()).tolist():
            columns = self._groups.get_outcome_slice(output)
            rows, classes = np.nonzero(outcomes[:, columns])
            probabilities = self.probabilities[:, columns]
            problem = Problem(
                estimator, answered_matrix[rows], classes, candidate_matrix, rng, probabilities
            )
            scores[:, output] = score_pool(self._options.strategy, problem)
        return scores

    def _find_useful_outputs(self) -> np.ndarray:
        """Return a mask of the targets and, under "voi", of the outputs that can imply one."""
        if self._options.strategy != "voi" or self._is_target.all() or self._asks_whole_items:
            return self._is_target
        groups = self._groups
        implied_target_counts = groups.implications @ self._is_target[groups.output_indices]
        return groups.sum_by_output(implied_target_counts[None])[0] > 0

    def _find_due_outputs(self) -> np.ndarray:
        """Return a mask of the outputs that the next questions can be about."""
        is_due = self._is_target & self._is_unknown[~self._is_blank].any(axis=0)
        if self._is_balanced and is_due.any():
            question_counts = self._count_questions([])
            is_due &= question_counts == question_counts[is_due].min()
        return is_due

    def _count_questions(self, pending: list[LabelQuestion]) -> np.ndarray:
        """Return the number of answered or `pending` questions about exactly each output."""
        output_by_label = {
            self._groups.taxonomy.labels[label_index]: output
            for output, label_indices in enumerate(self._groups.label_indices)
            for label_index in label_indices
        }
        counts = np.zeros(len(self._groups))
        for question in [*self._store.answers, *pending]:
            if isinstance(question, HasRelation):
                continue
            labels = (question.label,) if isinstance(question, HasLabel) else question.among or ()
            outputs = {output_by_label[label] for label in labels}
            if len(outputs) == 1:
                counts[outputs.pop()] += 1
        return counts
