"""The SWDE sites, and the usual ways to scrape them from examples."""

import json
import lzma
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from askless.tasks.pages.document import normalize_text
from askless.tasks.pages.simulation import PageDataset, Values

SITES = (
    "auto-carquotes",
    "book-deepdiscount",
    "camera-jr",
    "job-nettemps",
    "movie-boxofficemojo",
    "nbaplayer-espn",
    "restaurant-gayot",
    "university-matchcollege",
)

type Scraper = Callable[[str], Values]
type Examples = Sequence[tuple[str, Values]]


@cache
def load_site(data_directory: Path, name: str) -> PageDataset:
    """Load the pool and the test pages of one site."""
    path = data_directory / "pages" / name / "pages.jsonl.xz"
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return PageDataset(
        *(
            [row[key] for row in rows if row["split"] == split]
            for split in ("pool", "test")
            for key in ("html", "fields")
        )
    )


def train_autoscraper(examples: Examples) -> Scraper:
    """Build autoscraper's rules from each example in turn. It needs Beautiful Soup before 4.13."""
    from autoscraper import AutoScraper

    scraper = AutoScraper()
    for html, values in examples:
        present = {name: list(own) for name, own in values.items() if own}
        scraper.build(html=html, wanted_dict=present, update=True)

    def scrape_page(html: str) -> Values:
        result = scraper.get_result_exact(html=html, group_by_alias=True)
        return {name: list(dict.fromkeys(own)) for name, own in result.items()}

    return scrape_page


def train_xpaths(examples: Examples) -> Scraper:
    """Take the absolute XPath of each value's first occurrence, and evaluate them with lxml."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8")
    paths: dict[str, dict[str, None]] = {}
    for html, values in examples:
        tree = etree.fromstring(html.encode(), parser).getroottree()
        texts = {normalize_text(text): text for text in reversed(tree.xpath("//text()"))}
        for name, own in values.items():
            for text in filter(None, map(texts.get, own)):
                parent = text.getparent().getparent() if text.is_tail else text.getparent()
                position = parent.xpath("text()").index(text) + 1
                paths.setdefault(name, {})[f"{tree.getpath(parent)}/text()[{position}]"] = None
    queries = {name: etree.XPath(" | ".join(own)) for name, own in paths.items()}

    def scrape_page(html: str) -> Values:
        root = etree.fromstring(html.encode(), parser)
        return {
            name: list(dict.fromkeys(filter(None, map(normalize_text, query(root)))))
            for name, query in queries.items()
        }

    return scrape_page
