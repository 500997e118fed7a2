"""The active learner that classifies items into a taxonomy."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from typing import Self

import numpy as np

from askless.core.errors import InputError
from askless.core.interfaces import TuningReport
from askless.core.learner import TRAINED_CACHE_KEY, Learner
from askless.encoders.interface import MinimalEncoder
from askless.features.items import as_items, find_canonical_indices
from askless.models.estimators import Estimator
from askless.selection.strategies import Strategy
from askless.tasks.classify.configuration import resolve_configuration
from askless.tasks.classify.fine_tuning import fine_tune_encoder
from askless.tasks.classify.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from askless.tasks.classify.interfaces import QueryContext, QueryStrategy
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.machine_context import MachineContext
from askless.tasks.classify.machine_evidence import MachineEvidence
from askless.tasks.classify.pool import ItemPool, map_batches
from askless.tasks.classify.pool_sample import PoolSample
from askless.tasks.classify.predictor import TrainedClassifier
from askless.tasks.classify.questions import (
    HasLabel,
    HasRelation,
    LabelAnswer,
    LabelQuestion,
    WhichLabels,
)
from askless.tasks.classify.store import LabelStore
from askless.tasks.classify.strategy import RandomOrderStrategy, StartupStrategy, create_strategy
from askless.tasks.classify.tuned_model import Tuning
from askless.taxonomy.taxonomy import Taxonomy

logger = logging.getLogger(__name__)


class Classifier(Learner[LabelQuestion, LabelAnswer]):
    """Learns to label texts, the rows of a table, or the rows of a matrix.

    Parameters
    ----------
    items : texts, table or matrix
        The pool. A table is a list of dicts or any dataframe, and a matrix is dense or sparse.
    taxonomy : Taxonomy
        The labels and their constraints.
    questions : {"labels", "yes-no", "tasks"}
        A question covers all labels of an item, one label, or one label or categorical group.
    objective : {"quality", "recall"}
        Questions serve the model's quality, or ask for the likeliest positives of `targets` first.
    seed : int
    features : str, path-like or encoder
        "auto" (for the joint model, an English or a multilingual encoder, by the pool's language),
        "words" (no download), a Hub name, a model's directory, an encoder, or a registered name.
    targets : iterable of str, optional
        The labels that questions serve. By default, all.
    sample : int, optional
        Select questions from only this many random items. By default, the searched part of a
        pool of more than 16,000 items grows with the answers.
    model : str or scikit-learn classifier
        "joint", or the classifier to fit to each output, such as "naive-bayes" or "logistic".
    strategy : str or callable
        "auto", "voi" (value of information), the name of another published strategy, or a function
        that scores a `Problem`. "auto" is facility location for "labels" and A-optimal design for
        "yes-no". With "tasks" or another model it is "voi".
    reward : {"log", "zero-one"}
        The reward of "voi": eq. 3 or eq. 4 of [1]_.
    mode : {"balance", "free"}
        Whether a published strategy queries the outputs in rounds, or by score alone.
    smoothing : {"pool", "laplace"}
        The pseudo-counts of "naive-bayes".
    randomise : bool
        Whether a published strategy samples questions by score instead of taking the best.
    hyperparameters : Hyperparameters
        The tuned constants of the joint model and of the default strategies.

    Raises
    ------
    InputError
        If `items` is empty or malformed, or an option is invalid.

    References
    ----------
    .. [1] Y. Zhang, "Multi-Task Active Learning with Output Constraints", AAAI 2010.

    Examples
    --------
    >>> learner = Classifier(["my card was declined", "reset my password"],
    ...                      Taxonomy(["card", "password"]), features="words")
    >>> learner.teach(WhichLabels(0), {"card"})
    []
    >>> learner.ask()
    WhichLabels(item=1, among=None)
    """

    item_question_type = WhichLabels
    store: LabelStore

    def __init__(
        self,
        items: object,
        taxonomy: Taxonomy,
        questions: str = "labels",
        *,
        objective: str = "quality",
        seed: int = 0,
        features: str | PathLike[str] | MinimalEncoder = "auto",
        targets: Iterable[str] | None = None,
        sample: int | None = None,
        model: str | Estimator = "joint",
        strategy: str | Strategy = "auto",
        reward: str = "log",
        mode: str = "balance",
        smoothing: str = "pool",
        randomise: bool = False,
        hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
    ) -> None:
        pool_items = as_items(items)
        if 0 in pool_items.shape:
            raise InputError("there are no items to label")
        if not isinstance(taxonomy, Taxonomy):
            raise InputError(f"taxonomy must be an askless.Taxonomy, not {type(taxonomy).__name__}")
        if not isinstance(hyperparameters, Hyperparameters):
            raise InputError(f"hyperparameters must be a Hyperparameters, not {hyperparameters!r}")
        self._configuration = resolve_configuration(
            pool_items,
            questions,
            features,
            model,
            smoothing,
            strategy,
            reward,
            mode,
            randomise,
            objective,
        )
        canonical_indices = find_canonical_indices(pool_items)
        super().__init__(LabelStore(taxonomy, canonical_indices), seed)
        self.questions = questions
        self.strategy = self._configuration.strategy_name
        encoder_name = self._configuration.encoder_name
        pool_sample = PoolSample(
            pool_items, canonical_indices, encoder_name, sample, seed, hyperparameters
        )
        self._model = self._configuration.create_model(ItemPool(pool_sample, taxonomy))
        self.targets = targets

    @property
    def taxonomy(self) -> Taxonomy:
        """The labels and their constraints."""
        return self.store.taxonomy

    @property
    def pool(self) -> ItemPool:
        """The items and their features."""
        return self._model.pool

    @property
    def target_mask(self) -> np.ndarray:
        """Shape (labels,): whether questions serve each label."""
        return self._target_mask

    @property
    def targets(self) -> list[str] | None:
        """The labels that questions serve, or None for all. It can be set at any time."""
        return None if self._target_mask.all() else self.taxonomy.select_labels(self._target_mask)

    @targets.setter
    def targets(self, labels: Iterable[str] | None) -> None:
        among = None if labels is None else (labels,) if isinstance(labels, str) else tuple(labels)
        self._target_mask = self.store.get_question_mask(WhichLabels(0, among or None))
        self._cache = {key: entry for key, entry in self._cache.items() if key == TRAINED_CACHE_KEY}

    @property
    def tuning(self) -> Tuning | None:
        """The result of `fine_tune`, while every answer that it was trained on still stands."""
        model = self._model
        return model.get_active_tuning(self.store) if isinstance(model, JointModel) else None

    def fine_tune(self) -> TuningReport:
        """Fine-tune the encoder on the answers, and self-train it on the pool.

        Later questions, predictions and saved models use the result, if held-out answers show no
        loss. It is dropped when an answer that it was trained on is withdrawn or replaced. Each
        call starts from the original weights, and the same seed and answers give the same result.

        Returns
        -------
        TuningReport

        Raises
        ------
        InputError
            If fewer than 20 items are answered, or the model doesn't read text with an encoder.
        EncoderError
            If the `train` extra is not installed, or the encoder has no safetensors weights.
        """
        model = self._model
        has_encoder = self.pool.sample.encoder_name is not None
        if not (isinstance(model, JointModel) and has_encoder and model.distribution.has_text):
            raise InputError("fine-tuning needs items with text, an encoder and model='joint'")
        answers = self.store.get_states_after(len(self.store.answers))
        tuning, report = fine_tune_encoder(model.with_tuning(None), *answers)
        if tuning is not None:
            self.set_tuning(tuning)
        return report

    def set_tuning(self, tuning: Tuning | None) -> None:
        """Use the result of an earlier `fine_tune` on the same items, labels and encoder."""
        if isinstance(self._model, JointModel) and self._model.tuning is not tuning:
            self._model, self._cache = self._model.with_tuning(tuning), {}

    def warm_up(self) -> None:
        """Read the whole pool now, instead of a part after each answer."""
        self.pool.sample.is_gradual = False
        super().warm_up()

    def known(self, item: int) -> dict[str, bool]:
        """Return whether each label applies to `item`, for the labels answered or deduced."""
        return self.store.get_known_labels(item)

    def predict_proba(self, items: object = None) -> np.ndarray:
        """Return the probability of each label.

        Parameters
        ----------
        items : texts, table or matrix, optional
            New items. By default the pool's, each conditioned on its own answers.

        Returns
        -------
        numpy.ndarray of shape (items, labels)
            Columns follow `taxonomy.labels`.

        Raises
        ------
        InputError
            If `items` is of another kind than the pool, or lacks a column.
        """
        if items is not None:
            return self.trained().predict_proba(items)
        return self.predict_pool_proba()

    def predict_pool_proba(self) -> np.ndarray:
        """Return each pool item's label probabilities, given its answers and its machine labels.

        Returns
        -------
        numpy.ndarray of shape (items, labels)
            Columns follow `taxonomy.labels`.
        """
        return map_batches(self.predict_item_proba, np.arange(self.store.item_count))

    def predict(self, items: object = None) -> list[set[str]]:
        """Return a label set for each item, which includes ancestors and satisfies every rule.

        Parameters
        ----------
        items : texts, table or matrix, optional
            New items. By default the pool's, whose sets agree with every answer.

        Returns
        -------
        list of set of str

        Raises
        ------
        InputError
            If `items` is of another kind than the pool, or lacks a column.
        """
        if items is not None:
            return self.trained().predict(items)
        label_mask = map_batches(self._predict_label_mask, np.arange(self.store.item_count))
        return [set(self.taxonomy.select_labels(row)) for row in label_mask]

    def predict_item_proba(self, item_indices: np.ndarray, use_answers: bool = True) -> np.ndarray:
        """Return probabilities of shape (items, labels) for some items of the pool.

        Each item is conditioned on its machine labels and, if `use_answers`, on its own answers.
        """
        return self._predict_items(item_indices, use_answers, decodes=False)[0]

    def predict_item_labels(
        self, item_indices: np.ndarray, use_answers: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `predict_item_proba`, and a mask of the same shape with the predicted labels."""
        return self._predict_items(item_indices, use_answers, decodes=True)

    def predict_hint_proba(self, item_indices: np.ndarray) -> tuple[np.ndarray, TrainedClassifier]:
        """Return probabilities for cards, and a model to explain them, without a large fit."""
        if (evidence := self._get_machine_evidence()) is None or not len(item_indices):
            return self.predict_item_proba(item_indices), self.trained()
        states = self.store.get_state_matrix(item_indices)
        return evidence.predict_labels(item_indices, states, decodes=False)[0], evidence.base

    def predict_answers(self, questions: Sequence[LabelQuestion]) -> list[LabelAnswer]:
        """Return the expected answer to each question."""
        item_indices = [q.item for q in questions if not isinstance(q, HasRelation)]
        rows = iter(map_batches(self._predict_label_mask, np.array(item_indices, np.intp)))
        answers: list[LabelAnswer] = []
        for question in questions:
            if isinstance(question, HasRelation):
                answers.append(self._predict_relation(question))
            elif isinstance(question, HasLabel):
                answers.append(bool(next(rows)[self.taxonomy.get_label_index(question.label)]))
            else:
                label_mask = next(rows) & self.store.get_question_mask(question)
                answers.append(frozenset(self.taxonomy.select_labels(label_mask)))
        return answers

    def trained(self) -> TrainedClassifier:
        """Return the model fitted to all answers and machine labels, which needs no pool."""
        if (evidence := self._get_machine_evidence()) is not None:
            return self._get_cached(TRAINED_CACHE_KEY, evidence.train)
        if self.machine_labels and not isinstance(self._model, JointModel):
            return self._accept_machine_labels()[0].trained()
        return self._get_cached(
            TRAINED_CACHE_KEY,
            lambda: self._model.train(*self.store.get_states_after(len(self.store.answers))),
        )

    def get_machine_accuracies(self) -> Mapping[int, float]:
        """Return none for the joint model, whose probabilities already weigh machine labels."""
        return {} if isinstance(self._model, JointModel) else super().get_machine_accuracies()

    def with_taxonomy(self, taxonomy: Taxonomy) -> Self:
        """Return a learner for `taxonomy`, without answers, that shares the feature pipeline."""
        other = copy(self)
        Learner.__init__(other, LabelStore(taxonomy, self.store.canonical_indices), self.seed)
        other._model = self._configuration.create_model(ItemPool(self.pool.sample, taxonomy))
        other.targets = None
        return other

    def with_question_mode(self, questions: str) -> Self:
        """Return a view that shares the answers and asks "labels" or "yes-no" questions.

        A published strategy is tied to its mode, so then the learner itself is returned.
        """
        if questions == self.questions or self.strategy != "auto":
            return self
        other = copy(self)
        other.questions = questions
        return other

    def _report_withdrawal(self) -> None:
        model = self._model
        if isinstance(model, JointModel) and model.tuning is not None and self.tuning is None:
            logger.warning(
                "the tuned encoder learned from an answer that is now withdrawn, so it is not "
                "used: call fine_tune() again"
            )

    def _predict_label_mask(self, item_indices: np.ndarray) -> np.ndarray:
        return self.predict_item_labels(item_indices)[1]

    def _predict_items(
        self, item_indices: np.ndarray, use_answers: bool, decodes: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities and, if `decodes`, the label mask."""
        store, evidence = self.store, self._get_machine_evidence()
        if self.machine_labels and not isinstance(self._model, JointModel):
            store = self._accept_machine_labels()[0].store
        states = store.get_state_matrix(item_indices) if use_answers else None

        def predict_with_model(rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
            model, row_states = self.trained(), None if states is None else states[rows]
            # The pool's stored vectors have half precision, so they would differ from new items'.
            result = model.compute_probabilities(self.pool.items[item_indices[rows]], row_states)
            return result, model.decode_labels(result, row_states) if decodes else result > 1

        if evidence is None or not (is_labelled := evidence.find_labelled(item_indices)).any():
            return predict_with_model(slice(None))
        probabilities, label_mask = evidence.predict_labels(item_indices, states, decodes)
        if not is_labelled.all():
            probabilities[~is_labelled], label_mask[~is_labelled] = predict_with_model(~is_labelled)
        return probabilities, label_mask

    def _get_machine_context(self) -> MachineContext | None:
        """Other models than the joint one use the generic method of `Learner`."""
        if not (self.machine_labels and isinstance(self._model, JointModel)):
            return None
        return MachineContext(self._model, self.store, self.machine_labels, self._get_cached)

    def _get_machine_evidence(self) -> MachineEvidence | None:
        context = self._get_machine_context()
        return context.get_evidence() if context else None

    def _select_with_disputes(self, count: int, avoid: list[LabelQuestion]) -> list[LabelQuestion]:
        """A published strategy, or the search for positives, is left as it is."""
        own, machine = self._select_questions(count, avoid), self._get_machine_context()
        if machine is None or self.strategy != "auto":
            return own
        disputes = machine.iter_disputes(self._create_context(), avoid)
        return self._alternate_questions(own, disputes, count)

    def _predict_relation(self, question: HasRelation) -> bool:
        raise InputError(f"only a RelationClassifier can predict the answer to {question}")

    def _create_context(self) -> QueryContext:
        context = QueryContext(self.store, self._target_mask, self.questions, self._get_cached)
        machine = self._get_machine_context()
        return replace(context, adjust_snapshot=machine.adjust_snapshot) if machine else context

    def _create_strategy(self, context: QueryContext) -> QueryStrategy:
        options = self._configuration.strategy_options
        strategy = create_strategy(self._model, options, context.asks_whole_items)
        if self.strategy != "auto" or self.machine_labels or not self.pool.sample.is_gradual:
            return strategy
        assert isinstance(self._model, JointModel)
        return StartupStrategy(self._model, strategy, options)

    def _select_questions(self, count: int, avoid: list[LabelQuestion]) -> list[LabelQuestion]:
        context = self._create_context()
        selected = self._create_strategy(context).select_questions(context, count, avoid)
        if len(selected) < count:
            # A strategy sees only its candidates, but questions must not run out before the pool.
            fallback = RandomOrderStrategy(self.pool.sample)
            selected += fallback.select_questions(context, count - len(selected), avoid + selected)
        return selected
