"""The training of a segmenter, and the calibration of its confidence."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np

from askless.core.parallel import map_threads
from askless.models.logistic import fit_logistic_map
from askless.sequence.counts import Counts
from askless.sequence.crf import fit_crf
from askless.sequence.examples import Examples
from askless.sequence.hmm import fit_hmm
from askless.sequence.label_definitions import fit_value_parsers
from askless.sequence.lattice import TAG_COUNT
from askless.sequence.span_array import convert_to_lists
from askless.sequence.span_store import Parse
from askless.sequence.tagger import Tagger
from askless.tasks.segment.layouts import LayoutStatistics
from askless.tasks.segment.pool import SequencePool
from askless.tasks.segment.predictor import TrainedSegmenter
from askless.tasks.segment.span_statistics import SpanStatistics

MIN_ANSWERS_PER_FOLD = 2


@dataclass(frozen=True)
class SegmentModel(ABC):
    """A training method, bound to a pool.

    Attributes
    ----------
    pool : SequencePool
    em_round_count : int
        The rounds of Baum-Welch, for a model that uses it.
    """

    tag_count: ClassVar[int]
    """The number of boundary tags that its examples must have."""

    pool: SequencePool
    em_round_count: int

    def fit(self, examples: Examples) -> TrainedSegmenter:
        """Return the segmenter for `examples`, with the prior mean as its calibration."""
        pool, hyperparameters = self.pool, self.pool.hyperparameters
        tagger, supervised_tagger = self._fit_taggers(examples)
        if not examples.tokens.token_count and pool.gazetteer_counts is None:
            tagger.bias[:, -1] += hyperparameters.untrained_outside_bias
        spans = [parse.spans for parse in examples.parses]
        return TrainedSegmenter(
            pool.fields,
            pool.split_on_whitespace,
            tagger,
            supervised_tagger,
            SpanStatistics.from_examples(examples, pool.field_names, hyperparameters),
            np.array(hyperparameters.calibration_prior_mean, float),
            fit_value_parsers(pool.fields, zip(examples.tokens.texts, spans, strict=True)),
            LayoutStatistics.from_parses(
                list(compress(spans, examples.is_complete)), pool.field_names
            ),
        )

    def calibrate(self, segmenter: TrainedSegmenter, examples: Examples) -> TrainedSegmenter:
        """Return `segmenter` with its confidence fitted to cross-validated exact matches.

        This is Platt scaling with a Gaussian prior. Only complete answers are held out.
        """
        hyperparameters, is_complete = self.pool.hyperparameters, examples.is_complete
        fold_count = hyperparameters.calibration_fold_count
        weights = np.array(hyperparameters.calibration_prior_mean, float)
        if is_complete.sum() < MIN_ANSWERS_PER_FOLD * fold_count:
            weights[0] += hyperparameters.uncalibrated_logit_offset
        else:
            folds = np.cumsum(is_complete) % fold_count
            results = map_threads(
                lambda fold: self._evaluate_fold(examples, is_complete & (folds == fold)),
                range(fold_count),
            )
            features, is_correct = map(np.concatenate, zip(*results, strict=True))
            prior_std = np.array(hyperparameters.calibration_prior_std)
            weights = fit_logistic_map(features, is_correct, weights, prior_std)
        return replace(segmenter, calibration_weights=weights)

    @abstractmethod
    def _fit_taggers(self, examples: Examples) -> tuple[Tagger, Tagger]:
        """Return the `tagger` and the `supervised_tagger` of a `TrainedSegmenter`."""

    def _evaluate_fold(
        self, examples: Examples, is_held_out: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each held-out string's calibration features, and whether all its tags match."""
        held_out, field_names = examples.select_texts(is_held_out), self.pool.field_names
        tokens, segmenter = held_out.tokens, self.fit(examples.select_texts(~is_held_out))
        spans, features = segmenter.decode_tokens(tokens, with_features=True)
        parses = [
            Parse(tuple(text_spans), is_complete=True)
            for text_spans in convert_to_lists(spans, len(tokens), field_names)
        ]
        predicted = Examples.from_parses(tokens, parses, field_names, self.tag_count)
        is_wrong = (predicted.state_mask != held_out.state_mask).any(axis=(1, 2))
        return features, tokens.sum_by_text(is_wrong) == 0


class CrfModel(SegmentModel):
    """A self-trained linear-chain CRF with BIOES tags; see `askless.sequence.crf`."""

    tag_count = TAG_COUNT

    def _fit_taggers(self, examples: Examples) -> tuple[Tagger, Tagger]:
        pool = self.pool
        return fit_crf(examples, pool.background, pool.gazetteer_counts, pool.hyperparameters.crf)


class HmmModel(SegmentModel):
    """A hidden Markov model with one state per field; see `askless.sequence.hmm`."""

    tag_count = 1

    def _fit_taggers(self, examples: Examples) -> tuple[Tagger, Tagger]:
        pool, counts = self.pool, Counts.from_examples(examples)
        tagger = fit_hmm(counts, pool.background, self.em_round_count, pool.hyperparameters.hmm)
        return tagger, tagger


MODELS: dict[str, type[SegmentModel]] = {"auto": CrfModel, "hmm": HmmModel}
