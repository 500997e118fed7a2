"""A trained entity extractor, which needs neither its pool nor its answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from os import PathLike

import numpy as np
import polars as pl

from askless.core import limits
from askless.core.errors import InputError
from askless.core.spans import Span
from askless.features.items import as_texts, extract_single_column
from askless.features.typed_fields import ValueParser
from askless.sequence.passages import Passage, split_passages
from askless.sequence.span_array import TEXT_INDEX
from askless.sequence.vector_crf import VectorTagger
from askless.storage.model_file import write_model_file
from askless.storage.stored_types import stored_type
from askless.tasks.entities.calibration import Calibration
from askless.tasks.entities.decoding import Decoding, decode_spans
from askless.tasks.entities.featurizer import Featurizer
from askless.tasks.entities.mentions import Mentions

BATCH_CHARACTERS = 60_000
"""Bounds the memory for token vectors."""


def read_texts(texts: object) -> pl.Series:
    """Validate a sequence of strings, or a table with one column of them."""
    series = as_texts(texts if isinstance(texts, pl.Series) else extract_single_column(texts))
    if len(long_indices := (series.str.len_chars() > limits.MAX_CELL_CHARACTERS).arg_true()):
        raise InputError(
            f"item {long_indices[0]} has over {limits.MAX_CELL_CHARACTERS:,} characters: "
            "split it first"
        )
    return series


@stored_type(
    "entities.predictor",
    {
        "featurizer": "featurizer",
        "tagger": "tagger",
        "calibration": "calibration",
        "value_parsers": "value_parsers",
    },
)
@dataclass(frozen=True, repr=False, eq=False)
class TrainedEntityExtractor:
    """Finds mentions in new texts. `EntityExtractor.trained` and `askless.load` return one.

    Every method takes a sequence of strings, or a table with one column. A long text is encoded in
    overlapping windows and decoded as one sequence, so no mention is cut or doubled.

    Attributes
    ----------
    featurizer : Featurizer
    tagger : VectorTagger
    calibration : Calibration
    value_parsers : dict of str to ValueParser
        For each label that has a type.
    """

    featurizer: Featurizer
    tagger: VectorTagger
    calibration: Calibration
    value_parsers: dict[str, ValueParser]

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""
        return "entities"

    @property
    def input_columns(self) -> tuple[str, ...]:
        """Empty, since `predict_table` reads one text column of any name."""
        return ()

    @property
    def label_names(self) -> list[str]:
        """The names of the labels, in column order."""
        return [label.name for label in self.featurizer.labels]

    def predict(self, texts: object) -> list[list[Span]]:
        """Return the mentions of each text, in order."""
        return self.find_mentions(read_texts(texts)).convert_to_lists()

    def confidence(self, texts: object) -> np.ndarray:
        """Return for each text the probability that it has exactly the predicted mentions."""
        return self.find_mentions(read_texts(texts)).text_confidences

    def table(self, texts: object) -> pl.DataFrame:
        """Return a row per text: a column per label, `askless_spans` and `askless_confidence`."""
        return self.find_mentions(read_texts(texts)).build_text_table(self.value_parsers)

    def mention_table(self, texts: object) -> pl.DataFrame:
        """Return a row per mention, with its text's index, its offsets and its confidence."""
        return self.find_mentions(read_texts(texts)).build_mention_table(self.value_parsers)

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `table` of the one column of `rows`."""
        return self.table(rows.to_series() if rows.width == 1 else rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `askless.load` opens. It names the encoder, without its files."""
        write_model_file(path, self)

    def find_mentions(
        self, texts: pl.Series, passages: Sequence[Sequence[Passage]] | None = None
    ) -> Mentions:
        """Return the mentions in the given `passages` of each of `texts`, by default in all."""
        if passages is None:
            passages = [split_passages(text) for text in texts]
        decoding = self.decode_passages(passages)
        confidences = self.calibration.compute_confidences(decoding)
        return Mentions(texts, self.label_names, decoding.spans, *confidences)

    def decode_passages(self, groups: Sequence[Sequence[Passage]]) -> Decoding:
        """Decode each group, of passages of one document, as one sequence."""
        sizes = [sum(passage.end - passage.start for passage in group) for group in groups]
        decodings = []
        for rows in _split_batches(sizes):
            decodings.append(self._decode_batch(groups[rows]))
            decodings[-1].spans[:, TEXT_INDEX] += rows.start
        return Decoding(*map(np.concatenate, zip(*decodings, strict=True)))

    def _decode_batch(self, groups: Sequence[Sequence[Passage]]) -> Decoding:
        passages, parts, token_count = list(chain.from_iterable(groups)), [], 0
        for rows in _split_batches([passage.end - passage.start for passage in passages]):
            inputs = self.featurizer.build_inputs(passages[rows])
            tokens, starts = inputs.tokens, np.array([p.start for p in passages[rows]], np.int64)
            matches = inputs.matches + np.array([token_count, 0, 0, 0])
            bounds = tokens.bounds + starts[tokens.text_indices, None]
            parts.append((self.tagger.compute_factors(inputs), matches, bounds, tokens.lengths))
            token_count += tokens.token_count
        factors, matches, bounds, lengths = map(np.concatenate, zip(*parts, strict=True))
        token_offsets = np.r_[0, np.cumsum(lengths)][np.cumsum([0, *map(len, groups)])]
        emissions = self.tagger.compute_emissions(factors, matches, token_offsets)
        return decode_spans(emissions, self.tagger.word_model.transitions, token_offsets, bounds)

    def __repr__(self) -> str:
        return f"<TrainedEntityExtractor of {len(self.label_names)} labels>"


def _split_batches(sizes: Sequence[int]) -> list[slice]:
    """Return one or more slices, each with about `BATCH_CHARACTERS` or with one larger entry."""
    batch_indices = np.cumsum(np.array(sizes, np.int64) + 1) // BATCH_CHARACTERS
    boundaries = [0, *(np.flatnonzero(np.diff(batch_indices)) + 1).tolist(), len(sizes)]
    return [slice(start, end) for start, end in pairwise(boundaries)]
