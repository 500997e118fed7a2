"""The conversion of passages to the inputs of the CRF."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from askless.encoders.registry import get_token_encoder
from askless.features.linalg import normalize_rows
from askless.sequence.passages import Passage
from askless.sequence.tokenizer import TokenBatch
from askless.sequence.vector_crf import TokenInputs
from askless.sequence.word_vectors import encode_words
from askless.storage.stored_types import stored_type
from askless.tasks.entities.labels import EntityLabel
from askless.tasks.entities.rules import RuleMatcher


def tokenize_passages(passages: Sequence[Passage]) -> TokenBatch:
    """Return the tokens of each passage, with offsets from its start."""
    texts = pl.Series([passage.text for passage in passages], dtype=pl.String)
    return TokenBatch.from_texts(texts, keep_punctuation=True)


@stored_type("entities.standardizer", {"mean": "mean", "scale": "scale"})
@dataclass(frozen=True, eq=False)
class Standardizer:
    """Standardises each dimension, since a few of a transformer's would dominate the others."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, variance_floor: float) -> Self:
        """Fit to rows of `vectors`. With fewer than two distinct rows, directions are unchanged."""
        vectors = vectors.astype(np.float32)
        if not vectors.size or (vectors == vectors[0]).all():
            return cls(*np.array([[0], [1]], np.float32).repeat(vectors.shape[1], axis=1))
        variances = vectors.var(axis=0)
        floor = variance_floor * (np.median(variances) or variances.max())
        return cls(vectors.mean(axis=0), (variances + floor) ** -0.5)

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        """Return standardised rows of unit length, in single precision."""
        centred = vectors - self.mean
        centred *= self.scale
        return normalize_rows(centred)


@stored_type(
    "entities.featurizer",
    {
        "labels": "labels",
        "encoder_name": "encoder_name",
        "layers": "layers",
        "standardizer": "standardizer",
    },
)
@dataclass(frozen=True, eq=False)
class Featurizer:
    """Computes tokens, rule matches and, if `encoder_name` is set, contextual vectors."""

    labels: list[EntityLabel]
    encoder_name: str | None = None
    layers: Sequence[int] = ()
    standardizer: Standardizer | None = None

    @cached_property
    def matcher(self) -> RuleMatcher:
        """The matcher of the labels' gazetteers and patterns."""
        return RuleMatcher(self.labels)

    def build_inputs(self, passages: Sequence[Passage], store: bool = False) -> TokenInputs:
        """Return a vector for each token. With `store`, new vectors go to the disk cache."""
        tokens = tokenize_passages(passages)
        vectors = np.zeros((tokens.token_count, 0), np.float32)
        if self.encoder_name is not None:
            encoder = get_token_encoder(self.encoder_name)
            vectors = encode_words(encoder, self.layers, passages, tokens, store)
        if self.standardizer is not None:
            vectors = self.standardizer.transform(vectors)
        return TokenInputs(tokens, vectors, slice(None), self.matcher.find_matches(tokens))
