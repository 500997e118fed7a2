"""askless's and scikit-learn's semi-supervised estimators, on generated items."""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from threadpoolctl import threadpool_limits

from askless.semisupervised import CoTraining, MinCut, NaiveBayesEM
from benchmarks.processes import measure_seconds, run_isolated
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

POOL_COUNT = 100_000
TEST_COUNT = 5_000
LABELLED_COUNT = 100
UNLABELLED = -1
ESTIMATOR_FACTORIES = {
    "min-cut": lambda: MinCut(unlabelled=UNLABELLED),
    "EM": lambda: NaiveBayesEM(unlabelled=UNLABELLED),
    "co-training": lambda: CoTraining(unlabelled=UNLABELLED),
    "LabelSpreading": lambda: LabelSpreading("knn", n_neighbors=10),
    "SelfTrainingClassifier": lambda: SelfTrainingClassifier(LogisticRegression()),
}


def compare_speed(settings: Settings) -> Rows:
    """Fit each estimator in its own process."""
    yield Header(["Estimator", "Fit, s", "Accuracy", "Peak memory, GB"])
    for name in ESTIMATOR_FACTORIES:
        (seconds, accuracy), peak_gb = run_isolated(_fit_and_score, name)
        yield name, seconds, accuracy, peak_gb


def _fit_and_score(name: str) -> tuple[float, float]:
    vectors, classes = make_classification(
        POOL_COUNT + TEST_COUNT,
        40,
        n_informative=20,
        n_classes=4,
        n_clusters_per_class=1,
        class_sep=1.5,
        random_state=0,
    )
    features = np.maximum(np.c_[vectors, -vectors], 0)  # naive Bayes needs non-negative values
    targets = np.where(np.arange(POOL_COUNT) < LABELLED_COUNT, classes[:POOL_COUNT], UNLABELLED)
    estimator = ESTIMATOR_FACTORIES[name]()
    # Self-training is fastest on one thread.
    with threadpool_limits(1 if name == "SelfTrainingClassifier" else None):
        seconds = measure_seconds(estimator.fit, features[:POOL_COUNT], targets)
    return seconds, estimator.score(features[POOL_COUNT:], classes[POOL_COUNT:])
