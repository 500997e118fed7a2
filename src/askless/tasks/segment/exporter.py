"""The field columns and the Label Studio results of an export."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.questions import JsonObject
from askless.io.annotation_formats.label_studio import build_span_results
from askless.sequence.questions import WhichFields
from askless.sequence.span_store import SpanStore
from askless.tasks.exchange import LABEL_STUDIO_EXPORT, ROWS_EXPORT, Exporter
from askless.tasks.segment.learner import Segmenter

CONFIDENCE_DECIMALS = 3


class SegmentExporter(Exporter[SpanStore, Segmenter]):
    """Exports answered spans exactly, and predicted spans for the remaining text."""

    kinds = (ROWS_EXPORT, LABEL_STUDIO_EXPORT)

    def build_columns(
        self, store: SpanStore, learner: Segmenter | None, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        assert learner is not None, "a Segmenter needs no encoder"
        spans, confidences = learner.parse_items(indices, with_confidence=True)
        statuses = ["predicted"] * len(indices)
        for row, parse in store.find_parses(indices).items():
            if not parse.is_complete:
                statuses[row] = "partly answered"
            elif WhichFields(int(indices[row])) in store.answers:
                statuses[row] = "answered"
            else:
                statuses[row] = "deduced"
        return (
            learner.trained()
            .build_columns(spans, store.texts[indices])
            .with_columns(
                askless_confidence=confidences.round(CONFIDENCE_DECIMALS),
                askless_status=pl.Series(statuses),
            )
        )

    def build_label_studio_results(
        self, store: SpanStore, learner: Segmenter | None, indices: Sequence[int]
    ) -> list[list[JsonObject]]:
        assert learner is not None, "a Segmenter needs no encoder"
        answers = learner.predict_answers([WhichFields(index) for index in indices])
        return [
            build_span_results(store.texts[index], spans)
            for index, spans in zip(indices, answers, strict=True)
        ]
