"""The throughput of trained wrappers, and the latency of questions in a large pool."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from tempfile import TemporaryDirectory
from time import process_time

import polars as pl

from askless import PageExtractor, Project
from askless.evaluation.simulation import answer_questions
from benchmarks.pages.peers import SITES, Scraper, load_site, train_autoscraper, train_xpaths
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ANSWER_COUNT = 2
REPEAT_COUNT = 2
AUTOSCRAPER_PAGE_COUNT = 5
POOL_SIZE = 100_000
POOL_SITE = "job-nettemps"


def _measure_cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    """Return the processor time of one call over all threads, which other jobs hardly affect."""
    start_time = process_time()
    function(*arguments)
    return process_time() - start_time


def _scrape_pages(scrape_page: Scraper, pages: Sequence[str]) -> None:
    for html in pages:
        scrape_page(html)


def compare_speed(settings: Settings) -> Rows:
    """Report pages per CPU second from HTML strings over all sites, by the faster of two runs."""
    page_seconds = Counter[str]()
    for name in SITES:
        dataset = load_site(settings.data_directory, name)
        learner = dataset.create_learner({}, 0)
        answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
        model = learner.trained()
        examples = list(zip(dataset.pool, dataset.truth, strict=True))[:ANSWER_COUNT]
        tools: dict[str, Callable[[Sequence[str]], object]] = {
            "askless": model.extract_pages,
            "lxml with XPath": partial(_scrape_pages, train_xpaths(examples)),
            "autoscraper": partial(_scrape_pages, train_autoscraper(examples)),
        }
        for tool, scrape_pages in tools.items():
            is_slow = tool == "autoscraper"
            pages = dataset.test[:AUTOSCRAPER_PAGE_COUNT] if is_slow else dataset.test
            seconds = min(_measure_cpu_seconds(scrape_pages, pages) for _ in range(REPEAT_COUNT))
            page_seconds[tool] += seconds / len(pages) / len(SITES)
    yield Header(["Tool", "Pages per CPU second"])
    yield from ((tool, round(1 / seconds)) for tool, seconds in page_seconds.items())


def measure_latency(settings: Settings) -> Rows:
    """Time the first two questions about `POOL_SIZE` pages, which repeat those of one site."""
    dataset = load_site(settings.data_directory, POOL_SITE)
    indices = [index % len(dataset.pool) for index in range(POOL_SIZE)]
    fields = list(dataset.truth[0])

    def time_questions(open_learner: Callable[[], PageExtractor | Project]) -> list[float]:
        start_time = process_time()
        question = (learner := open_learner()).ask()
        first_seconds = process_time() - start_time
        learner.teach(question, dataset.truth[indices[question.item]])
        return [first_seconds, _measure_cpu_seconds(learner.ask)]

    yield Header(["Pool", "Creation (s)", "First question (s)", "Second question (s)"])
    pages = [dataset.pool[index] for index in indices]
    yield "A list in memory", "", *time_questions(lambda: PageExtractor(pages, fields))
    table = pl.DataFrame({"html": dataset.pool})[indices].with_row_index("page")
    with TemporaryDirectory() as directory:
        path = f"{directory}/project"
        seconds = _measure_cpu_seconds(
            lambda: Project.create(path, "pages", table, fields=fields).close()
        )
        yield "A project file", seconds, *time_questions(lambda: Project(path))
