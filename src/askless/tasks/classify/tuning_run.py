"""Training of an encoder's upper layers on the joint model's likelihood.

Each item's target is the label distribution of the blended frozen and tuned scores, given the
item's answers. So a complete answer is a hard label, and a partial one or none leaves soft labels.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from askless.encoders.transformer import TransformerEncoder
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.tuned_model import TunedModel, blend_scores
from askless.tasks.classify.tuning_data import TuningData
from askless.tasks.classify.tuning_plan import TuningPlan
from askless.tuning.batches import BatchPacker
from askless.tuning.head import LinearHead
from askless.tuning.trainer import LayerTrainer, OptimizerSettings

_MAX_OVERFLOW_COUNT = 4
"""A batch is full once this many texts have not fitted. They start the next batch."""
_BIAS_SAMPLE_SIZE = 1_000


class TuningRun:
    """The state of one run. `train` is called before the validation, and again after it."""

    def __init__(
        self,
        encoder: TransformerEncoder,
        distribution: LabelDistribution,
        data: TuningData,
        plan: TuningPlan,
        rng: np.random.Generator,
    ) -> None:
        self._encoder, self._distribution, self._data = encoder, distribution, data
        self._plan, self._recipe, self._rng = plan, plan.recipe, rng
        self._config = config = distribution.hyperparameters.tuning
        self._hidden_states: dict[int, np.ndarray] = {}
        self._unlabelled_rows = self._iter_epochs(~data.is_answered)
        self._step_index = 0
        checkpoint, recipe = encoder.checkpoint, plan.recipe
        text_count = 2 * recipe.batch_text_count
        self._packer = BatchPacker(checkpoint, plan.row_count, config.row_length, text_count)
        settings = OptimizerSettings(
            recipe.layer_learning_rate, recipe.head_learning_rate, config.max_gradient_norm
        )
        self._trainer = LayerTrainer(
            checkpoint, plan.first_layer_index, self._create_head(), settings, text_count
        )

    def train(self, end_progress: float, is_blind: bool, advance: Callable[[int], None]) -> None:
        """Train until that share of all steps. If `is_blind`, no held-out answer has any effect."""
        data = self._data
        frozen_scores = data.blind_targets if is_blind else data.frozen_targets
        answered_rows = self._iter_epochs(data.is_answered & ~(data.is_held_out & is_blind))
        overflow: list[int] = []
        while (progress := (self._step_index + 0.5) / self._plan.step_count) < end_progress:
            rows, overflow = self._fill_batch(overflow, answered_rows)
            compute_gradient = partial(
                self._compute_gradient, frozen_scores[rows], data.label_states[rows]
            )
            # The learning rates rise and then fall linearly.
            warmup_share = self._config.warmup_share
            rate = min(progress / warmup_share, (1 - progress) / (1 - warmup_share))
            self._trainer.take_step(self._packer.pop_batch(), compute_gradient, rate)
            self._step_index += 1
            advance(1)

    def export_model(self, encoder_name: str) -> TunedModel:
        """Return the current weights, as a model that needs no JAX."""
        weights = self._trainer.get_layer_weights()
        halves = {name: array.astype(np.float16) for name, array in weights.items()}
        head = self._trainer.get_head()
        return TunedModel(encoder_name, halves, head, self._config.max_character_count)

    def _create_head(self) -> LinearHead:
        """Return a head that the frozen model determines, so that labels without answers work."""
        data, distribution = self._data, self._distribution
        if (scale := self._recipe.centroid_scale) is None:
            return LinearHead.from_scores(
                data.vectors, data.blind_scores, self._config.head_penalty
            )
        probabilities = distribution.compute_probabilities(data.blind_scores)
        head = LinearHead.from_centroids(data.vectors, probabilities**2, scale)
        rows = slice(None, None, -(-len(data.vectors) // _BIAS_SAMPLE_SIZE))
        scores = head.compute_scores(data.vectors[rows])
        bias = distribution.fit_bias(scores, probabilities[rows].mean(axis=0))
        return LinearHead(head.mean, head.weights, bias)

    def _iter_epochs(self, row_mask: np.ndarray) -> Iterator[int]:
        """Run the frozen layers on the rows of `row_mask`, and yield them in shuffled passes."""
        rows = np.flatnonzero(row_mask).tolist()
        new_rows = [row for row in rows if row not in self._hidden_states]
        texts = [self._data.texts[row][: self._config.max_character_count] for row in new_rows]
        token_ids = [ids[: self._config.row_length] for ids in self._encoder.tokenize_texts(texts)]
        states = self._encoder.compute_hidden_states(token_ids, self._plan.first_layer_index)
        self._hidden_states.update(zip(new_rows, states, strict=True))
        while True:
            yield from self._rng.permutation(rows).tolist()

    def _fill_batch(
        self, pending: list[int], answered_rows: Iterator[int]
    ) -> tuple[list[int], list[int]]:
        """Pack `pending` and further rows. Return those that fitted, and those that did not."""
        answered_share = 1 if self._data.is_answered.all() else self._plan.answered_share
        packed: list[int] = []
        overflow: list[int] = []
        while len(overflow) < _MAX_OVERFLOW_COUNT:
            rows = answered_rows if self._rng.random() < answered_share else self._unlabelled_rows
            row = pending.pop() if pending else next(rows)
            states = self._hidden_states[row]
            is_kept = self._rng.random(len(states)) >= self._config.token_dropout
            is_kept[0] = True
            is_added = self._packer.add_text(states, np.flatnonzero(is_kept))
            (packed if is_added else overflow).append(row)
        return packed, overflow

    def _compute_gradient(
        self, frozen_scores: np.ndarray, label_states: np.ndarray, padded_scores: np.ndarray
    ) -> np.ndarray:
        """Return the gradient of the mean cross-entropy between the targets and the scores."""
        distribution, scores = self._distribution, padded_scores[: len(frozen_scores)]
        blended = blend_scores(frozen_scores, scores, self._config.target_weight)
        targets = distribution.compute_probabilities(
            self._recipe.sharpening * blended, label_states
        )
        linked_scores, backpropagate = distribution.apply_link(scores)
        errors = distribution.circuit.compute_marginals(linked_scores) - targets
        gradient = np.zeros_like(padded_scores)
        gradient[: len(scores)] = backpropagate(errors) / len(scores)
        return gradient
