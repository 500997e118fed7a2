"""The exports of an entities project: documents, mentions, spaCy, CoNLL and Label Studio."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from os import PathLike

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.errors import InputError, format_names
from askless.core.progress import show_progress
from askless.core.questions import JsonObject
from askless.core.spans import Span
from askless.features.typed_fields import ValueParser
from askless.io.annotation_formats import conll, spacy
from askless.io.annotation_formats.label_studio import build_span_results
from askless.io.atomic import write_atomically
from askless.io.columns import append_columns
from askless.sequence.label_definitions import fit_value_parsers
from askless.sequence.tokenizer import find_selectable_bounds
from askless.tasks.entities.labels import EntityLabel
from askless.tasks.entities.learner import EntityExtractor
from askless.tasks.entities.mentions import CONFIDENCE_DECIMALS, Mentions
from askless.tasks.entities.questions import WhichEntities
from askless.tasks.entities.store import EntityStore
from askless.tasks.exchange import LABEL_STUDIO_EXPORT, ROWS_EXPORT, Exporter
from askless.tasks.items import ItemTable

MENTIONS_EXPORT, SPACY_EXPORT, CONLL_EXPORT = "mentions", "spacy", "conll"
BATCH_SIZE = 2_000

_SUFFIXES = {SPACY_EXPORT: (".jsonl", ".ndjson"), CONLL_EXPORT: conll.SUFFIXES}


class EntityExporter(Exporter[EntityStore, EntityExtractor]):
    """Exports answered mentions exactly, and predicted ones for the remaining text."""

    kinds = (ROWS_EXPORT, MENTIONS_EXPORT, SPACY_EXPORT, CONLL_EXPORT, LABEL_STUDIO_EXPORT)
    answer_kinds = (CONLL_EXPORT,)
    file_kinds = (SPACY_EXPORT, CONLL_EXPORT)

    def __init__(self, items: ItemTable, labels: Iterable[EntityLabel]) -> None:
        self._items = items
        self._labels = list(labels)

    def resolve_kind(self, kind: str, suffix: str) -> str:
        if kind == ROWS_EXPORT and suffix in conll.SUFFIXES:
            return CONLL_EXPORT
        if kind in _SUFFIXES and suffix not in _SUFFIXES[kind]:
            raise InputError(f"a {kind} export must end with {format_names(_SUFFIXES[kind])}")
        return kind

    def build_columns(
        self, store: EntityStore, learner: EntityExtractor | None, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        table = _find_mentions(store, learner, indices).build_text_table(
            self._get_parsers(store, learner)
        )
        return table.with_columns(
            pl.col("askless_confidence").round(CONFIDENCE_DECIMALS),
            askless_status=pl.Series(_list_statuses(store, indices), dtype=pl.String),
        )

    def build_table(
        self, kind: str, store: EntityStore, learner: EntityExtractor | None
    ) -> pl.DataFrame:
        """Return a row per mention, after the item's columns other than its text."""
        parts, parsers = [], self._get_parsers(store, learner)
        for indices, items in self._iter_batches():
            mentions = _find_mentions(store, learner, indices)
            table = mentions.build_mention_table(parsers)
            rows, known = table["askless_row"].to_numpy(), _collect_known_spans(store, indices)
            statuses = [
                "answered" if (row, span) in known else "predicted"
                for row, spans in enumerate(mentions.convert_to_lists())
                for span in spans
            ]
            table = table.with_columns(
                askless_row=indices[rows], askless_status=pl.Series(statuses, dtype=pl.String)
            )
            other_columns = items.drop(self._items.key_columns)
            parts.append(
                append_columns(other_columns[rows], table) if other_columns.width else table
            )
        return pl.concat(parts)

    def write_file(
        self,
        kind: str,
        path: str | PathLike[str],
        store: EntityStore,
        learner: EntityExtractor | None,
    ) -> None:
        is_conll = kind == CONLL_EXPORT
        lines = _format_conll(store) if is_conll else self._format_spacy(store, learner)
        open_file = gzip.open if str(path).lower().endswith(".gz") else open
        with write_atomically(path) as temporary, open_file(temporary, "wb") as file:
            file.writelines(line.encode() for line in lines)

    def build_label_studio_results(
        self, store: EntityStore, learner: EntityExtractor | None, indices: Sequence[int]
    ) -> list[list[JsonObject]]:
        mentions = _find_mentions(store, learner, np.array(indices, np.intp))
        return list(
            map(build_span_results, mentions.texts, mentions.convert_to_lists(), strict=True)
        )

    def _get_parsers(
        self, store: EntityStore, learner: EntityExtractor | None
    ) -> Mapping[str, ValueParser]:
        if learner is not None:
            return learner.trained().value_parsers
        answers = ((store.texts[q.item], spans) for q, spans in store.answers.items())
        return fit_value_parsers(self._labels, answers)

    def _iter_batches(self) -> Iterator[tuple[NDArray[np.intp], pl.DataFrame]]:
        batches = (
            b for stored in self._items.iter_batches() for b in stored.iter_slices(BATCH_SIZE)
        )
        start = 0
        with show_progress("Exporting", self._items.count) as advance:
            for batch in batches:
                yield np.arange(start, start := start + batch.height), batch
                advance(batch.height)

    def _format_spacy(self, store: EntityStore, learner: EntityExtractor | None) -> Iterator[str]:
        for indices, _ in self._iter_batches():
            mentions, known = (
                _find_mentions(store, learner, indices),
                _collect_known_spans(store, indices),
            )
            parses, statuses = mentions.convert_to_lists(), _list_statuses(store, indices)
            for row, entities in enumerate(mentions.convert_to_json()):
                text, spans = mentions.texts[row], parses[row]
                for entity, span in zip(entities, spans, strict=True):
                    entity["answered"] = (row, span) in known
                document = spacy.build_document(text, _split_tokens(text, spans), entities)
                document |= {"askless_row": int(indices[row]), "askless_status": statuses[row]}
                yield json.dumps(document, ensure_ascii=False) + "\n"


