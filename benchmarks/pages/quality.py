"""The F1 score of wrappers after a few answered pages."""

import random

import numpy as np

from askless.evaluation.simulation import answer_questions
from askless.tasks.pages.samples import generate_book_pages, generate_list_pages
from askless.tasks.pages.simulation import PageDataset, compute_value_f1
from benchmarks.pages.peers import SITES, load_site, train_autoscraper, train_xpaths
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

BUDGETS = (1, 2, 5)
PEER_BUDGETS = (2,)
GENERATED_PAGE_COUNT = 100
PEER_TEST_COUNT = 25
"""autoscraper is too slow for all test pages."""


def _measure_curve(dataset: PageDataset, strategy: str, seed_count: int) -> np.ndarray:
    scores = np.zeros((seed_count, len(BUDGETS)))
    for seed in range(seed_count):
        learner = dataset.create_learner({"strategy": strategy}, seed)
        for index, budget in enumerate(BUDGETS):
            answer_questions(learner, dataset.get_answer, budget - len(learner.answers))
            scores[seed, index] = dataset.score(learner)
    return scores.mean(axis=0)


def _format_scores(scores: np.ndarray) -> str:
    return " / ".join(f"{score:.3f}" for score in scores)


def measure_sites(settings: Settings) -> Rows:
    """Report the F1 score on each site's test pages, for each of `BUDGETS`."""
    yield Header(["Site", "askless", "askless, random pages"])
    rows = []
    for name in SITES:
        dataset = load_site(settings.data_directory, name)
        rows.append(
            [_measure_curve(dataset, key, settings.seed_count) for key in ("auto", "random")]
        )
        yield name, *map(_format_scores, rows[-1])
    yield "Mean", *map(_format_scores, np.mean(rows, axis=0))


def measure_peers(settings: Settings) -> Rows:
    """Report the peers' F1 scores with random example pages, for each of `PEER_BUDGETS`."""
    yield Header(["Site", "autoscraper", "Absolute XPaths"])
    rows = []
    for name in SITES:
        dataset = load_site(settings.data_directory, name)
        examples = list(zip(dataset.pool, dataset.truth, strict=True))
        pages, expected = dataset.test[:PEER_TEST_COUNT], dataset.test_truth[:PEER_TEST_COUNT]
        scores = np.zeros((settings.seed_count, 2, len(PEER_BUDGETS)))
        for seed, peer, index in np.ndindex(scores.shape):
            sample = random.Random(seed).sample(examples, max(PEER_BUDGETS))[: PEER_BUDGETS[index]]
            scrape_page = (train_autoscraper, train_xpaths)[peer](sample)
            scores[seed, peer, index] = compute_value_f1(list(map(scrape_page, pages)), expected)
        rows.append(scores.mean(axis=0))
        yield name, *map(_format_scores, rows[-1])
    yield "Mean", *map(_format_scores, np.mean(rows, axis=0))


def measure_generated(settings: Settings) -> Rows:
    """Report the F1 score on generated sites, which have substrings, two templates or lists."""
    count = 2 * GENERATED_PAGE_COUNT
    sites = {"Product pages in two templates": generate_book_pages(count, seed=100)}
    for layout in ("cards", "table", "flat"):
        sites[f"List pages, {layout}"] = generate_list_pages(count, 100, layout)
    yield Header(["Site", "askless", "askless, random pages"])
    for name, pages in sites.items():
        html, values = [page.html for page in pages], [page.values for page in pages]
        dataset = PageDataset(html[::2], values[::2], html[1::2], values[1::2])
        curves = (_measure_curve(dataset, key, settings.seed_count) for key in ("auto", "random"))
        yield name, *map(_format_scores, curves)
