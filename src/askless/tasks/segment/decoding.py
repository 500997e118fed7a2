"""Constrained decoding: from emission scores to spans that satisfy the fields' constraints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askless.sequence.lattice import INSIDE, TAG_COUNT, Paths, find_best_paths
from askless.sequence.search import (
    CONSTRAINT_PENALTY,
    apply_repeat_penalties,
    search_constrained_path,
)
from askless.sequence.span_array import END, LABEL_INDEX, START, TEXT_INDEX, SpanArray
from askless.sequence.tokenizer import TokenBatch
from askless.tasks.segment.fields import Field
from askless.tasks.segment.span_statistics import SpanStatistics

MAX_CONSTRAINED_SPAN_TOKENS = 60


@dataclass(frozen=True)
class ConstrainedDecoder:
    """Runs Viterbi on every string, and A* on those whose best path breaks a constraint.

    The attributes are those of `TrainedSegmenter`, and the `transitions` of its tagger.
    """

    fields: Sequence[Field]
    split_on_whitespace: bool
    span_statistics: SpanStatistics
    transitions: np.ndarray

    def find_paths(self, tokens: TokenBatch, emissions: np.ndarray) -> Paths:
        """Return the best path of each string under the constraints and the repeat penalties."""
        paths = find_best_paths(emissions, self.transitions, tokens.token_offsets)
        has_boundary_tags = emissions.shape[1] > 1
        repeat_penalties = np.where(
            [*(field.once for field in self.fields), False],
            np.float32(CONSTRAINT_PENALTY),
            self.span_statistics.repeat_penalties * has_boundary_tags,
        )
        if has_boundary_tags:
            apply_repeat_penalties(
                emissions, self.transitions, tokens.token_offsets, repeat_penalties, *paths
            )
        elif not self.split_on_whitespace:  # A run of one HMM state is one span.
            is_new_label = np.diff(paths.label_indices) != 0
            paths.is_span_start[1:] = is_new_label | (np.diff(tokens.text_indices) != 0)
        if any(field.once or field.required or field.has_value_constraint for field in self.fields):
            for text_index in self._find_violations(tokens, paths).tolist():
                self._search_text(tokens, text_index, emissions, repeat_penalties, paths)
        return paths

    def extract_spans(self, tokens: TokenBatch, paths: Paths) -> SpanArray:
        """Return the spans of `paths`, with the edge punctuation that each field includes."""
        first_tokens = np.flatnonzero(paths.is_span_start)
        last_tokens = np.append(first_tokens, tokens.token_count)[1:] - 1
        token_spans = np.column_stack(
            [
                tokens.text_indices[first_tokens],
                tokens.bounds[first_tokens, 0],
                tokens.bounds[last_tokens, 1],
                paths.label_indices[first_tokens],
            ]
        )
        token_spans = token_spans[token_spans[:, LABEL_INDEX] < len(self.fields)]
        spans = self.span_statistics.extend_spans(tokens.texts, token_spans)
        for row in self._find_rejected_rows(tokens, spans):
            text_index, start, end, field_index = token_spans[row].tolist()
            text, field = tokens.texts[text_index], self.fields[field_index]
            bounds = _find_accepted_bounds(field, text, start, end)
            spans[row, [START, END]] = bounds or (start, end)
        return spans

    def _find_rejected_rows(self, tokens: TokenBatch, spans: SpanArray) -> list[int]:
        """Return the rows of `spans` whose field does not accept their substring."""
        is_constrained = np.array([field.has_value_constraint for field in self.fields])
        rows = np.flatnonzero(is_constrained[spans[:, LABEL_INDEX]])
        texts = tokens.texts.to_list() if len(rows) else []
        return [
            row
            for row, (text_index, start, end, field_index) in zip(
                rows.tolist(), spans[rows].tolist(), strict=True
            )
            if not self.fields[field_index].accepts_value(texts[text_index][start:end])
        ]

    def _find_violations(self, tokens: TokenBatch, paths: Paths) -> np.ndarray:
        """Return the indices of the non-empty strings whose path breaks a constraint."""
        spans = self.extract_spans(tokens, paths)
        span_counts = np.zeros((len(tokens), len(self.fields)), np.intp)
        np.add.at(span_counts, (spans[:, TEXT_INDEX], spans[:, LABEL_INDEX]), 1)
        is_repeated = (span_counts > 1) & [field.once for field in self.fields]
        is_missing = (span_counts == 0) & [field.required for field in self.fields]
        is_violated = (is_repeated | is_missing).any(axis=1)
        is_violated[spans[self._find_rejected_rows(tokens, spans), TEXT_INDEX]] = True
        return np.flatnonzero(is_violated & (tokens.lengths > 0))

    def _search_text(
        self,
        tokens: TokenBatch,
        text_index: int,
        emissions: np.ndarray,
        repeat_penalties: np.ndarray,
        paths: Paths,
    ) -> None:
        """Replace one string's entries in `paths` by its best path under all constraints."""
        rows = tokens.get_token_slice(text_index)
        is_allowed = self._build_span_mask(tokens.texts[text_index], tokens.bounds[rows].tolist())
        required_labels = np.flatnonzero(
            [
                field.required and bool(is_allowed[..., index].any())
                for index, field in enumerate(self.fields)
            ]
        )
        text_emissions = emissions[rows]
        if text_emissions.shape[1] == 1:
            # In an HMM, each token of a span after the first takes a self-transition.
            is_continuation = np.arange(TAG_COUNT)[:, None] >= INSIDE
            text_emissions = text_emissions + is_continuation * np.diag(self.transitions)[:-1]
        paths.scores[text_index] = search_constrained_path(
            text_emissions,
            self.transitions,
            repeat_penalties,
            required_labels,
            is_allowed,
            -np.inf,
            paths.label_indices[rows],
            paths.is_span_start[rows],
        )

    def _build_span_mask(self, text: str, bounds: Sequence[Sequence[int]]) -> np.ndarray:
        """Return the `is_allowed` argument of `search_constrained_path` for one string."""
        max_length = min(len(bounds), MAX_CONSTRAINED_SPAN_TOKENS)
        is_allowed = np.ones((len(bounds), max_length, len(self.fields) + 1), bool)
        for field_index, field in enumerate(self.fields):
            if not field.has_value_constraint:
                continue
            is_allowed[..., field_index] = False
            for first, (start, _) in enumerate(bounds):
                for offset, (_, end) in enumerate(bounds[first : first + max_length]):
                    if _find_accepted_bounds(field, text, start, end):
                        is_allowed[first, offset, field_index] = True
        return is_allowed


def _find_accepted_bounds(field: Field, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Return bounds that `field` accepts, with at most one more punctuation mark on each side."""
    starts = [start, start - 1] if start > 0 and _is_mark(text[start - 1]) else [start]
    ends = [end, end + 1] if end < len(text) and _is_mark(text[end]) else [end]
    for candidate_start in starts:
        for candidate_end in ends:
            if field.accepts_value(text[candidate_start:candidate_end]):
                return candidate_start, candidate_end
    return None


def _is_mark(character: str) -> bool:
    return not (character.isalnum() or character.isspace())
