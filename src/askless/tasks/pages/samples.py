"""Generated sites with known values, for the demo, the tests and the benchmarks."""

from dataclasses import dataclass
from html import escape
from random import Random

BOOK_FIELDS = ("title", "author", "price", "publisher", "year")
_ADJECTIVES = ("Silent", "Hidden", "Last", "Crimson", "Distant", "Broken", "Golden", "Northern")
_NOUNS = ("Harbour", "Garden", "Signal", "Archive", "Orchard", "Compass", "Winter", "Machine")
_GIVEN_NAMES = ("Ada", "Bo", "Chidi", "Dana", "Émile", "Farah", "Goran", "Hana", "Ivo", "Jun")
_SURNAMES = ("Abara", "Brandt", "Costa", "Dubois", "Eriksen", "Fujita", "Gupta", "O'Neil", "Ruiz")
_PUBLISHER_SUFFIXES = ("Press", "& Sons", "Books", "House")
_STYLE = (
    "body{font-family:Georgia,serif} nav{background-color:#24425c;color:#fff;padding:8px}"
    "nav a{padding-right:14px} .offer{color:#a33;font-size:20px} .related{color:#555}"
)

type Book = dict[str, list[str]]


@dataclass(frozen=True)
class SamplePage:
    """The HTML of a page, and the values of each of its records."""

    html: str
    records: list[Book]

    @property
    def values(self) -> Book:
        """The values of all records."""
        return {
            name: [value for record in self.records for value in record[name]]
            for name in self.records[0]
        }


def generate_book_pages(count: int, seed: int = 0, grid_share: float = 0.25) -> list[SamplePage]:
    """Generate product pages in two templates, of which `grid_share` use the second.

    Rows come and go, a book has up to three authors, the price and the year are parts of nodes,
    and advertisements repeat the formats of the values.
    """
    random = Random(seed)
    pages = []
    for _ in range(count):
        book, adverts = _generate_book(random), [_generate_book(random) for _ in range(3)]
        render = _render_grid if random.random() < grid_share else _render_table
        related = "".join(
            f"<li><a href='/book/{random.randrange(9999)}'>{advert['title'][0]}</a> "
            f"<span>{advert['price'][0]}</span>"
            for advert in adverts[: random.randint(0, 3)]
        )
        body = f"{render(book, random)}<h3>Also bought</h3><ul class=related>{related}</ul>"
        pages.append(SamplePage(_render_frame(book["title"][0], body), [book]))
    return pages


def generate_list_pages(count: int, seed: int = 0, layout: str = "cards") -> list[SamplePage]:
    """Generate search results, as "cards", as a "table", or "flat" without a record element."""
    random = Random(seed)
    pages = []
    for number in range(1, count + 1):
        books = [_generate_book(random) for _ in range(random.randint(2, 9))]
        rows = "".join(_render_result(book, layout) for book in books)
        if layout == "table":
            rows = f"<table><tr><th>Title<th>Author<th>Price<th>Publisher<th>Year{rows}</table>"
        body = f"<h1>Results, page {number}</h1><div class=results>{rows}</div>"
        pages.append(SamplePage(_render_frame(f"Page {number}", body), books))
    return pages


def _generate_book(random: Random) -> Book:
    names = random.sample(_SURNAMES, random.choice((1, 1, 1, 2, 2, 3)))
    publisher = f"{random.choice(_NOUNS)} {random.choice(_PUBLISHER_SUFFIXES)}"
    return {
        "title": [f"The {random.choice(_ADJECTIVES)} {' of the '.join(random.sample(_NOUNS, 2))}"],
        "author": [f"{random.choice(_GIVEN_NAMES)} {name}" for name in names],
        "price": [f"${random.randint(4, 60)}.{random.choice(('00', '50', '99'))}"],
        "publisher": [publisher] if random.random() < 0.75 else [],
        "year": [str(random.randint(1950, 2025))],
    }


def _render_frame(title: str, body: str) -> str:
    links = "".join(f"<a href=/{name}>{name}</a>" for name in ("Home", "Fiction", "Offers", "Help"))
    return (
        f"<!doctype html><title>{title} - Sample Books</title><style>{_STYLE}</style>"
        f"<nav>{links}</nav><main>{body}</main><footer><p>Free delivery over $30.00</footer>"
    )


def _render_authors(book: Book) -> str:
    return ", ".join(f"<a href=/author/{len(name)}>{escape(name)}</a>" for name in book["author"])


def _render_table(book: Book, random: Random) -> str:
    rows = [("Series", f"{random.choice(_NOUNS)} Cycle")] * (random.random() < 0.3)
    rows += [("Author", _render_authors(book))]
    rows += [("Translator", f"{random.choice(_GIVEN_NAMES)} Vidal")] * (random.random() < 0.2)
    rows += [("Publisher", escape(name)) for name in book["publisher"]]
    rows += [("Printer", f"{random.choice(_ADJECTIVES)} Works")]
    rows += [("Edition", f"First published {book['year'][0]}, {random.randint(90, 700)} pages")]
    cells = "".join(f"<tr><td>{caption}<td>{value}" for caption, value in rows)
    return (
        f"<div class=product-{random.randrange(9999)}><h1>{book['title'][0]}</h1>"
        f"<p class=offer>Price:&nbsp;{book['price'][0]}<table>{cells}</table></div>"
    )


def _render_grid(book: Book, random: Random) -> str:
    title = book["title"][0].replace(" of ", " <i>of</i> ")
    publishers = "".join(f"<dt>Imprint<dd>{escape(name)}" for name in book["publisher"])
    return (
        f"<article class='css-{random.randrange(9)}x{random.randrange(999)} item'><h2>{title}</h2>"
        f"<p class=byline>by {_render_authors(book)}<dl>{publishers}<dt>Year<dd>{book['year'][0]}"
        f"<dt>Binding<dd>{random.choice(('Cloth', 'Paper', 'Board'))}</dl>"
        f"<div class=offer>Now {book['price'][0]} with free returns</div></article>"
    )


def _render_result(book: Book, layout: str) -> str:
    title, price, year = book["title"][0], book["price"][0], book["year"][0]
    authors, publisher = _render_authors(book), escape("".join(book["publisher"]))
    if layout == "table":
        return f"<tr><td>{title}<td>{authors}<td>{price}<td>{publisher}<td>{year}"
    imprint = f"<span class=imprint>{publisher}</span>" * bool(publisher)
    content = (
        f"<h2>{title}</h2><p class=byline>{authors}</p>"
        f"<p>{imprint} <span class=year>({year})</span></p><p class=offer>Price: {price}</p>"
    )
    return content if layout == "flat" else f"<div class=result>{content}</div>"
