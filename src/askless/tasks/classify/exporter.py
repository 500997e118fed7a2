"""The exported columns and tables of the classify task."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.errors import InputError
from askless.core.questions import JsonObject
from askless.io.annotation_formats.label_studio import build_taxonomy_results
from askless.io.columns import append_columns
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.prediction_table import (
    CONFIDENCE_DECIMALS,
    build_prediction_table,
    join_labels,
)
from askless.tasks.classify.questions import HasRelation, WhichLabels
from askless.tasks.classify.relations import RelationClassifier
from askless.tasks.classify.store import LabelStore
from askless.tasks.exchange import LABEL_STUDIO_EXPORT, ROWS_EXPORT, Exporter
from askless.taxonomy.arguments import PATH_SEPARATOR

RELATIONS_EXPORT = "relations"


class LabelExporter(Exporter[LabelStore, Classifier]):
    """Exports each item's labels, and the probabilities of relations between `pairs`."""

    kinds = (ROWS_EXPORT, LABEL_STUDIO_EXPORT, RELATIONS_EXPORT)

    def __init__(self, pairs: Sequence[tuple[int, int]]) -> None:
        self._pairs = pairs

    def build_columns(
        self, store: LabelStore, learner: Classifier | None, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        states = store.get_state_matrix(indices)
        if learner is None:
            label_mask, open_status = states > 0, "unanswered"
            table = pl.DataFrame({"askless_labels": join_labels(store.taxonomy, label_mask)})
            table = table.with_columns(askless_confidence=pl.lit(None, pl.Float64))
        else:
            probabilities, label_mask = learner.predict_item_labels(indices)
            open_status = "predicted"
            table = build_prediction_table(store.taxonomy, probabilities, label_mask)
        statuses = np.full(len(indices), open_status, object)
        answered_mask = np.zeros(states.shape, bool)
        for row in np.flatnonzero((states != store.initial_states).any(axis=1)):
            item = int(indices[row])
            answered_mask[row] = store.build_answered_mask(item)
            if not states[row].all():
                statuses[row] = "partly answered"
            else:
                statuses[row] = "answered" if store.get_stated_answers(item) else "deduced"
        return table.with_columns(
            askless_status=pl.Series(statuses.tolist(), dtype=pl.String),
            askless_answered=join_labels(store.taxonomy, answered_mask),
            askless_deduced=join_labels(store.taxonomy, (states > 0) & ~answered_mask),
            askless_predicted=join_labels(store.taxonomy, label_mask & (states == 0)),
        )

    def build_table(self, kind: str, store: LabelStore, learner: Classifier | None) -> pl.DataFrame:
        """Return each candidate pair's probability of each relation."""
        if not self._pairs:
            raise InputError("this project has no candidate pairs: create it with --pairs")
        if isinstance(learner, RelationClassifier):
            columns = [
                pl.Series(name, probabilities.round(CONFIDENCE_DECIMALS))
                for name, probabilities in learner.relation_proba().items()
            ]
        else:
            columns = [
                pl.Series(
                    name, [store.answers.get(HasRelation(*pair, name)) for pair in self._pairs]
                ).cast(pl.Float64)
                for name in store.taxonomy.relations
            ]
        table = pl.DataFrame(self._pairs, ["left", "right"], orient="row")
        return append_columns(table, pl.DataFrame(columns)) if columns else table

    def build_label_studio_results(
        self, store: LabelStore, learner: Classifier | None, indices: Sequence[int]
    ) -> list[list[JsonObject] | None]:
        taxonomy, questions = store.taxonomy, [WhichLabels(index) for index in indices]
        if learner is None:
            states = store.get_state_matrix(indices)
            label_sets = [frozenset(taxonomy.select_labels(row > 0)) for row in states]
        else:
            label_sets = cast(list[frozenset[str]], learner.predict_answers(questions))
        results: list[list[JsonObject] | None] = []
        for question, labels in zip(questions, label_sets, strict=True):
            if learner is None and not labels and store.is_open(question):
                results.append(None)
                continue
            paths = map(taxonomy.get_path, taxonomy.select_deepest(labels))
            results.append(build_taxonomy_results(path.split(PATH_SEPARATOR) for path in paths))
        return results
