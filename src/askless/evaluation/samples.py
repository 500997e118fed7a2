"""Generated records and addresses, for demos and examples."""

import random
from collections.abc import Sequence

import polars as pl

from askless.core.spans import Span

_SYLLABLES = [
    onset + rime
    for onset in ["b", "br", *"cdfghjklmnprs", "st", *"tvwz"]
    for rime in ["a", "e", "i", "o", "u", "an", "el", "or", "is", "um"]
]
_STREET_TYPES = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr"}
_TRADES = ["Tools", "Foods", "Textiles", "Freight", "Print", "Motors", "Timber", "Glass", "Dairy"]
_FIRM_COLUMNS = ["name", "address", "city", "phone"]
_MIN_FIRM_CITY_COUNT = 40
_RECORDS_PER_EXTRA_CITY = 500
_CITY_SKEW_EXPONENT = 3
_MISSING_CELL_RATE = 0.15
_TYPO_RATE = 0.3
_ADDRESS_CITY_COUNT = 60
_UPPER_CASE_RATE = 0.1
_LAYOUT_WEIGHTS = {
    "house street city postcode": 8,
    "unit house street city postcode": 3,
    "street house postcode city": 3,
    "house street unit city": 2,
    "postcode city street house": 1,
}


def firms(
    size: int, seed: int = 0, copies: Sequence[int] = (1, 1, 1, 2, 2, 3, 5)
) -> tuple[pl.DataFrame, list[int]]:
    """Generate records of fictitious firms, with typing errors and missing cells.

    Parameters
    ----------
    size : int
        The number of records.
    seed : int
    copies : sequence of int
        The values from which each firm's number of records is drawn.

    Returns
    -------
    records : polars.DataFrame
        The columns name, address, city and phone.
    entities : list of int
        The id of each record's firm.
    """
    rng = random.Random(seed)
    city_count = _MIN_FIRM_CITY_COUNT + size // _RECORDS_PER_EXTRA_CITY
    cities = [_generate_word(rng, 3) for _ in range(city_count)]
    rows: list[tuple[int, list[str]]] = []
    while len(rows) < size:
        firm_id = len(rows)
        rows += [(firm_id, cells) for cells in _generate_firm_records(rng, cities, copies)]
    rows = rng.sample(rows[:size], size)
    records = pl.DataFrame([cells for _, cells in rows], _FIRM_COLUMNS, orient="row")
    return records, [firm_id for firm_id, _ in rows]


def addresses(size: int, seed: int = 0) -> tuple[list[str], list[list[Span]]]:
    """Generate addresses in several layouts.

    Parameters
    ----------
    size : int
        The number of addresses.
    seed : int

    Returns
    -------
    texts : list of str
    spans : list of list of Span
        The fields of each text: house, street, unit, city and postcode.
    """
    rng = random.Random(seed)
    cities = [
        rng.choice(["", "", "Port ", "Little "]) + _generate_word(rng, rng.randint(2, 3))
        for _ in range(_ADDRESS_CITY_COUNT)
    ]
    examples = [_generate_address(rng, cities) for _ in range(size)]
    return [text for text, _ in examples], [spans for _, spans in examples]


def _generate_firm_records(
    rng: random.Random, cities: Sequence[str], copies: Sequence[int]
) -> list[list[str]]:
    name = _generate_word(rng, rng.randint(2, 4))
    street_type = rng.choice(list(_STREET_TYPES))
    trade = rng.choice(_TRADES)
    street = f"{rng.randint(1, 300)} {_generate_word(rng, 2)}"
    city = cities[int(len(cities) * rng.random() ** _CITY_SKEW_EXPONENT)]
    phone = f"555-{rng.randrange(1000):03}-{rng.randrange(10000):04}"
    records = []
    for _ in range(rng.choice(copies)):
        full_name = f"{name} {trade}{rng.choice(['', ' Ltd', ' & Co'])}"
        address = f"{street} {rng.choice([street_type, _STREET_TYPES[street_type]])}"
        cells = [_add_typo(rng, full_name)]
        for cell in (address, city, phone):
            cells.append("" if rng.random() < _MISSING_CELL_RATE else _add_typo(rng, cell))
        records.append(cells)
    return records


def _generate_address(rng: random.Random, cities: Sequence[str]) -> tuple[str, list[Span]]:
    street_type = rng.choice([*_STREET_TYPES, *_STREET_TYPES.values(), ""])
    house = f"{rng.randint(1, 2000)}{rng.choice(['', '', '', 'a'])}"
    street_name = rng.choice(["", "", "North ", "Old "]) + _generate_word(rng, 2)
    values = {
        "house": house,
        "street": f"{street_name} {street_type}".strip(),
        "unit": f"{rng.choice(['Flat', 'Unit', 'Suite'])} {rng.randint(1, 40)}",
        "city": rng.choice(cities),
        "postcode": str(rng.randint(1000, 99999)),
    }
    [layout] = rng.choices(list(_LAYOUT_WEIGHTS), list(_LAYOUT_WEIGHTS.values()))
    text, spans = "", []
    for field in layout.split():
        text += rng.choice([" ", " ", ", "]) if text else ""
        spans.append(Span(len(text), len(text) + len(values[field]), field))
        text += values[field]
    return text.upper() if rng.random() < _UPPER_CASE_RATE else text, spans


def _generate_word(rng: random.Random, syllable_count: int) -> str:
    return "".join(rng.choices(_SYLLABLES, k=syllable_count)).capitalize()


def _add_typo(rng: random.Random, text: str) -> str:
    """Return `text`, sometimes with a deletion, with a transposition or in upper case."""
    index = rng.randrange(len(text) - 1)
    variants = [
        text[:index] + text[index + 1 :],
        text[:index] + text[index + 1] + text[index] + text[index + 2 :],
        text.upper(),
    ]
    return rng.choice(variants) if rng.random() < _TYPO_RATE else text
