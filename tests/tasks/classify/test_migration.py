"""Random edits, undos and answers, checked against what each answer stated by label id."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pytest

from askless import Contradiction, HasLabel, InputError, Taxonomy, WhichLabels
from askless.core.annotations import Source
from askless.core.label_schema import SchemaEdit
from askless.tasks.classify.store import LabelStore

ITEM_COUNT = 6
PARENTS = {"a": None, "b": None, "c": None, "d": None, "a1": "a", "a2": "a", "b1": "b"}
TAXONOMIES = {
    "multi-label": Taxonomy(PARENTS),
    "single-label": Taxonomy(PARENTS, [["a", "b", "c", "d"], ["a1", "a2"]]),
    "rules": Taxonomy(PARENTS, rules=["c implies d"], categorical=[["a1", "a2", "b1"]]),
}


@dataclass(frozen=True)
class Statement:
    """An answer by label id. `true_ids` has one set for each of its deepest labels."""

    item: int
    is_boolean: bool
    true_ids: list[set[int]]
    named_ids: set[int]
    false_ids: set[int]


def compute_states(taxonomy, question, answer):
    return LabelStore(taxonomy, np.arange(ITEM_COUNT)).get_statement(question, answer)


def list_named_labels(question, answer):
    if isinstance(question, HasLabel):
        return [question.label] if answer else []
    return list(answer)


def build_statement(schema, question, answer):
    taxonomy, named = schema.taxonomy, list_named_labels(question, answer)
    false_labels = taxonomy.select_labels(compute_states(taxonomy, question, answer) < 0)
    ancestors = {above for label in named for above in taxonomy.get_ancestors(label)}
    return Statement(
        question.item,
        isinstance(question, HasLabel),
        [set(schema.label_ids[label]) for label in named if label not in ancestors],
        {key for label in named for key in schema.label_ids[label]},
        {key for label in false_labels for key in schema.label_ids[label]},
    )


def apply_random_edit(project, rng, step):
    taxonomy = project.schema.taxonomy
    label, other = rng.choices(taxonomy.labels, k=2)
    parent = rng.choice([other, None])
    edits = {
        "add": [f"new{step}", parent],
        "rename": [label, f"renamed{step}"],
        "move": [label, parent],
        "merge": [label, other],
        "add_rule": [f"{label} implies {rng.choice(['', '', 'not '])}{other}"],
        "withdraw_rule": [rng.choice(taxonomy.rules or ["none"])],
    }
    with project.repository.begin_transaction(Source("editor")) as transaction:
        transaction.edit_schema([SchemaEdit(*rng.choice(list(edits.items())))])


def add_random_answer(project, rng, statements):
    schema, item = project.schema, rng.randrange(ITEM_COUNT)
    labels = rng.choices(schema.taxonomy.labels, k=2)
    question, answer = WhichLabels(item), set(labels[: rng.randrange(3)])
    if rng.random() < 0.5:
        question, answer = HasLabel(item, labels[0]), rng.random() < 0.3
    project.teach(question, answer, person="annotator")
    for annotation in project.annotations:
        statements.setdefault(annotation.id, build_statement(schema, question, answer))


def check_standing_answer(schema, annotation, statement, item_statements):
    taxonomy, question = schema.taxonomy, annotation.question
    named = list_named_labels(question, annotation.answer)
    states = dict(
        zip(taxonomy.labels, compute_states(taxonomy, question, annotation.answer), strict=True)
    )
    implied = set(taxonomy.select_labels(taxonomy.build_ancestor_mask(named)))
    for ids in statement.true_ids:
        assert any(ids <= set(schema.label_ids[label]) for label in implied), "a yes was lost"
    named_ids = set().union(*(other.named_ids for other in item_statements))
    for label in named:
        assert named_ids & set(schema.label_ids[label]), "a yes was invented"
    if statement.is_boolean and statement.false_ids:
        assert statement.false_ids <= set(schema.label_ids[question.label])
        assert annotation.answer is False
    for label, ids in schema.label_ids.items():
        if set(ids) <= statement.false_ids and label not in implied:
            assert states[label] < 0, "a no was lost"


def check_no_denial_is_invented(schema, annotations, statements):
    """Each label that an item's answers deny must follow from what was said about the item."""
    taxonomy, absorbed_ids = schema.taxonomy, set(schema.absorbed_ids)
    false_ids = set().union(*(statement.false_ids for statement in statements))
    true_ids = set().union(*(ids for statement in statements for ids in statement.true_ids))
    denied = {key for key, ids in schema.label_ids.items() if set(ids) - absorbed_ids <= false_ids}
    excluded = {
        label
        for label in taxonomy.labels
        for affirmed in {schema.labels_by_id.get(key) for key in true_ids} - {None}
        if taxonomy.are_exclusive([label, affirmed])
    }
    for annotation in annotations:
        states = compute_states(taxonomy, annotation.question, annotation.answer)
        for label in set(taxonomy.select_labels(states < 0)) - denied - excluded:
            named = list_named_labels(annotation.question, annotation.answer)
            given = set(taxonomy.select_labels(taxonomy.build_ancestor_mask([label, *named])))
            denials = denied - set(taxonomy.select_labels(taxonomy.build_ancestor_mask(named)))
            is_possible = taxonomy.deduce_states(taxonomy.build_states(given, denials)) is not None
            assert given & denials or not is_possible, "a no was invented"


def check_project(project, statements):
    schema, standing = project.schema, project.annotations
    listed = [*standing, *(conflict.annotation for conflict in project.conflicts)]
    assert Counter(annotation.id for annotation in listed) == Counter(list(statements))
    for item in range(ITEM_COUNT):
        annotations = [entry for entry in standing if entry.question.item == item]
        item_statements = [entry for entry in statements.values() if entry.item == item]
        for annotation in annotations:
            check_standing_answer(schema, annotation, statements[annotation.id], item_statements)
        check_no_denial_is_invented(schema, annotations, item_statements)


@pytest.mark.parametrize("seed", range(6), ids="seed{}".format)
@pytest.mark.parametrize("name", TAXONOMIES)
def test_answer_stands_as_stated_or_is_conflict(create_project, name, seed):
    project = create_project(TAXONOMIES[name], [f"item {index}" for index in range(ITEM_COUNT)])
    rng, statements = random.Random(f"{name} {seed}"), {}
    for step in range(40):
        action = rng.choices(["answer", "edit", "undo", "redo"], [5, 4, 2, 1])[0]
        with suppress(InputError, Contradiction):
            if action == "answer":
                add_random_answer(project, rng, statements)
            elif action == "edit":
                apply_random_edit(project, rng, step)
            else:
                getattr(project, action)(person="editor")
        check_project(project, statements)
    assert len(statements) > 2
