"""A trained segmenter, which needs neither its pool nor its answers."""

from dataclasses import dataclass, field
from itertools import pairwise
from os import PathLike

import numpy as np
import polars as pl
from scipy.special import expit

from askless.core.parallel import map_threads
from askless.core.spans import Span
from askless.features.typed_fields import ValueParser, insert_typed_columns
from askless.sequence.lattice import compute_path_nll
from askless.sequence.span_array import TEXT_INDEX, SpanArray, convert_to_lists, convert_to_table
from askless.sequence.tagger import Tagger
from askless.sequence.tokenizer import TokenBatch
from askless.storage.model_file import write_model_file
from askless.storage.stored_types import stored_type
from askless.tasks.segment.decoding import ConstrainedDecoder
from askless.tasks.segment.fields import Field
from askless.tasks.segment.inputs import read_strings
from askless.tasks.segment.layouts import LayoutStatistics
from askless.tasks.segment.span_statistics import SpanStatistics

BATCH_CHARACTERS = 30_000
MIN_NLL = 1e-4
"""The lower bound of a negative log-likelihood, before its logarithm is taken."""


@stored_type(
    "segment.predictor",
    {
        "fields": "fields",
        "split_on_whitespace": "split_on_whitespace",
        "tagger": "tagger",
        "supervised_tagger": "supervised_tagger",
        "span_statistics": "span_statistics",
        "calibration_weights": "calibration_weights",
        "value_parsers": "value_parsers",
        "layouts": "layouts",
    },
)
@dataclass(frozen=True, repr=False, eq=False)
class TrainedSegmenter:
    """Splits new strings into fields. `Segmenter.trained` and `askless.load` return one.

    Attributes
    ----------
    fields : list of Field
    split_on_whitespace : bool
        Whether it was trained on lists of tokens, so that only whitespace ends a token.
    tagger : Tagger
    supervised_tagger : Tagger
        The model before self-training. A self-trained model is overconfident in its own errors,
        so the confidence uses both.
    span_statistics : SpanStatistics
    calibration_weights : ndarray of shape (feature_count,)
        The logistic regression from the features of `decode_tokens` to the confidence.
    value_parsers : dict of str to ValueParser
        For each field that has a type.
    layouts : LayoutStatistics, optional
        Older model files have none.
    """

    fields: list[Field]
    split_on_whitespace: bool
    tagger: Tagger
    supervised_tagger: Tagger
    span_statistics: SpanStatistics
    calibration_weights: np.ndarray
    value_parsers: dict[str, ValueParser] = field(default_factory=dict)
    layouts: LayoutStatistics | None = None

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""
        return "segment"

    @property
    def input_columns(self) -> tuple[str, ...]:
        """Empty, since `predict_table` reads one text column of any name."""
        return ()

    @property
    def field_names(self) -> list[str]:
        """The names of `fields`, in column order."""
        return [entry.name for entry in self.fields]

    def predict(self, strings: object) -> list[list[Span]]:
        """Segment strings.

        Parameters
        ----------
        strings : sequence or table
            Strings, lists of tokens, or a table with one column of either.

        Returns
        -------
        list of list of Span
            The spans of each string, in order. The text between them belongs to no field.

        Raises
        ------
        InputError
            If `strings` has another type or several columns, or a string is too long.
        """
        texts, _ = read_strings(strings)
        spans, _ = self.parse_texts(texts)
        return convert_to_lists(spans, len(texts), self.field_names)

    def confidence(self, strings: object) -> np.ndarray:
        """Estimate the probability that each string's whole predicted parse is correct.

        Parameters
        ----------
        strings : sequence or table
            As for `predict`.

        Returns
        -------
        ndarray of shape (string_count,)
        """
        texts, _ = read_strings(strings)
        return self.parse_texts(texts, with_confidence=True)[1]

    def table(self, strings: object) -> pl.DataFrame:
        """Segment strings into columns.

        Parameters
        ----------
        strings : sequence or table
            As for `predict`.

        Returns
        -------
        polars.DataFrame
            A column of substrings for each field, and `askless_confidence`. The spans of a field
            that occurs several times are joined by `" | "`.
        """
        texts, _ = read_strings(strings)
        spans, confidences = self.parse_texts(texts, with_confidence=True)
        return self.build_columns(spans, texts).with_columns(askless_confidence=confidences)

    def build_columns(self, spans: SpanArray, texts: pl.Series) -> pl.DataFrame:
        """Return each field's substrings, followed by their normalised form if it has a type."""
        table = convert_to_table(spans, texts, self.field_names)
        return insert_typed_columns(table, self.value_parsers)

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `table` of the one column of `rows`."""
        return self.table(rows.to_series() if rows.width == 1 else rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `askless.load` opens."""
        write_model_file(path, self)

    def parse_texts(
        self, texts: pl.Series, with_confidence: bool = False
    ) -> tuple[SpanArray, np.ndarray]:
        """Return the spans of validated `texts`, and their confidences or an empty array."""

        def parse_batch(rows: tuple[int, int]) -> tuple[SpanArray, np.ndarray]:
            start, end = rows
            tokens = TokenBatch.from_texts(texts[start:end], self.split_on_whitespace)
            spans, features = self.decode_tokens(tokens, with_features=with_confidence)
            spans[:, TEXT_INDEX] += start
            return spans, expit(features @ self.calibration_weights)

        batch_indices = np.cumsum(texts.str.len_chars().to_numpy() + 1) // BATCH_CHARACTERS
        batches = list(pairwise([0, *np.flatnonzero(np.diff(batch_indices)) + 1, len(texts)]))
        spans, confidences = zip(*map_threads(parse_batch, batches), strict=True)
        return np.concatenate(spans), np.concatenate(confidences)

    def decode_tokens(
        self, tokens: TokenBatch, state_mask: np.ndarray | None = None, with_features: bool = False
    ) -> tuple[SpanArray, np.ndarray]:
        """Find the best parses that the constraints allow.

        Parameters
        ----------
        tokens : TokenBatch
        state_mask : ndarray, optional
            Further constraints; see `Examples`.
        with_features : bool
            Whether to compute the calibration features.

        Returns
        -------
        spans : SpanArray
        features : ndarray of shape (text_count, feature_count), with no row without `with_features`
            The constant 1, and the logarithm of the parse's negative log-likelihood (NLL) under
            `tagger` and under `supervised_tagger`. Then the features of `layouts`.
        """
        emissions = self.tagger.compute_emissions(tokens)
        if state_mask is not None:
            emissions += state_mask
        decoder = ConstrainedDecoder(
            self.fields, self.split_on_whitespace, self.span_statistics, self.tagger.transitions
        )
        paths = decoder.find_paths(tokens, emissions)
        spans = decoder.extract_spans(tokens, paths)
        if not with_features:
            return spans, np.zeros((0, len(self.calibration_weights)))
        columns = [np.ones(len(tokens))]
        for model_emissions, transitions in (
            (emissions, self.tagger.transitions),
            (self.supervised_tagger.compute_emissions(tokens), self.supervised_tagger.transitions),
        ):
            nll = compute_path_nll(model_emissions, transitions, tokens.token_offsets, paths)
            columns.append(np.log(np.maximum(nll, MIN_NLL)))
        if self.layouts is not None:
            columns += self.layouts.compute_features(spans, len(tokens))
        return spans, np.column_stack(columns)

    def __repr__(self) -> str:
        return f"<TrainedSegmenter of {len(self.fields)} fields>"
