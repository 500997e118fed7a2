"""Word-level attribution of the joint model's scores."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from askless.features.tfidf import tokenize
from askless.tasks.classify.featurizers import DenseFeaturizer
from askless.tasks.classify.model import LinearModel
from askless.tasks.classify.predictor import TrainedClassifier

_MAX_TEXT_LENGTH = 2_000
_MAX_SCORED_WORD_COUNT = 40
_MAX_RESULT_COUNT = 4
_MIN_RELATIVE_SCORE = 0.5


def find_influential_words(
    trained: TrainedClassifier, cells: Mapping[str, str], label_index: int
) -> list[str]:
    """Return the words of an item that score highest for a label, each embedded by itself.

    Parameters
    ----------
    trained : TrainedClassifier
    cells : mapping of str to str
        The item's value in each column.
    label_index : int

    Returns
    -------
    list of str
        Highest score first. Empty unless `trained` is a joint model of items with text.
    """
    featurizer, model = trained.featurizer, trained.model
    if not isinstance(featurizer, DenseFeaturizer) or not isinstance(model, LinearModel):
        return []
    text = " ".join(cells.values())[:_MAX_TEXT_LENGTH]
    words = tokenize(pl.Series([text])).explode().drop_nulls().unique(maintain_order=True)
    words = words.filter(words.str.len_chars() > 1).head(_MAX_SCORED_WORD_COUNT)
    if featurizer.keyword_matcher is None or len(words) < 2:
        return []
    path_weights = trained.label_distribution.path_matrix[[label_index]] @ model.weights.T
    scores = featurizer.pipeline.embed_label_texts(words) @ path_weights[0]
    min_score = max(_MIN_RELATIVE_SCORE * scores.max(), 0)
    best_indices = np.argsort(-scores)[:_MAX_RESULT_COUNT].tolist()
    return [words[index] for index in best_indices if scores[index] > min_score]
