"""Generated sentences of business news, for the demo and for examples."""

import random
from string import Formatter

from askless.core.spans import Span
from askless.tasks.entities.labels import EntityLabel

NEWS_LABELS = (
    EntityLabel("person", "The name of a person."),
    EntityLabel("company", "The name of a company."),
    EntityLabel("city", "The name of a city."),
    EntityLabel("amount", "A sum of money.", type="amount"),
    EntityLabel("date", "A calendar date.", type="date"),
)

_GIVEN_NAMES = "Amara Bruno Chen Dagny Emeka Farah Goran Hana Ivo Jun Kavya Lars Mirela Noor Oskar"
_SURNAMES = "Abara Brandt Costa Dahl Eze Fujita Grant Haddad Iyer Jansen Kovacs Lopez Moreau Novak"
_BRANDS = (
    "Alder Brightwater Corvid Dunmore Elmstead Fennel Granite Halcyon Ironwood Juniper Kestrel"
)
_TRADES = "Freight Foods Textiles Motors Timber Glass Dairy Print Energy Labs"
_CITIES = (
    "Accra Bergen Cork Denver Essen Fukuoka Ghent Hobart Izmir Jaipur Krakow Lyon Malaga Quito"
)
_MONTHS = "January February March April May June July August September October November December"
_CLAUSES = (
    "{company} opened a warehouse in {city}",
    "{person} will lead {company} from {date}",
    "{company} paid {amount} for a stake in {company}",
    "{person} said that orders from {city} had doubled",
    "a court in {city} fined {company} {amount}",
    "the lease runs until {date}, according to {person}",
    "{person} left {city} to advise {company}",
    "repairs cost {amount} and ended on {date}",
    "suppliers of {company} are owed {amount}",
    "talks between {person} and {person} broke down",
    "the Board expects no change in demand",
    "shipping rates fell for a third week",
    "several analysts had predicted a weaker Christmas",
)
_OPENINGS = ("", "", "", "On {date}, ", "Meanwhile, ", "In {city}, ", "As expected, ")
_ENDINGS = (".", ".", ".", ", {person} wrote.", ", the Gazette reports.", " last year.")


def generate_news(size: int, seed: int = 0) -> tuple[list[str], list[list[Span]]]:
    """Return `size` sentences about fictitious firms, and the mentions of `NEWS_LABELS` in each."""
    rng, texts, parses = random.Random(seed), [], []
    for _ in range(size):
        template = rng.choice(_OPENINGS) + rng.choice(_CLAUSES) + rng.choice(_ENDINGS)
        text, spans = "", []
        for literal, label, _, _ in Formatter().parse(template):
            text += literal
            if label:
                value = _generate_value(rng, label)
                spans.append(Span(len(text), len(text) + len(value), label))
                text += value
        texts.append(text[0].upper() + text[1:])
        parses.append(spans)
    return texts, parses


def _generate_value(rng: random.Random, label: str) -> str:
    def choose_word(words: str) -> str:
        return rng.choice(words.split())

    match label:
        case "person":
            return rng.choice(["", *[f"{choose_word(_GIVEN_NAMES)} "] * 3]) + choose_word(_SURNAMES)
        case "company":
            return choose_word(_BRANDS) + rng.choice(
                ["", " Ltd", *[f" {choose_word(_TRADES)}"] * 3]
            )
        case "city":
            return choose_word(_CITIES)
        case "amount":
            return rng.choice(["${:,}", "£{:,}", "{:,} EUR"]).format(50 * rng.randint(1, 9_000))
    form = rng.choice(["{day} {month} {year}", "{month} {day}, {year}", "{month} {year}"])
    return form.format(
        day=rng.randint(1, 28), month=choose_word(_MONTHS), year=rng.randint(2015, 2026)
    )
