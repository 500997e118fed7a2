"""The matches of the labels' gazetteers and patterns, which are evidence and not constraints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from askless.core.spans import Span
from askless.sequence.label_definitions import PATTERN_TIMEOUT_SECONDS
from askless.sequence.lattice import list_span_tags
from askless.sequence.token_features import Template
from askless.sequence.tokenizer import TokenBatch
from askless.tasks.entities.labels import EntityLabel

type _Match = tuple[int, int, int]
"""The index of a label, and the range of tokens."""


class RuleMatcher:
    """Each label has two rules: its gazetteer has the label's index, and the patterns follow."""

    def __init__(self, labels: Sequence[EntityLabel]) -> None:
        self._labels = labels
        self.rule_count = 2 * len(labels)
        self._labels_by_phrase: dict[tuple[int, ...], set[int]] = defaultdict(set)
        for label_index, label in enumerate(labels):
            if label.values:
                tokens = TokenBatch.from_texts(pl.Series(label.values), keep_punctuation=True)
                words = tokens.features[:, Template.WORD]
                for row in np.flatnonzero(tokens.lengths).tolist():
                    phrase = tuple(words[tokens.get_token_slice(row)].tolist())
                    self._labels_by_phrase[phrase].add(label_index)
        self._first_words = np.unique([phrase[0] for phrase in self._labels_by_phrase])
        self._lengths = sorted(set(map(len, self._labels_by_phrase)), reverse=True)

    def find_matches(self, tokens: TokenBatch) -> np.ndarray:
        """Return `TokenInputs.matches`. Raise `InputError` if a pattern times out."""
        rows = [
            (start + offset, first_rule + label_index, tag, label_index)
            for first_rule, matches in (
                (0, self._match_gazetteers(tokens)),
                (len(self._labels), self._match_patterns(tokens)),
            )
            for label_index, start, end in matches
            for offset, tag in enumerate(list_span_tags(end - start))
        ]
        return np.array(rows, np.intp).reshape(-1, 4)

    def _match_gazetteers(self, tokens: TokenBatch) -> Iterator[_Match]:
        """Yield the leftmost longest matches."""
        words, previous_end = tokens.features[:, Template.WORD], 0
        for start in np.flatnonzero(np.isin(words, self._first_words)).tolist():
            text_end = tokens.token_offsets[tokens.text_indices[start] + 1]
            for length in self._lengths if start >= previous_end else ():
                phrase = tuple(words[start : min(start + length, text_end)].tolist())
                if label_indices := self._labels_by_phrase.get(phrase):
                    previous_end = start + len(phrase)
                    yield from ((index, start, previous_end) for index in sorted(label_indices))
                    break

    def _match_patterns(self, tokens: TokenBatch) -> Iterator[_Match]:
        """Yield the matches that start and end at token boundaries, apart from whitespace."""
        for label_index, label in enumerate(self._labels):
            for row, text in enumerate(tokens.texts if label.pattern else ()):
                with label.report_slow_pattern():
                    matches = label.compiled_pattern.finditer(text, timeout=PATTERN_TIMEOUT_SECONDS)
                    spans = [Span(match.start(), match.end(), label.name) for match in matches]
                first_token = tokens.token_offsets[row]
                for span, (start, end) in zip(
                    spans, tokens.find_token_ranges(row, spans), strict=True
                ):
                    bounds = tokens.bounds[first_token + start : first_token + end]
                    if (
                        start < end
                        and text[bounds[0, 0] : bounds[-1, 1]]
                        == text[span.start : span.end].strip()
                    ):
                        yield label_index, first_token + start, first_token + end
