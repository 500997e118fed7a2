"""Figures 1 and 2 of Zhang (2010): eight strategies, five runs, and mean AUC."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from askless import Classifier, HasLabel, Taxonomy
from askless.evaluation.simulation import LearningCurves, answer_questions
from askless.tasks.classify.simulation import ClassifyDataset
from askless.taxonomy.rule_parser import quote_label
from benchmarks.datasets import load_classify_dataset
from benchmarks.reproduce.claims import CLAIM_HEADER, format_claim, format_comparison
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows, format_mean_and_std

RUN_COUNT = 5
ENTITY_LABELS = ["animal", "mammal", "organization", "company", "food", "person"]
ENTITY_COUNT = 708
ENTITY_POOL_COUNT = 472
MIN_ENTITIES_PER_LABEL = 30
MIN_TOPIC_FREQUENCY = 0.01
MAX_COMPARABLE_DIFFERENCE = 0.02
VARIANTS = list(product(("balance", "free"), ("log", "zero-one")))
DEFAULT_METHOD = "default"
PROPAGATION_METHOD = "propagation alone"


@dataclass(frozen=True)
class Experiment:
    """One figure. Each label starts with `seed_item_count` answers, which budgets don't count."""

    name: str
    build_dataset: Callable[[Path, np.random.Generator], ClassifyDataset]
    seed_item_count: int
    min_seed_positive_count: int
    budgets: list[int]


def reproduce_figure_1(settings: Settings) -> Rows:
    """Run the experiment on noun phrases, with WordNet nouns in their place."""
    experiment = Experiment("entities", _build_entities, 30, 3, [0, 30, 75, 150, 300])
    return _run_experiment(experiment, settings)


def reproduce_figure_2(settings: Settings) -> Rows:
    """Run the experiment on news topics."""
    experiment = Experiment("rcv1", _build_rcv1, 60, 0, [0, 200, 500, 1_000, 2_000])
    return _run_experiment(experiment, settings)


def _build_entities(data_directory: Path, rng: np.random.Generator) -> ClassifyDataset:
    """Sample the same nouns in every run, and split them with `rng`."""
    source = load_classify_dataset(data_directory, "entities")
    texts = pl.concat([source.pool, source.test])
    label_indices = list(map(source.taxonomy.get_label_index, ENTITY_LABELS))
    truth = np.r_[source.truth, source.test_truth][:, label_indices]
    permute = np.random.default_rng(0).permutation
    required = np.unique(
        [permute(np.flatnonzero(column))[:MIN_ENTITIES_PER_LABEL] for column in truth.T]
    )
    sample = [*required, *permute(np.setdiff1d(range(len(truth)), required))][:ENTITY_COUNT]
    pool, test = np.split(rng.permutation(sample), [ENTITY_POOL_COUNT])
    parents = dict.fromkeys(ENTITY_LABELS) | {"mammal": "animal", "company": "organization"}
    taxonomy = Taxonomy(parents, [[label for label in parents if not parents[label]]])
    return ClassifyDataset(taxonomy, texts[pool], truth[pool], texts[test], truth[test])


def _build_rcv1(data_directory: Path, _: np.random.Generator) -> ClassifyDataset:
    """Keep the frequent topics, with each implication and exclusion that has no exception."""
    source = load_classify_dataset(data_directory, "rcv1")
    is_frequent = source.truth.mean(axis=0) >= MIN_TOPIC_FREQUENCY
    labels = source.taxonomy.select_labels(is_frequent)
    truth, test_truth = source.truth[:, is_frequent], source.test_truth[:, is_frequent]
    indicators = np.r_[truth, test_truth].astype(int)
    joint_counts, rules = indicators.T @ indicators, []
    for first, second in np.ndindex(joint_counts.shape):
        antecedent, consequent = quote_label(labels[first]), quote_label(labels[second])
        if first != second and joint_counts[first, second] == joint_counts[first, first]:
            rules.append(f"{antecedent} implies {consequent}")
        elif first < second and joint_counts[first, second] == 0:
            rules.append(f"{antecedent} implies not {consequent}")
    taxonomy = Taxonomy(labels, rules=rules)
    return ClassifyDataset(taxonomy, source.pool, truth, source.test, test_truth)


def _sample_seed_questions(
    dataset: ClassifyDataset, experiment: Experiment, rng: np.random.Generator
) -> list[HasLabel]:
    questions = []
    for label, column in zip(dataset.taxonomy.labels, dataset.truth.T, strict=True):
        items = rng.permutation(len(column))[: experiment.seed_item_count]
        while column[items].sum() < experiment.min_seed_positive_count:
            items = rng.permutation(len(column))[: experiment.seed_item_count]
        questions += [HasLabel(int(item), label) for item in items]
    return questions


