"""The unlabelled texts, and the cached computations that don't depend on answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from askless.encoders.registry import get_token_encoder
from askless.features.linalg import normalize_rows
from askless.sequence.counts import FeatureFrequencies
from askless.sequence.passages import Passage, iter_random_passages, split_passages
from askless.sequence.tokenizer import TokenBatch
from askless.sequence.vector_crf import TokenInputs
from askless.tasks.entities.featurizer import Featurizer, Standardizer
from askless.tasks.entities.hyperparameters import Hyperparameters
from askless.tasks.entities.labels import EntityLabel
from askless.tasks.entities.questions import WhichEntities, create_question
from askless.tasks.entities.store import EntityStore

_GROUP_CHARACTERS = 20_000_000
_STATIC_REFERENCE_SIZE = 100
"""The number of rows that standardise the static vectors."""


class PassagePool:
    """The texts of an `EntityExtractor`, which all copies of it share.

    Token vectors for a large pool don't fit in memory. So a random sample of its passages gets
    static vectors, one per distinct word, and only a few get contextual ones. A row is an index
    into that sample.

    Attributes
    ----------
    texts : polars.Series
    encoder_name : str or None
    word_featurizer : Featurizer
        It has no encoder.
    hyperparameters : Hyperparameters
    passages, questions : list
        The passage and the question of each row.
    """

    def __init__(
        self,
        store: EntityStore,
        labels: list[EntityLabel],
        encoder_name: str | None,
        seed: int,
        hyperparameters: Hyperparameters,
    ) -> None:
        self.texts = store.texts
        self.labels = labels
        self.encoder_name = encoder_name
        self.word_featurizer = Featurizer(labels)
        self.hyperparameters = hyperparameters
        self._seed = seed
        self._canonical_indices = store.canonical_indices
        is_first = store.canonical_indices == np.arange(store.item_count)
        self._distinct_indices = np.flatnonzero(is_first & ~store.is_blank)
        self.passages: list[Passage] = []
        self.questions: list[WhichEntities] = []
        self._rows_by_item: dict[int, list[int]] = defaultdict(list)
        character_count = 0
        for index, passage in self._iter_passages():
            if character_count >= hyperparameters.sample_characters:
                break
            character_count += passage.end - passage.start
            self._rows_by_item[index].append(len(self.passages))
            self.passages.append(passage)
            self.questions.append(create_question(index, passage))

    def iter_questions(self) -> Iterator[WhichEntities]:
        """Yield the question about each passage of each distinct text, in random order."""
        yield from self.questions
        for row, (index, passage) in enumerate(self._iter_passages()):
            if row >= len(self.questions):
                yield create_question(index, passage)

    def mark_rows(self, questions: Iterable[WhichEntities]) -> np.ndarray:
        """Return whether each row's passage overlaps that of one of `questions`."""
        mask = np.zeros(len(self.passages), bool)
        for question in questions:
            for row in self._rows_by_item.get(self._canonical_indices[question.item], ()):
                mask[row] |= question.overlaps(self.questions[row])
        return mask

    def list_first_passages(self, character_count: int) -> list[Passage]:
        """Return the fewest first rows that have `character_count` characters, or all."""
        sizes = np.cumsum([passage.end - passage.start for passage in self.passages])
        return self.passages[: np.searchsorted(sizes, character_count) + 1]

    @cached_property
    def featurizer(self) -> Featurizer:
        """The featurizer of the default model, standardised on the first rows."""
        if self.encoder_name is None:
            return self.word_featurizer
        hyperparameters = self.hyperparameters
        layer_count = get_token_encoder(self.encoder_name).config.layer_count
        layers = sorted(
            {max(round(depth * layer_count), 1) for depth in hyperparameters.layer_depths}
        )
        raw = Featurizer(self.labels, self.encoder_name, layers)
        reference = self.list_first_passages(hyperparameters.reference_characters)
        vectors = raw.build_inputs(reference, store=True).vectors
        return replace(raw, standardizer=Standardizer.fit(vectors, hyperparameters.variance_floor))

    @cached_property
    def label_vectors(self) -> np.ndarray:
        """The prior mean of each label's weights on the vectors of `featurizer`."""
        return self._combine_label_vectors(
            self.featurizer.build_inputs(self._list_label_passages(), store=True)
        )

    @cached_property
    def static_label_vectors(self) -> np.ndarray:
        """The prior mean of each label's weights on static vectors."""
        return self._combine_label_vectors(self.build_static_inputs(self._list_label_passages()))

    @cached_property
    def sample(self) -> TokenInputs:
        """All rows, with static vectors. `vector_rows` identifies each token's word."""
        _, vectors, _, _ = inputs = self._embed_words(self.passages)
        return inputs._replace(vectors=self._static_standardizer.transform(vectors))

    @cached_property
    def background(self) -> FeatureFrequencies:
        """The feature frequencies of the sample."""
        return FeatureFrequencies(self.sample.tokens)

    def build_static_inputs(self, passages: Sequence[Passage]) -> TokenInputs:
        """Return any passages with one static vector for each token."""
        tokens, vectors, rows, matches = self._embed_words(passages)
        vectors = self._static_standardizer.transform(vectors)[rows]
        return TokenInputs(tokens, vectors, slice(None), matches)

    @cached_property
    def _static_standardizer(self) -> Standardizer:
        _, vectors, rows, _ = self._embed_words(self.passages[:_STATIC_REFERENCE_SIZE])
        return Standardizer.fit(vectors[rows], self.hyperparameters.variance_floor)

    def _iter_passages(self) -> Iterator[tuple[int, Passage]]:
        """Draw from one group of texts at a time, so that few long ones are split and kept."""
        rng, groups = np.random.default_rng(self._seed), [self._distinct_indices]
        lengths = self.texts.str.len_chars().to_numpy().astype(np.int64)
        if lengths.sum() > _GROUP_CHARACTERS:
            order = rng.permutation(self._distinct_indices)
            group_indices = np.cumsum(lengths[order]) // _GROUP_CHARACTERS
            groups = np.split(order, np.flatnonzero(np.diff(group_indices)) + 1)
        for indices in groups:
            yield from iter_random_passages(self.texts, indices, rng)

    def _embed_words(self, passages: Sequence[Passage]) -> TokenInputs:
        inputs = self.word_featurizer.build_inputs(passages)
        words, rows = _list_distinct_words(inputs.tokens)
        vectors = np.zeros((len(words), 0), np.float32)
        if self.encoder_name is not None:
            vectors = get_token_encoder(self.encoder_name).embed_words(words)
        return inputs._replace(vectors=vectors, vector_rows=rows)

    def _list_label_passages(self) -> list[Passage]:
        names = [label.name.replace("_", " ") for label in self.labels]
        descriptions = [
            f"{name}: {label.description}" if label.description else name
            for name, label in zip(names, self.labels, strict=True)
        ]
        return [split_passages(text)[0] for text in (*names, *descriptions)]

    def _combine_label_vectors(self, inputs: TokenInputs) -> np.ndarray:
        tokens, hyperparameters = inputs.tokens, self.hyperparameters
        sums = [
            inputs.vectors[tokens.get_token_slice(row)].sum(axis=0) for row in range(len(tokens))
        ]
        names, descriptions = np.split(normalize_rows(np.array(sums)), 2)
        if len(descriptions) > 1:  # Descriptions resemble each other more than any mention.
            descriptions = normalize_rows(descriptions - descriptions.mean(axis=0))
        return (
            hyperparameters.name_weight * names + hyperparameters.description_weight * descriptions
        )


def _list_distinct_words(tokens: TokenBatch) -> tuple[list[str], np.ndarray]:
    """Return the distinct texts of the tokens, and the index of each token's."""
    words = tokens.slice_tokens()
    return words.unique().sort().to_list(), words.rank("dense").to_numpy().astype(np.intp) - 1
