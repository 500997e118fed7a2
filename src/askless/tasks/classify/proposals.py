"""Labels that are proposed from groups of similar items."""

from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from typing import Self, SupportsIndex

import numpy as np
import polars as pl

from askless.core.errors import InputError
from askless.core.parallel import split_range
from askless.encoders.cache import encode_with_cache
from askless.encoders.interface import MinimalEncoder
from askless.encoders.registry import get_stored_encoder
from askless.features.items import Items, as_items, find_canonical_indices
from askless.features.phrases import find_keywords, list_phrases
from askless.features.pipeline import FeaturePipeline
from askless.features.pipeline_cache import load_or_fit_pipeline
from askless.features.schema import InputSchema
from askless.models.clustering import Clustering, cluster_vectors, group_clusters
from askless.tasks.classify.encoder_choice import resolve_encoder_name

SAMPLE_SIZE = 16_000
"""The number of distinct items that are clustered. The others join the nearest group."""
MAX_COUNT = 1_000
KEYWORD_COUNT = 5
PARENT_KEYWORD_COUNT = 3
_BATCH_SIZE = 16_000


@dataclass(frozen=True)
class LabelProposal:
    """A group of similar items that could be a label.

    Attributes
    ----------
    name : str
        Made of the first keywords. It differs from every other name and parent.
    keywords : list of str
    item_indices : list of int
        The group's items, the most typical first.
    parent : str or None
        The name of a broader group, if the groups form two levels.
    """

    name: str
    keywords: list[str]
    item_indices: list[int]
    parent: str | None = None


def propose_labels(
    texts: object,
    count: int | None = None,
    seed: int = 0,
    *,
    features: str | PathLike[str] | MinimalEncoder = "auto",
) -> list[LabelProposal]:
    """Group unlabelled items by topic, and name each group.

    Parameters
    ----------
    texts : texts or table
    count : int, optional
        The number of groups, at most 1,000. By default, the one that separates them best.
    seed : int
    features : str, path-like or encoder
        As for `Classifier`.

    Returns
    -------
    list of LabelProposal
        The largest first. Each item that isn't blank is in exactly one.

    Raises
    ------
    InputError
        If there is no text, or `count` exceeds the number of distinct items.

    Examples
    --------
    >>> texts = ["late parcel", "lost parcel", "reset password", "wrong password"]
    >>> sorted(proposal.name for proposal in propose_labels(texts, 2, features="words"))
    ['parcel', 'password']
    """
    if not isinstance(seed, SupportsIndex) or seed < 0:
        raise InputError(f"seed must be a non-negative integer, not {seed!r}")
    items = as_items(texts)
    if not isinstance(items, pl.Series | pl.DataFrame) or 0 in items.shape:
        raise InputError("labels are proposed from texts, or from a table with text")
    canonical_indices = find_canonical_indices(items)
    order = list_sample_order(items, canonical_indices, seed)
    encoder_name = resolve_encoder_name(features, items, is_joint=True)
    topics = TopicModel.fit(items, order[:SAMPLE_SIZE], encoder_name, count, seed)
    clusters, similarities = np.full(len(items), -1), np.zeros(len(items))
    clusters[order], similarities[order] = topics.find_clusters(items, order)
    return topics.build_proposals(clusters[canonical_indices], similarities[canonical_indices])


def list_sample_order(items: Items, canonical_indices: np.ndarray, seed: int) -> np.ndarray:
    """Return the distinct items that aren't blank, in the random order of a learner's pool."""
    order = np.random.default_rng(seed).permutation(np.unique(canonical_indices))
    is_blank = InputSchema.fit(items[order[:SAMPLE_SIZE]]).find_blank_items(items)
    return order[~is_blank[order]]


