"""Detect whether a pool's texts are English."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
import regex

MIN_NON_ENGLISH_FRACTION = 0.2
_SAMPLE_SIZE = 300
_MAX_CHARACTER_COUNT = 300
_MIN_TEXT_LOG_ODDS = 3.0
"""Against English. Short English texts often get another language, but with lower odds."""
_MIN_POOL_LOG_ODDS = 8.0
"""The sum over texts, so that one doubtful text doesn't decide a tiny pool."""
_ENGLISH_CODES = frozenset({"en", "la", "pcm", "zxx"})
"""Scientific English is often identified as Latin, informal English as Nigerian Pidgin, and
identifiers as no language."""
_MIN_PROBABILITY = 1e-30
_LETTER = regex.compile(r"\p{L}")
_NON_ASCII_LETTER = regex.compile(r"[\p{L}--\p{ASCII}]", regex.VERSION1)
_ENGLISH_WORD = regex.compile(
    r"\b(the|and|you|your|my|with|this|that|what|how|when|from|have|are|not|it's|please|would)\b",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class LanguageEstimate:
    """The part of a pool that is not English.

    Attributes
    ----------
    language : str
        The ISO 639 code of its main language.
    fraction : float
        Its fraction of the texts that have a letter.
    """

    language: str
    fraction: float


def sample_texts(texts: pl.Series) -> tuple[str, ...]:
    """Return a sample for `detect_other_language`, which depends on no seed."""
    indices = np.random.default_rng(0).choice(len(texts), min(len(texts), _SAMPLE_SIZE), False)
    return tuple(texts[indices].str.head(_MAX_CHARACTER_COUNT))


@lru_cache(maxsize=8)
def detect_other_language(sample: tuple[str, ...]) -> LanguageEstimate | None:
    """Return None unless at least a fifth of `sample` is clearly in languages other than English.

    Parameters
    ----------
    sample : tuple of str
        A few hundred texts. Those without a letter are ignored.

    Returns
    -------
    LanguageEstimate or None
    """
    texts = [start for text in sample if _LETTER.search(start := text[:_MAX_CHARACTER_COUNT])]
    min_count = max(MIN_NON_ENGLISH_FRACTION * len(texts), 1)
    candidates = [
        text for text in texts if _NON_ASCII_LETTER.search(text) or not _ENGLISH_WORD.search(text)
    ]
    if len(candidates) < min_count:  # loading the identifier takes a second and 100 MB
        return None
    detections = _identify_other_languages(candidates)
    if len(detections) < min_count or sum(odds for _, odds in detections) < _MIN_POOL_LOG_ODDS:
        return None
    language, _ = Counter(language for language, _ in detections).most_common(1)[0]
    return LanguageEstimate(language, len(detections) / len(texts))


def _identify_other_languages(texts: list[str]) -> list[tuple[str, float]]:
    """Return the language and its log-odds for each text that is clearly not English."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detections = []
    for text in texts:
        ranking = identifier.rank(text)
        language, probability = ranking[0]
        log_odds = math.log(probability / max(dict(ranking)["en"], _MIN_PROBABILITY))
        if language not in _ENGLISH_CODES and log_odds >= _MIN_TEXT_LOG_ODDS:
            detections.append((language, log_odds))
    return detections
