"""Sarawagi's slide 26: a committee of HMMs that selects sentences for part-of-speech tagging."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askless import Segmenter, Span
from askless.evaluation.simulation import LearningCurves
from benchmarks.datasets import load_segment_dataset
from benchmarks.reproduce.claims import CLAIM_HEADER, format_claim
from benchmarks.settings import Settings
from benchmarks.tables import Rows

TOKEN_BUDGETS = [5_000, 10_000, 20_000, 40_000, 70_000, 100_000]
RUN_COUNT = 3
MAX_CONFIRMING_TOKEN_COUNT = 25_000


@dataclass(frozen=True)
class Sentence:
    """Tokens, and the span of each in the text that joins them with spaces."""

    tokens: list[str]
    spans: list[Span]


def reproduce_tagging(settings: Settings) -> Rows:
    """Count the tokens that the committee needs to reach random sampling's final accuracy."""
    dataset = load_segment_dataset(settings.data_directory, "ewt-pos")
    pool = list(map(_tokenize_sentence, dataset.pool, dataset.truth, strict=True))
    test = list(map(_tokenize_sentence, dataset.test, dataset.test_truth, strict=True))
    curves = {
        strategy: np.array([_run_strategy(pool, test, strategy, seed) for seed in range(RUN_COUNT)])
        for strategy in ("committee", "random")
    }
    plot_path = settings.prepare_output_path("slides-tagging.png")
    title = "ewt-pos (answers are tokens)"
    LearningCurves("token accuracy", TOKEN_BUDGETS, curves).plot(plot_path, title)
    accuracy = curves["random"][:, -1].mean()
    token_counts = [
        np.interp(accuracy, np.maximum.accumulate(curve), TOKEN_BUDGETS)
        for curve in curves["committee"]
    ]
    yield CLAIM_HEADER
    yield format_claim(
        "26: a committee needs a fifth of random's 100,000 tokens",
        "20,000 for 0.926",
        f"{np.mean(token_counts):,.0f} ± {np.std(token_counts):,.0f} tokens for {accuracy:.3f}",
        np.mean(token_counts) < MAX_CONFIRMING_TOKEN_COUNT,
    )


def _tokenize_sentence(text: str, spans: Sequence[Span]) -> Sentence:
    sentence, start = Sentence([], []), 0
    for span in spans:
        token = "".join(text[span.start : span.end].split())
        sentence.tokens.append(token)
        sentence.spans.append(Span(start, start + len(token), span.label))
        start += len(token) + 1
    return sentence


def _run_strategy(
    pool: Sequence[Sentence], test: Sequence[Sentence], strategy: str, seed: int
) -> list[float]:
    """Return the token accuracy at each budget. Batches grow with the number of answered tokens."""
    tags = sorted({span.label for sentence in pool for span in sentence.spans})
    token_lists = [sentence.tokens for sentence in pool]
    learner = Segmenter(token_lists, tags, model="hmm", strategy=strategy, seed=seed)
    token_count, accuracies = 0, []
    for budget in TOKEN_BUDGETS:
        while token_count < budget:
            for question in learner.ask_batch(20 + token_count // 300):
                if token_count < budget:
                    learner.teach(question, pool[question.item].spans)
                    token_count += len(pool[question.item].tokens)
        accuracies.append(_compute_accuracy(learner, test))
    return accuracies


def _compute_accuracy(learner: Segmenter, test: Sequence[Sentence]) -> float:
    is_correct = []
    parses = learner.predict([sentence.tokens for sentence in test])
    for sentence, spans in zip(test, parses, strict=True):
        tags_by_start = {span.start: span.label for span in spans}
        is_correct += [tags_by_start.get(span.start) == span.label for span in sentence.spans]
    return float(np.mean(is_correct))