@dataclass(frozen=True)
class TopicModel:
    """The clusters of a sample of items, with their keywords.

    Attributes
    ----------
    sample_indices : numpy.ndarray of shape (sample,)
    similarities : numpy.ndarray of shape (sample,)
        Each sampled item's similarity to its nearest centroid.
    clustering : Clustering
    keywords : list of list of str
        For each cluster.
    parents : list of str or None
        For each cluster, the name of its group in the upper level.
    """

    schema: InputSchema
    embedder: MinimalEncoder | FeaturePipeline
    sample_indices: np.ndarray
    similarities: np.ndarray
    clustering: Clustering
    keywords: list[list[str]]
    parents: list[str | None]

    @classmethod
    def fit(
        cls,
        items: Items,
        sample_indices: np.ndarray,
        encoder_name: str | None,
        count: int | None,
        seed: int,
        min_count: int = 2,
    ) -> Self:
        """Cluster the items at `sample_indices`. See `cluster_vectors` for the counts."""
        sample, max_count = items[sample_indices], min(len(sample_indices), MAX_COUNT)
        schema = InputSchema.fit(sample) if max_count else None
        if schema is None or (texts := schema.parse(sample).texts) is None:
            raise InputError("labels are proposed from text, and the items have none")
        if count is not None and not (isinstance(count, SupportsIndex) and 1 <= count <= max_count):
            raise InputError(f"count must be an integer from 1 to {max_count:,}, not {count!r}")
        embedder: MinimalEncoder | FeaturePipeline = (
            get_stored_encoder(encoder_name)
            if encoder_name
            else load_or_fit_pipeline(sample, None, seed)
        )
        vectors = _embed_items(sample, schema, embedder)
        clustering = cluster_vectors(vectors, count, np.random.default_rng(seed), min_count)
        phrases, assignments = list_phrases(texts), clustering.assignments
        keywords = find_keywords(phrases, assignments, KEYWORD_COUNT)
        parents: list[str | None] = [None] * len(keywords)
        if (groups := group_clusters(clustering.centroids)) is not None:
            group_keywords = find_keywords(phrases, groups[assignments], PARENT_KEYWORD_COUNT)
            names = [
                " / ".join(words) or f"topic {i + 1}" for i, words in enumerate(group_keywords)
            ]
            parents = [names[g] if np.count_nonzero(groups == g) > 1 else None for g in groups]
        similarities = clustering.find_clusters(vectors)[1]
        return cls(schema, embedder, sample_indices, similarities, clustering, keywords, parents)

    def find_clusters(self, items: Items, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the cluster of each item at `indices`, and its similarity to the centroid."""
        clusters, similarities = np.full(items.shape[0], -1), np.zeros(items.shape[0])
        clusters[self.sample_indices] = self.clustering.assignments
        similarities[self.sample_indices] = self.similarities
        others = indices[clusters[indices] < 0]
        for batch in split_range(len(others), _BATCH_SIZE) if len(others) else ():
            vectors = _embed_items(items[others[batch]], self.schema, self.embedder)
            clusters[others[batch]], similarities[others[batch]] = self.clustering.find_clusters(
                vectors
            )
        return clusters[indices], similarities[indices]

    def build_proposals(
        self,
        clusters: np.ndarray,
        similarities: np.ndarray,
        used_names: Collection[str] = (),
    ) -> list[LabelProposal]:
        """Return a proposal for each cluster that has an item, the largest first.

        Parameters
        ----------
        clusters, similarities : numpy.ndarray of shape (items,)
            An item of cluster -1 is left out.
        used_names : collection of str
            Names that no proposal may have.
        """
        order = np.lexsort((-similarities, clusters))
        sizes = np.bincount(clusters + 1, minlength=len(self.keywords) + 1)
        members = np.split(order, np.cumsum(sizes)[:-1])[1:]
        names, proposals = {*used_names, *filter(None, self.parents)}, []
        for cluster in np.argsort(-sizes[1:], kind="stable")[: np.count_nonzero(sizes[1:])]:
            keywords = self.keywords[cluster]
            names.add(name := _choose_name(keywords, names))
            item_indices = members[cluster].tolist()
            proposals.append(LabelProposal(name, keywords, item_indices, self.parents[cluster]))
        return proposals


def _embed_items(
    items: Items, schema: InputSchema, embedder: MinimalEncoder | FeaturePipeline
) -> np.ndarray:
    if isinstance(embedder, FeaturePipeline):
        return embedder.transform(embedder.schema.parse(items))[0]
    texts = schema.parse(items).texts
    assert texts is not None
    return encode_with_cache(embedder, texts.to_list())


def _choose_name(keywords: list[str], used_names: set[str]) -> str:
    """Join keywords up to two words, and more of them or a number if that name is used."""
    names = [" / ".join(keywords[: index + 1]) for index in range(len(keywords))]
    if len(names) > 1 and " " not in names[0]:
        del names[0]
    stem = names[0] if names else "group"
    names += [f"{stem} {number}" for number in range(1 + bool(names), len(used_names) + 3)]
    return next(name for name in names if name not in used_names)
