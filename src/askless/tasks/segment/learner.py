"""The active learner that splits strings into fields."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from askless.core.errors import InputError, lookup_option
from askless.core.learner import TRAINED_CACHE_KEY, Learner, round_down_to_refit, use_machine_labels
from askless.core.spans import Span
from askless.sequence.examples import Examples
from askless.sequence.questions import WhichFields
from askless.sequence.span_array import START, TEXT_INDEX, SpanArray, convert_to_lists
from askless.sequence.span_import import has_overlap
from askless.sequence.span_store import Parse, Spans, SpanStore
from askless.tasks.segment.fields import Field, as_fields
from askless.tasks.segment.hyperparameters import Hyperparameters
from askless.tasks.segment.inputs import read_strings
from askless.tasks.segment.model import MODELS
from askless.tasks.segment.pool import SequencePool
from askless.tasks.segment.predictor import TrainedSegmenter
from askless.tasks.segment.strategy import STRATEGIES


class Segmenter(Learner[WhichFields, Spans]):
    """Learns to split strings into fields, from answers to `WhichFields` questions.

    Parameters
    ----------
    strings : sequence or table
        Strings, lists of tokens, or a table with one column of either. Tokens are joined by spaces
        and never split further, as part-of-speech tagging needs.
    fields : iterable of str or Field
        Names, or fields with constraints.
    seed : int
    model : {"auto", "hmm"}
        A self-trained linear-chain CRF with BIOES tags, or a hidden Markov model.
    strategy : {"auto", "committee", "random"}
        Facility location weighted by uncertainty, query by committee, or random sampling.
    em : int
        For `model="hmm"`, the rounds of Baum-Welch on the unlabelled strings.
    hyperparameters : Hyperparameters, optional

    Raises
    ------
    InputError
        If there are no strings, or an argument is invalid.

    Notes
    -----
    `model="hmm", strategy="committee"` is the method in Sunita Sarawagi's slides "Classifying
    with limited training data: Active and semi-supervised learning".

    Examples
    --------
    >>> learner = Segmenter(["12 Mill Lane", "7 High Street"], ["house", "street"])
    >>> learner.teach(WhichFields(0), [Span(0, 2, "house"), Span(3, 12, "street")])
    []
    >>> learner.predict(["7 High Street"])
    [[Span(start=0, end=1, label='house'), Span(start=2, end=13, label='street')]]
    """

    store: SpanStore
    item_question_type = WhichFields

    def __init__(
        self,
        strings: object,
        fields: Iterable[str | Field],
        *,
        seed: int = 0,
        model: str = "auto",
        strategy: str = "auto",
        em: int = 0,
        hyperparameters: Hyperparameters | None = None,
    ) -> None:
        texts, is_tokenized = read_strings(strings)
        if not len(texts):
            raise InputError("there are no strings to segment")
        self.fields = as_fields(fields)
        model_type = lookup_option("model", model, MODELS)
        strategy_type = lookup_option("strategy", strategy, STRATEGIES)
        super().__init__(SpanStore(texts, [field.name for field in self.fields]), seed)
        self.strategy = strategy
        self.hyperparameters = hyperparameters or Hyperparameters()
        self.pool = SequencePool(self.store, self.fields, is_tokenized, seed, self.hyperparameters)
        self._model = model_type(self.pool, em)
        self._query_strategy = strategy_type(self.pool, seed)

    def predict(self, strings: object = None) -> list[list[Span]]:
        """Segment strings.

        Parameters
        ----------
        strings : sequence or table, optional
            By default the pool, whose predictions include every answered span exactly.

        Returns
        -------
        list of list of Span
            The spans of each string, in order. The text between them belongs to no field.
        """
        if strings is not None:
            return self.trained(calibrated=False).predict(strings)
        return self._predict_items(np.arange(self.store.item_count))

    def confidence(self, strings: object = None) -> np.ndarray:
        """Estimate the probability that each string's whole predicted parse is correct.

        Parameters
        ----------
        strings : sequence or table, optional
            By default the pool, where a string with a complete answer has confidence 1.

        Returns
        -------
        ndarray of shape (string_count,)
        """
        if strings is not None:
            return self.trained().confidence(strings)
        _, confidences = self.parse_items(np.arange(self.store.item_count), with_confidence=True)
        for index, accuracy in self.get_machine_accuracies().items():
            confidences[index] = min(confidences[index], accuracy)
        return confidences

    @use_machine_labels
    def trained(self, calibrated: bool = True) -> TrainedSegmenter:
        """Return the model fitted to all answers, which no longer needs the pool.

        Parameters
        ----------
        calibrated : bool
            Whether to calibrate its confidence, which takes a fit per cross-validation fold.

        Returns
        -------
        TrainedSegmenter
        """
        if not calibrated:
            return self._get_cached("uncalibrated", lambda: self._model.fit(self._encode_answers()))
        return self._get_cached(
            TRAINED_CACHE_KEY,
            lambda: self._model.calibrate(self.trained(calibrated=False), self._encode_answers()),
        )

    def predict_answers(self, questions: Sequence[WhichFields]) -> list[Spans]:
        indices = np.array([question.item for question in questions], np.intp)
        return [tuple(spans) for spans in self._predict_items(indices)]

    @use_machine_labels
    def parse_items(
        self, indices: np.ndarray, with_confidence: bool = False
    ) -> tuple[SpanArray, np.ndarray]:
        """Return `TrainedSegmenter.parse_texts` of the items at `indices`, with their answers."""
        segmenter = self.trained(calibrated=with_confidence)
        spans, confidences = segmenter.parse_texts(self.store.texts[indices], with_confidence)
        parses, answered_rows = self.store.find_parses(indices), []
        for row, parse in parses.items():
            known_spans = list(parse.spans)
            if not parse.is_complete:
                known_spans += self._predict_unmarked_text(segmenter, int(indices[row]), parse)
            elif with_confidence:
                confidences[row] = 1
            answered_rows += [
                (row, span.start, span.end, self.store.labels.index(span.label))
                for span in known_spans
            ]
        predicted = spans[~np.isin(spans[:, TEXT_INDEX], list(parses))]
        spans = np.concatenate([predicted, np.array(answered_rows, np.int64).reshape(-1, 4)])
        return spans[np.lexsort((spans[:, START], spans[:, TEXT_INDEX]))], confidences

    def _select_questions(self, count: int, avoid: list[WhichFields]) -> list[WhichFields]:
        strategy, canonical_indices = self._query_strategy, self.store.canonical_indices
        answer_count = round_down_to_refit(
            len(self.answers), self.hyperparameters.max_refit_interval
        )
        answers = list(islice(self.answers.items(), answer_count))
        scores = self._get_cached(
            "scores", lambda: strategy.score_candidates(answers), answer_count
        )
        excluded = {int(canonical_indices[question.item]) for question in avoid}
        seen = excluded | {int(canonical_indices[question.item]) for question in self.answers}
        questions = []
        for index in chain(
            strategy.rank_candidates(scores, seen), map(int, self.pool.random_order)
        ):
            if index not in excluded and self.store.is_open(question := WhichFields(index)):
                questions.append(question)
                excluded.add(index)
                if len(questions) == count:
                    break
        return questions

    def _encode_answers(self) -> Examples:
        return self.pool.encode_answers(self.answers.items(), self._model.tag_count)

    def _predict_items(self, indices: np.ndarray) -> list[list[Span]]:
        spans, _ = self.parse_items(indices)
        return convert_to_lists(spans, len(indices), self.store.labels)

    def _predict_unmarked_text(
        self, segmenter: TrainedSegmenter, index: int, parse: Parse
    ) -> list[Span]:
        """Return the best spans around those of a partial answer."""
        texts = self.store.texts[index : index + 1]
        example = self.pool.build_examples(texts, [parse], self._model.tag_count)
        spans, _ = segmenter.decode_tokens(example.tokens, example.state_mask)
        [predicted] = convert_to_lists(spans, 1, self.store.labels)
        return [span for span in predicted if not has_overlap(span, parse.spans)]