def _find_mentions(
    store: EntityStore, learner: EntityExtractor | None, indices: NDArray[np.intp]
) -> Mentions:
    if learner is None:
        mentions = Mentions.create_empty(store.texts[indices], store.labels)
        return mentions.with_answers(store.find_known_mentions(indices))
    return learner.find_mentions(list(map(WhichEntities, indices.tolist())), calibrated=True)


def _collect_known_spans(store: EntityStore, indices: NDArray[np.intp]) -> set[tuple[int, Span]]:
    known_by_row = store.find_known_mentions(indices)
    return {(row, span) for row, known in known_by_row.items() for span in known.spans}


def _list_statuses(store: EntityStore, indices: NDArray[np.intp]) -> list[str]:
    statuses, answered = ["predicted"] * len(indices), {q.item for q in store.answers}
    for row, known in store.find_known_mentions(indices).items():
        if not known.is_complete(0, store.get_length(index := int(indices[row]))):
            statuses[row] = "partly answered"
        else:
            statuses[row] = "answered" if index in answered else "deduced"
    return statuses


def _format_conll(store: EntityStore) -> Iterator[str]:
    """CoNLL can't mark a tag as predicted, so it gets only the completely answered ranges."""
    for index in sorted({question.item for question in store.answers}):
        text, known = store.texts[index], store.get_known_mentions(index)
        for start, end in known.complete_ranges:
            spans = [span for span in known.spans if span.start < end and start < span.end]
            start, end = (
                min([start, *(s.start for s in spans)]),
                max([end, *(s.end for s in spans)]),
            )
            spans = [Span(span.start - start, span.end - start, span.label) for span in spans]
            if bounds := _split_tokens(text[start:end], spans):
                yield conll.format_sentence(text[start:end], bounds, spans)


def _split_tokens(text: str, spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Return the selectable tokens, divided wherever a span starts or ends."""
    boundaries = {offset for span in spans for offset in (span.start, span.end)}
    return [
        pair
        for start, end in find_selectable_bounds(text)
        for pair in pairwise([start, *sorted(boundaries.intersection(range(start + 1, end))), end])
    ]
