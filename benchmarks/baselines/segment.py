"""CRFsuite, trained on randomly chosen strings."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from askless import Span
from benchmarks.datasets import SEGMENT_SETS, load_segment_dataset
from benchmarks.metrics import compute_field_f1
from benchmarks.quality.protocol import SEGMENT_BUDGETS, tabulate_curves
from benchmarks.settings import Settings
from benchmarks.tables import Rows

OUTSIDE_TAG = ""
PENALTIES = {"c1": 0.1, "c2": 0.01}

type Features = dict[str, object]
type Parser = Callable[[str], list[tuple[int, int, str]]]
"""Returns the start, end and tag of each run of equally tagged tokens."""


def measure_crfsuite(settings: Settings) -> Rows:
    """Measure the spans of held-out strings."""
    return tabulate_curves(_run_crfsuite, SEGMENT_SETS, SEGMENT_BUDGETS, settings)


def describe_word(word: str) -> Features:
    """Return the five features of a token that the speed comparison uses."""
    lowercase = word.lower()
    return {
        "word": lowercase.strip(".,"),
        "digits": lowercase.isdigit(),
        "length": str(len(lowercase)),
        "end": lowercase[-1],
        "title": word.istitle(),
    }


def describe_word_with_shape(word: str) -> Features:
    """Add the shape and the affixes of a token to `describe_word`."""
    shape = re.sub("[0-9]+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", word)))
    stem = word.lower().strip(".,")
    affixes = {"start": shape[0], "prefix": stem[:3], "suffix": stem[-3:]}
    return describe_word(word) | {"shape": shape, "bias": True} | affixes


def train_parser(
    examples: Iterable[tuple[str, Sequence[Span]]], describe: Callable[[str], Features]
) -> Parser:
    """Train a CRF on whitespace-separated tokens, with `describe` of each and of its neighbours."""
    import pycrfsuite

    def extract_features(text: str) -> tuple[list[re.Match[str]], list[Features]]:
        tokens = list(re.finditer(r"\S+", text))
        features = [describe(token[0]) for token in tokens]
        windows = zip([{}, *features], features, [*features[1:], {}], strict=False)
        return tokens, [
            {**current, "previous": previous, "next": following}
            for previous, current, following in windows
        ]

    trainer, tagger = pycrfsuite.Trainer(params=PENALTIES, verbose=False), pycrfsuite.Tagger()
    for text, spans in examples:
        tokens, features = extract_features(text)
        trainer.append(features, [_find_tag(token, spans) for token in tokens])
    with NamedTemporaryFile() as model_file:
        trainer.train(model_file.name)
        tagger.open(model_file.name)

    def parse_text(text: str) -> list[tuple[int, int, str]]:
        (tokens, features), runs = extract_features(text), []
        for token, tag in zip(tokens, tagger.tag(features), strict=True):
            start = runs.pop()[0] if runs and runs[-1][2] == tag else token.start()
            runs.append((start, token.end(), tag))
        return runs

    return parse_text


def _find_tag(token: re.Match[str], spans: Sequence[Span]) -> str:
    labels = (span.label for span in spans if span.start < token.end() and token.start() < span.end)
    return next(labels, OUTSIDE_TAG)


def _run_crfsuite(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset, scores = load_segment_dataset(data_directory, name), []
    order = np.random.default_rng(seed).permutation(len(dataset.pool))
    for budget in SEGMENT_BUDGETS:
        examples = [(dataset.pool[index], dataset.truth[index]) for index in order[:budget]]
        parse_text = train_parser(examples, describe_word_with_shape)
        predicted = [
            [Span(*run) for run in parse_text(text) if run[2] != OUTSIDE_TAG]
            for text in dataset.test
        ]
        scores.append(compute_field_f1(dataset.test, predicted, dataset.test_truth))
    return scores