def _format_method(mode: str, reward: str, has_constraints: bool) -> str:
    return f"{mode}, {reward}, {'with' if has_constraints else 'no'} constraints"


def _run_methods(experiment: Experiment, data_directory: Path, seed: int) -> dict[str, list[float]]:
    """Return each method's mean AUC at each budget, in one run."""
    rng, budgets = np.random.default_rng(seed), experiment.budgets
    dataset = experiment.build_dataset(data_directory, rng)
    seed_questions = _sample_seed_questions(dataset, experiment, rng)

    def compute_auc(learner: Classifier) -> float:
        return roc_auc_score(dataset.test_truth, learner.predict_proba(dataset.test))

    def compute_curve(learner: Classifier, curve_budgets: Sequence[int]) -> list[float]:
        for question in seed_questions:
            learner.teach(question, dataset.get_answer(question))
        curve = [np.nan] * len(budgets)
        for index, question_count in enumerate(np.diff([0, *curve_budgets])):
            answer_questions(learner, dataset.get_answer, int(question_count))
            curve[index] = compute_auc(learner)
        return curve

    learners, curves = {}, {}
    for (mode, reward), has_constraints in product(VARIANTS, (True, False)):
        method = _format_method(mode, reward, has_constraints)
        taxonomy = dataset.taxonomy if has_constraints else Taxonomy(dataset.taxonomy.labels)
        options = {"model": "naive-bayes", "strategy": "voi", "mode": mode, "reward": reward}
        learners[method] = Classifier(dataset.pool, taxonomy, "yes-no", seed=seed, **options)
        curves[method] = compute_curve(learners[method], budgets)
    # The default learner is slower per question, and is compared at the small budgets only.
    default = Classifier(dataset.pool, dataset.taxonomy, "yes-no", seed=seed)
    curves[DEFAULT_METHOD] = compute_curve(default, [n for n in budgets if n <= budgets[-1] // 4])
    # Questions that were selected without constraints, whose answers are then propagated.
    constrained = learners[_format_method("balance", "log", True)]
    answers = learners[_format_method("balance", "log", False)].answers.items()
    curves[PROPAGATION_METHOD] = [
        compute_auc(constrained.with_answers(dict(islice(answers, len(seed_questions) + budget))))
        for budget in budgets
    ]
    return curves


def _run_experiment(experiment: Experiment, settings: Settings) -> Rows:
    runs = [_run_methods(experiment, settings.data_directory, seed) for seed in range(RUN_COUNT)]
    curves = {method: np.array([run[method] for run in runs]) for method in runs[0]}
    plot_path = settings.prepare_output_path(f"zhang-{experiment.name}.png")
    LearningCurves("mean AUC", experiment.budgets, curves).plot(plot_path, experiment.name)

    def get_final(mode: str, reward: str, has_constraints: bool = True) -> NDArray[np.float64]:
        return curves[_format_method(mode, reward, has_constraints)][:, -1]

    yield CLAIM_HEADER
    for mode, reward in VARIANTS:
        scores = get_final(mode, reward), get_final(mode, reward, False)
        gains, statement = scores[0] - scores[1], f"Constraints help ({mode}, {reward})"
        is_confirmed = gains.mean() > gains.std()
        yield format_claim(statement, "always", format_comparison(*scores), is_confirmed)
    log, zero_one = get_final("balance", "log"), get_final("balance", "zero-one")
    free = get_final("free", "log")
    yield format_claim(
        "The 0/1 reward beats the log reward (balance)",
        "yes",
        format_comparison(zero_one, log),
        zero_one.mean() > log.mean(),
    )
    yield format_claim(
        "Balance and free modes are comparable (log)",
        "yes",
        format_comparison(log, free),
        abs(log - free).mean() < MAX_COMPARABLE_DIFFERENCE,
    )
    propagated = curves[PROPAGATION_METHOD][:, -1]
    best = max(get_final(*variant, flag).mean() for variant in VARIANTS for flag in (True, False))
    yield Header(["Quantity", "Mean AUC"])
    yield (
        "Gain from propagation",
        format_mean_and_std(propagated - get_final("balance", "log", False)),
    )
    yield "Gain from selection", format_mean_and_std(log - propagated)
    default_scores = format_mean_and_std(curves[DEFAULT_METHOD][:, 1])
    yield f"The default learner after {experiment.budgets[1]:,} answers", default_scores
    yield f"The best of the eight after {experiment.budgets[-1]:,} answers", f"{best:.3f}"
