"""The cost of rules that don't fit a tree."""

import random
from dataclasses import replace

from askless import Taxonomy
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks.generated import generate_vectors
from benchmarks.processes import measure_seconds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ITEM_COUNT = 20_000
LABEL_COUNT = 160
RULE_COUNT = 50
STEP_COUNT = 100


def measure_rule_cost(settings: Settings) -> Rows:
    """Time one query and answer, without and with random rules on three leaves each."""
    yield Header(["Taxonomy", "Questions", "Step, ms", f"With {RULE_COUNT} rules, ms"])
    dataset, rng = generate_vectors(ITEM_COUNT, LABEL_COUNT), random.Random(0)
    tree = dataset.taxonomy
    leaves = tree.select_labels(tree.leaf_mask)
    rules = ["{} and {} implies {}".format(*rng.sample(leaves, 3)) for _ in range(RULE_COUNT)]
    for name, groups in (("exclusive siblings", tree.exclusive), ("no exclusions", ())):
        for mode in ("labels", "yes-no"):
            taxonomies = Taxonomy(tree.parents, groups), Taxonomy(tree.parents, groups, rules)
            datasets = [replace(dataset, taxonomy=taxonomy) for taxonomy in taxonomies]
            yield name, mode, *(1000 * _time_step(entry, mode) for entry in datasets)


def _time_step(dataset: ClassifyDataset, question_mode: str) -> float:
    learner = dataset.create_learner({"questions": question_mode}, 0)
    learner.ask()
    return measure_seconds(answer_questions, learner, dataset.get_answer, STEP_COUNT) / STEP_COUNT
