"""Learning curves from simulated labelling, in which the ground truth answers the questions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from os import PathLike
from typing import Never, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from askless.annotators.oracle import OracleAnnotator, run_annotator
from askless.core.errors import InputError
from askless.core.extras import require_module
from askless.core.learner import Learner
from askless.core.parallel import map_parallel
from askless.core.progress import track_progress
from askless.core.questions import Question
from askless.io.atomic import write_atomically
from askless.io.source import FileSource

MIN_ROW_COUNT = 6
MAX_TEST_COUNT = 5_000
TEST_SHARE_DIVISOR = 3
BUDGET_COUNT = 5
MIN_COLUMN_WIDTH = 17
FIGURE_INCHES = (7, 4.2)
FIGURE_DPI = 130

type Method = Mapping[str, object]
"""The keyword options of a learner, apart from its seed."""


class SimulationDataset(Protocol):
    """Labelled data of one task.

    `get_answer` and `score` receive only the dataset's own learner and its questions. Their
    parameters are `Never`, so that an implementation can declare its task's types.
    """

    @property
    def metric_name(self) -> str:
        """The name of what `score` returns."""

    def create_learner(self, method: Method, seed: int) -> object:
        """Return a learner without answers."""

    def get_answer(self, question: Never) -> object:
        """Return the true answer to `question`."""

    def score(self, learner: Never) -> float:
        """Return the learner's quality, from 0 to 1."""


@dataclass(frozen=True)
class LearningCurves:
    """The scores of several methods after each number of answers.

    Attributes
    ----------
    metric_name : str
    budgets : list of int
        The numbers of answers.
    scores : dict
        For each method's name, an array of shape (seeds, budgets).
    """

    metric_name: str
    budgets: list[int]
    scores: dict[str, NDArray[np.float64]]

    def __str__(self) -> str:
        width = max(MIN_COLUMN_WIDTH, *(len(f"  {name}") for name in self.scores))
        heading = "answers"
        lines = [self.metric_name, heading + "".join(name.rjust(width) for name in self.scores)]
        for index, budget in enumerate(self.budgets):
            cells = (_format_scores(scores[:, index]) for scores in self.scores.values())
            lines.append(f"{budget:>{len(heading)}}" + "".join(cell.rjust(width) for cell in cells))
        return "\n".join(lines)

    def plot(self, path: str | PathLike[str], title: str = "") -> None:
        """Write a plot of the mean curves, each in a band of one standard deviation."""
        require_module("matplotlib")
        from matplotlib.figure import Figure

        figure = Figure(FIGURE_INCHES, layout="constrained")
        axes = figure.subplots()
        for name, scores in self.scores.items():
            mean, deviation = scores.mean(axis=0), scores.std(axis=0)
            [line] = axes.plot(self.budgets, mean, marker="o", markersize=3, label=name)
            axes.fill_between(
                self.budgets,
                mean - deviation,
                mean + deviation,
                color=line.get_color(),
                alpha=0.15,
                linewidth=0,
            )
        axes.set(xlabel="answers", ylabel=self.metric_name, title=title)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, fontsize="small")
        image_format = FileSource(path).suffix.removeprefix(".") or "png"
        with write_atomically(path) as temporary_path:
            figure.savefig(temporary_path, format=image_format, dpi=FIGURE_DPI)


def simulate(
    dataset: SimulationDataset,
    methods: Mapping[str, Method],
    budgets: Sequence[int],
    seeds: int = 3,
) -> LearningCurves:
    """Score each method after each number of answers. The runs execute in parallel.

    Parameters
    ----------
    dataset : SimulationDataset
    methods : mapping
        The learner's options for each method's name.
    budgets : sequence of int
        Ascending numbers of answers.
    seeds : int
        The number of runs of each method, whose seeds count from 0.
    """
    runs = list(product(methods.values(), range(seeds)))
    results = map_parallel(_simulate_run, (dataset, budgets), runs)
    run_scores = list(track_progress("Simulating", results, len(runs)))
    scores = np.reshape(run_scores, (len(methods), seeds, len(budgets)))
    return LearningCurves(
        dataset.metric_name, list(budgets), dict(zip(methods, scores, strict=True))
    )


def answer_questions[Q: Question, A](
    learner: Learner[Q, A], get_answer: Callable[[Q], object], question_count: int
) -> None:
    """Teach `learner` the true answers to its next `question_count` questions."""
    run_annotator(learner, OracleAnnotator(get_answer), question_count)


def call_with_method[L](
    learner_type: Callable[..., L], arguments: Sequence[object], method: Method, seed: int
) -> L:
    """Construct a learner, which validates the untyped options in `method` itself."""
    return learner_type(*arguments, seed=seed, **method)


def build_doubling_budgets(max_budget: int) -> list[int]:
    """Return up to five budgets that double until `max_budget`.

    >>> build_doubling_budgets(400)
    [25, 50, 100, 200, 400]
    """
    return sorted({max(max_budget // 2**step, 1) for step in range(BUDGET_COUNT)})


def split_train_test(row_count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row indices of a pool, and of a test set of a third or `MAX_TEST_COUNT` rows."""
    if row_count < MIN_ROW_COUNT:
        raise InputError(f"a simulation needs {MIN_ROW_COUNT} labelled rows, not {row_count}")
    indices = np.random.default_rng(0).permutation(row_count)
    test_count = min(row_count // TEST_SHARE_DIVISOR, MAX_TEST_COUNT)
    return indices[test_count:], indices[:test_count]


def _simulate_run(
    shared: tuple[SimulationDataset, Sequence[int]], run: tuple[Method, int]
) -> list[float]:
    dataset, budgets = shared
    learner = cast(Learner[Question, object], dataset.create_learner(*run))
    get_answer = cast(Callable[[Question], object], dataset.get_answer)
    score_learner = cast(Callable[[object], float], dataset.score)
    scores = []
    for previous_budget, budget in pairwise([0, *budgets]):
        answer_questions(learner, get_answer, budget - previous_budget)
        scores.append(score_learner(learner))
    return scores


def _format_scores(scores: NDArray[np.float64]) -> str:
    mean = f"{scores.mean():.3f}"
    return f"{mean} ± {scores.std():.3f}" if len(scores) > 1 else mean
