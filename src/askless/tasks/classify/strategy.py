"""The choice of a query strategy, and the random order that every strategy falls back to."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from askless.tasks.classify.coverage_strategy import CoverageStrategy
from askless.tasks.classify.interfaces import LabelModel, QueryContext, QueryStrategy
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.pool_sample import PoolSample
from askless.tasks.classify.questions import HasLabel, HasRelation, LabelQuestion, WhichLabels
from askless.tasks.classify.ranking import RankingStrategy, StrategyOptions
from askless.tasks.classify.relevance_feedback import RECALL_STRATEGY, RelevanceFeedbackStrategy
from askless.tasks.classify.variance_strategy import VarianceReductionStrategy


class RandomOrderStrategy:
    """The `QueryStrategy` that lists every open question, in the pool's shuffled order.

    It needs no model, and it also covers the items outside the sample.

    Parameters
    ----------
    sample : PoolSample
    """

    def __init__(self, sample: PoolSample) -> None:
        self._sample = sample

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`."""
        return list(islice(self._generate_questions(context, avoid), count))

    def _generate_questions(
        self, context: QueryContext, avoid: list[LabelQuestion]
    ) -> Iterator[LabelQuestion]:
        store, permutation = context.store, self._sample.permutation
        avoided = {
            question.with_item_indices([int(store.canonical_indices[question.item])])
            for question in avoid
            if not isinstance(question, HasRelation)
        }
        for item in permutation[~self._sample.is_blank[permutation]].tolist():
            open_mask = store.get_unknown_mask(item) & context.target_mask
            questions: list[LabelQuestion]
            if context.asks_whole_items:
                questions = [WhichLabels(item)] if open_mask.any() else []
            else:
                questions = [
                    HasLabel(item, label) for label in store.taxonomy.select_labels(open_mask)
                ]
            yield from (question for question in questions if question not in avoided)


class StartupStrategy:
    """The `QueryStrategy` that serves a large pool's first questions from a small sample.

    Meanwhile the pool's own feature pipeline is fitted in the background.

    Parameters
    ----------
    model : JointModel
    later_strategy : QueryStrategy
        Selects the questions after the first `startup_question_count`.
    options : StrategyOptions
    """

    def __init__(
        self, model: JointModel, later_strategy: QueryStrategy, options: StrategyOptions
    ) -> None:
        self._model = model
        self._later_strategy = later_strategy
        self._options = options

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`, best first."""
        pool = self._model.pool
        if len(context.store.answers) + count > pool.hyperparameters.startup_question_count:
            return self._later_strategy.select_questions(context, count, avoid)

        def get_cached[T](
            name: str, compute: Callable[[], T], answer_count: int | None = None
        ) -> T:
            return context.get_cached(f"startup {name}", compute, answer_count)

        model = self._model.startup_model
        strategy = create_strategy(model, self._options, context.asks_whole_items)
        selected = strategy.select_questions(replace(context, get_cached=get_cached), count, avoid)
        pool.sample.prefetch_pipeline()
        return selected


def create_strategy(
    model: LabelModel, options: StrategyOptions, asks_whole_items: bool
) -> QueryStrategy:
    """Return the strategy that `options` names. "auto" needs a `JointModel`."""
    if options.strategy == "auto":
        assert isinstance(model, JointModel)
        return CoverageStrategy(model) if asks_whole_items else VarianceReductionStrategy(model)
    if options.strategy == RECALL_STRATEGY:
        return RelevanceFeedbackStrategy(model.pool)
    if options.strategy == "random" and asks_whole_items:
        return RandomOrderStrategy(model.pool.sample)
    return RankingStrategy(model, options)
