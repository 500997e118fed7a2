"""Random small taxonomies, with their valid label sets found by enumeration."""

from itertools import product

import numpy as np

import askless

RULE_FORMS = {
    "{} implies {}": lambda a, b: not a or b,
    "{} implies not {}": lambda a, b: not (a and b),
    "{} iff {}": lambda a, b: a == b,
    "{} or {}": lambda a, b: a or b,
    "not ({} iff {})": lambda a, b: a != b,
    "{} and {} implies {}": lambda a, b, c: not (a and b) or c,
    "{} implies {} or not {}": lambda a, b, c: not a or b or not c,
    "exactly one of ({}, {}, {})": lambda *labels: sum(map(int, labels)) == 1,
    "{} iff ({} or {})": lambda a, b, c: a == (b or c),
}


def generate_random_taxonomy(seed):
    """Return the arguments of a taxonomy, and its valid sets, of shape (sets, labels)."""
    rng = np.random.default_rng(seed)
    label_count = int(rng.integers(3, 13))
    names = [f"l{n}" for n in range(label_count)]
    parents = [
        int(rng.integers(n)) if n and rng.random() < 0.4 else None for n in range(label_count)
    ]

    def sample_groups(max_count, length):
        count = rng.integers(max_count + 1)
        return [rng.choice(label_count, length, replace=False) for _ in range(count)]

    exclusive = sample_groups(2, rng.integers(2, 4))
    categorical = sample_groups(2, rng.integers(2, 4))
    forms = [
        (list(RULE_FORMS)[rng.integers(len(RULE_FORMS))], labels) for labels in sample_groups(4, 3)
    ]
    rules = [(form, labels[: form.count("{}")]) for form, labels in forms]
    valid_sets = [
        y
        for y in map(np.array, product((False, True), repeat=label_count))
        if all(p is None or y[p] or not y[n] for n, p in enumerate(parents))
        and all(y[group].sum() <= 1 for group in exclusive)
        and all(y[group].sum() == 1 for group in categorical)
        and all(RULE_FORMS[form](*y[labels]) for form, labels in rules)
    ]
    arguments = {
        "parents": {names[n]: None if p is None else names[p] for n, p in enumerate(parents)},
        "exclusive": [[names[n] for n in group] for group in exclusive],
        "categorical": [[names[n] for n in group] for group in categorical],
        "rules": [form.format(*(names[n] for n in labels)) for form, labels in rules],
    }
    return arguments, np.array(valid_sets, bool).reshape(-1, label_count)


def generate_valid_taxonomies(count):
    """Yield taxonomies in which every label can be true, with their valid sets and a generator."""
    seed = 0
    while count:
        arguments, valid_sets = generate_random_taxonomy(seed := seed + 1)
        if valid_sets.any(axis=0).all():
            count -= 1
            yield askless.Taxonomy(**arguments), valid_sets, np.random.default_rng(seed)


def select_consistent_sets(valid_sets, states):
    """Return the valid sets that agree with one item's label states."""
    return valid_sets[((states == 0) | (valid_sets == (states > 0))).all(axis=1)]


def deduce_by_enumeration(valid_sets, states):
    """Return the label states that hold in every valid set that agrees with `states`."""
    sets = select_consistent_sets(valid_sets, states)
    return sets.all(axis=0).astype(int) - (~sets).all(axis=0)
