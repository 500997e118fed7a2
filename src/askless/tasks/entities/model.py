"""The training of an entity extractor, and the calibration of its confidences."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from askless.core.spans import Span
from askless.sequence.counts import Counts
from askless.sequence.examples import Examples
from askless.sequence.hmm import fit_hmm
from askless.sequence.hyperparameters import VectorCrfHyperparameters
from askless.sequence.label_definitions import fit_value_parsers
from askless.sequence.lattice import SINGLE, TAG_COUNT
from askless.sequence.passages import Passage
from askless.sequence.span_array import END, START, TEXT_INDEX, convert_to_lists
from askless.sequence.span_store import Parse
from askless.sequence.vector_crf import TokenInputs, VectorCrfObjective, VectorTagger
from askless.tasks.entities.calibration import Calibration, HeldOutFold
from askless.tasks.entities.decoding import Decoding
from askless.tasks.entities.examples import LabelledPassage
from askless.tasks.entities.featurizer import Featurizer, tokenize_passages
from askless.tasks.entities.pool import PassagePool
from askless.tasks.entities.predictor import TrainedEntityExtractor

MIN_PASSAGES_PER_FOLD = 2

type TrainingSet = Sequence[LabelledPassage]


@dataclass(frozen=True)
class EntityModel(ABC):
    """A training method, bound to a pool.

    Attributes
    ----------
    pool : PassagePool
    em_round_count : int
        The rounds of Baum-Welch, for a model that uses it.
    """

    pool: PassagePool
    em_round_count: int

    def fit(self, examples: TrainingSet) -> TrainedEntityExtractor:
        """Return the extractor for `examples`, with the prior mean as its calibration."""
        return self._build_extractor(examples, *self._fit_tagger(examples))

    def _build_extractor(
        self, examples: TrainingSet, featurizer: Featurizer, tagger: VectorTagger
    ) -> TrainedEntityExtractor:
        answers = [(passage.text, parse.spans) for passage, parse in examples]
        return TrainedEntityExtractor(
            featurizer,
            tagger,
            Calibration.fit([], self.pool.hyperparameters),
            fit_value_parsers(self.pool.labels, answers),
        )

    def calibrate(
        self, extractor: TrainedEntityExtractor, examples: TrainingSet
    ) -> TrainedEntityExtractor:
        """Return `extractor` with confidences that are fitted by cross-validation."""
        hyperparameters = self.pool.hyperparameters
        fold_count = hyperparameters.calibration_fold_count
        rows = [row for row, (_, parse) in enumerate(examples) if parse.is_complete]
        if len(rows) < MIN_PASSAGES_PER_FOLD * fold_count:
            return extractor
        folds = [
            self._evaluate_fold(examples, rows[fold::fold_count]) for fold in range(fold_count)
        ]
        return replace(extractor, calibration=Calibration.fit(folds, hyperparameters))

    @abstractmethod
    def _fit_tagger(self, examples: TrainingSet) -> tuple[Featurizer, VectorTagger]:
        """Return the tagger, after the featurizer of its inputs."""

    def _evaluate_fold(self, examples: TrainingSet, rows: list[int]) -> HeldOutFold:
        held_out, excluded = [examples[row] for row in rows], set(rows)
        extractor = self.fit([entry for row, entry in enumerate(examples) if row not in excluded])
        decoding, predicted = _predict_passages(extractor, [passage for passage, _ in held_out])
        return decoding, predicted, [parse.spans for _, parse in held_out]


class CrfModel(EntityModel):
    """A self-trained CRF on token vectors and word features; see `askless.sequence.vector_crf`."""

    def _fit_tagger(self, examples: TrainingSet) -> tuple[Featurizer, VectorTagger]:
        pool, hyperparameters = self.pool, self.pool.hyperparameters
        # Without answers only the rules predict, so the first question needs no encoding.
        if examples and pool.encoder_name is not None:
            featurizer, label_vectors, crf = (
                pool.featurizer,
                pool.label_vectors,
                hyperparameters.crf,
            )
        else:
            featurizer, crf = pool.word_featurizer, hyperparameters.word_crf
            label_vectors = np.zeros((len(pool.labels), 0), np.float32)
        passages = [passage for passage, _ in examples]
        inputs = featurizer.build_inputs(passages, store=True)
        tagger = fit_vector_crf(pool, examples, inputs, label_vectors, crf)
        min_count, max_count = hyperparameters.self_training_range
        if pool.encoder_name is None or not min_count <= len(examples) <= max_count:
            return featurizer, tagger
        sample, answered = (
            pool.list_first_passages(hyperparameters.self_training_characters),
            set(passages),
        )
        unlabelled = [passage for passage in sample if passage not in answered]
        inputs = featurizer.build_inputs([*passages, *unlabelled], store=True)
        _, parses = _predict_passages(self._build_extractor([], featurizer, tagger), unlabelled)
        predicted = [
            LabelledPassage(passage, Parse(tuple(spans), is_complete=True))
            for passage, spans in zip(unlabelled, parses, strict=True)
        ]
        return featurizer, fit_vector_crf(pool, examples, inputs, label_vectors, crf, predicted)


class HmmModel(EntityModel):
    """A hidden Markov model with one state per label; see `askless.sequence.hmm`."""

    def _fit_tagger(self, examples: TrainingSet) -> tuple[Featurizer, VectorTagger]:
        pool, hyperparameters = self.pool, self.pool.hyperparameters
        counts = count_hmm_events(pool, examples)
        tagger = fit_hmm(counts, pool.background, self.em_round_count, hyperparameters.hmm)
        if not examples:
            tagger.bias[:, -1] += hyperparameters.untrained_outside_bias
        rule_count = pool.word_featurizer.matcher.rule_count
        rule_weights = np.full(rule_count, hyperparameters.crf.rule_prior_mean, np.float32)
        return pool.word_featurizer, VectorTagger.from_tagger(tagger, rule_weights)


MODELS: dict[str, type[EntityModel]] = {"auto": CrfModel, "hmm": HmmModel}


def count_hmm_events(pool: PassagePool, examples: TrainingSet) -> Counts:
    """Return the emissions and transitions of `examples`, without boundary tags."""
    tokens = tokenize_passages([passage for passage, _ in examples])
    parses, names = [parse for _, parse in examples], [label.name for label in pool.labels]
    return Counts.from_examples(Examples.from_parses(tokens, parses, names, tag_count=1))


def fit_vector_crf(
    pool: PassagePool,
    examples: TrainingSet,
    inputs: TokenInputs,
    label_vectors: np.ndarray,
    hyperparameters: VectorCrfHyperparameters,
    predicted: TrainingSet = (),
) -> VectorTagger:
    """Fit the CRF to `examples` and to the less certain `predicted`. `inputs` has both."""
    parses, names = (
        [parse for _, parse in (*examples, *predicted)],
        [label.name for label in pool.labels],
    )
    scores = Examples.from_parses(inputs.tokens, parses, names, TAG_COUNT).state_mask
    # With positives alone, marking every token would maximise the likelihood.
    scores[~scores.any(axis=(1, 2)), :, :-1] = -pool.hyperparameters.unmarked_penalty
    scores[:, SINGLE, -1] = scores[:, :, -1].max(axis=1)
    rule_count = pool.word_featurizer.matcher.rule_count
    objective = VectorCrfObjective(
        inputs, scores, label_vectors, rule_count, hyperparameters, len(predicted)
    )
    tagger = objective.fit_tagger()
    tagger.state_bias[SINGLE, -1] -= pool.hyperparameters.recall_bias
    return tagger


def _predict_passages(
    extractor: TrainedEntityExtractor, passages: Sequence[Passage]
) -> tuple[Decoding, list[list[Span]]]:
    """Decode each passage by itself, with offsets from its start."""
    decoding = extractor.decode_passages([[passage] for passage in passages])
    starts = np.array([passage.start for passage in passages], np.int64)
    decoding.spans[:, START : END + 1] -= starts[decoding.spans[:, TEXT_INDEX], None]
    return decoding, convert_to_lists(decoding.spans, len(passages), extractor.label_names)
