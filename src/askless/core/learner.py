"""The active learning loop that every task shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import wraps
from itertools import islice, zip_longest
from os import PathLike
from types import MappingProxyType
from typing import Any, ClassVar, Concatenate, Self, SupportsIndex, cast

from askless.core.errors import InputError
from askless.core.html import render_report
from askless.core.interfaces import Predictor
from askless.core.machine_labels import (
    MachineLabelReport,
    MachineLabels,
    accept_machine_labels,
    find_disputes,
    parse_machine_labels,
    validate_source_name,
)
from askless.core.questions import Question
from askless.core.store import AnnotationStore

TRAINED_CACHE_KEY = "trained"
"""The name under which each learner caches the result of `trained`."""
SHOWN_ANSWER_COUNT = 5
MAX_DISPUTE_REFIT_INTERVAL = 64
DISPUTE_REFITS_PER_DOUBLING = 2
"""Each refit is a cross-validation, so they are rarer than those of a query model."""


class Learner[Q: Question, A](ABC):
    """Selects questions and learns from their answers, in memory.

    The questions and predictions are a function of the pool, `seed`, the answers, the skips and
    the machine labels.
    """

    strategy: str
    """The name of the query strategy, which a project records with each answer."""
    item_question_type: ClassVar[type[Question] | None] = None
    """The question that settles an item, if there is one. Its only required field is the index."""

    def __init__(self, store: AnnotationStore[Q, A], seed: int) -> None:
        if not isinstance(seed, SupportsIndex) or seed < 0:
            raise InputError(f"seed must be a non-negative integer, not {seed!r}")
        self.store = store
        self.seed = seed
        self._skipped: dict[Q, None] = {}
        self._history: list[tuple[Q, dict[Q, A]]] = []
        self._machine_labels: MachineLabels[Q, A] = {}
        self._cache: dict[str, tuple[list[tuple[Q, A]], object]] = {}

    @property
    def answers(self) -> Mapping[Q, A]:
        """The standing answer to each question, oldest first."""
        return MappingProxyType(self.store.answers)

    @property
    def machine_labels(self) -> MachineLabels[Q, A]:
        """For each source's name, its answer to each question."""
        return MappingProxyType(self._machine_labels)

    def ask(self) -> Q | None:
        """Return the most informative question, or None if no question is open."""
        return next(iter(self.ask_batch(1)), None)

    def ask_batch(self, count: int, avoid: Iterable[Question] = ()) -> list[Q]:
        """Return a diverse batch of open questions.

        Parameters
        ----------
        count : int
            The maximum number of questions.
        avoid : iterable of Question
            Pending questions. They are left out, and similar ones are ranked lower.
        """
        excluded = [*self._skipped, *map(self.store.validate_question, avoid)]
        if count <= 0:
            return []
        if self._machine_labels:
            return self._select_with_disputes(count, excluded)
        return self._select_questions(count, excluded)

    def teach(self, question: Question, answer: object, *, replace: bool = False) -> list[Q]:
        """Add the answer to any question, asked or not. Repeating an answer has no effect.

        Parameters
        ----------
        question : Question
        answer : object
            Of the type that the question documents.
        replace : bool
            Withdraw the earlier answers that this one contradicts.

        Returns
        -------
        list of Question
            The questions whose answers were withdrawn.

        Raises
        ------
        Contradiction
            If the answer breaks a rule or, without `replace`, contradicts earlier answers.
        """
        canonical = self.store.validate_question(question)
        is_new = canonical not in self.store.answers
        displaced = self.store.add(canonical, answer, replace=replace)
        if is_new or displaced:
            self._history.append((canonical, displaced))
        if displaced:
            self._report_withdrawal()
        return list(displaced)

    def add_machine_labels(
        self, labels: Mapping[Any, object], source: str = "machine"
    ) -> MachineLabelReport:
        """Add a program's answers as noisy evidence. They never count as answers, or override one.

        The reliability of each source is learned from the answers. A source's later label for a
        question replaces its earlier one.

        Parameters
        ----------
        labels : mapping
            An answer, as for `teach`, for each item index or question. A label that is invented,
            malformed or against the rules is skipped, and a warning is logged.
        source : str
            The name of the language model, old model or set of rules.

        Returns
        -------
        MachineLabelReport
            `added_count`, and in `skipped` the reason for each skipped key.

        Raises
        ------
        InputError
            If an index is out of range. Nothing is added.
        """
        source = validate_source_name(source)
        valid, skipped = parse_machine_labels(self.store, labels, self._create_item_question)
        previous = self._machine_labels.get(source, {})
        added = {q: answer for q, answer in valid.items() if previous.get(q) != answer}
        if added:
            self.set_machine_labels({**self._machine_labels, source: {**previous, **added}})
        return MachineLabelReport(len(added), skipped)

    def skip(self, question: Question) -> None:
        """Never ask `question` again. A skip is not an answer."""
        self._skipped[self.store.validate_question(question)] = None

    def undo(self, question: Question | None = None) -> Q:
        """Withdraw an answer, and return its question.

        Parameters
        ----------
        question : Question, optional
            By default the latest answer is withdrawn, and those that it replaced are restored.
        """
        displaced: dict[Q, A] = {}
        if question is not None:
            withdrawn = self.store.validate_question(question)
            self._history = [step for step in self._history if step[0] != withdrawn]
        elif self._history:
            withdrawn, displaced = self._history.pop()
        else:
            raise InputError("there is no answer to undo")
        self.store.remove(withdrawn)
        for restored, answer in displaced.items():
            self.store.add(restored, answer, replace=True)
            if all(step[0] != restored for step in self._history):
                self._history.append((restored, {}))
        self._report_withdrawal()
        return withdrawn

    def with_answers(self, answers: Mapping[Q, A], skipped: Iterable[Q] = ()) -> Self:
        """Return a learner that shares this one's pool and holds `answers` and `skipped`."""
        other = copy(self)
        other.store = self.store.with_answers(answers)
        other._skipped = dict.fromkeys(skipped)
        other._history = [(question, {}) for question in other.store.answers]
        other._cache = dict(self._cache)
        return other

    def without_machine_labels(self) -> Self:
        """Return a learner with the same pool, answers and skips, and no machine label."""
        other = self.with_answers(self.answers, self._skipped)
        other.set_machine_labels({})
        return other

    def set_machine_labels(self, labels: MachineLabels[Q, A]) -> None:
        """Replace all machine labels. `labels` must be normalised, and must not change later."""
        if labels is not self._machine_labels and (labels or self._machine_labels):
            self._machine_labels, self._cache = labels, {}

    def set_trained(self, predictor: Predictor) -> None:
        """Adopt the result of `trained` from a learner with the same pool and answers."""
        self._get_cached(TRAINED_CACHE_KEY, lambda: predictor)

    def warm_up(self) -> None:
        """Do the work on the pool that later questions would wait for."""
        self.ask()

    def widen_question(self, question: Q) -> Q:
        """Return the question that settles the item of `question`, if it is about a whole one."""
        if self.item_question_type is None or len(question.subject_key) > 1:
            return question
        return cast(Q, self._create_item_question(question.item_indices[0]))

    def get_machine_accuracies(self) -> Mapping[int, float]:
        """Return, by item index, the estimated accuracy of a machine label that stands in for it.

        The confidence of a prediction for that item should not be higher.
        """
        return self._accept_machine_labels()[1] if self._machine_labels else {}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the trained model to `path`, for `askless.load` and `askless predict`."""
        self.trained().save(path)

    @abstractmethod
    def trained(self) -> Predictor:
        """Return the model fitted to all answers, which no longer needs the pool."""

    @abstractmethod
    def predict_answers(self, questions: Sequence[Q]) -> list[A]:
        """Return the expected answer to each question, in normalised form."""

    @abstractmethod
    def _select_questions(self, count: int, avoid: list[Q]) -> list[Q]:
        """Return at most `count` open questions that are not in `avoid`, best first."""

    def _repr_html_(self) -> str:
        """Return the counts and the latest answers, for a notebook. No model is trained."""
        latest = islice(reversed(self.store.answers.items()), SHOWN_ANSWER_COUNT)
        entries = {
            "strategy": self.strategy,
            "answers": len(self.answers),
            "skipped": len(self._skipped),
            "machine labels": {name: len(own) for name, own in self._machine_labels.items()},
            "latest answers": [
                {"question": str(question), "answer": answer} for question, answer in latest
            ],
        }
        return render_report(type(self).__name__, entries)

    def _select_with_disputes(self, count: int, avoid: list[Q]) -> list[Q]:
        """Alternate between the task's own questions and those on which a source disagrees."""
        answer_count = round_down_to_refit(
            len(self.answers), MAX_DISPUTE_REFIT_INTERVAL, DISPUTE_REFITS_PER_DOUBLING
        )

        def find_questions() -> list[Q]:
            earlier = self.with_answers(dict(islice(self.answers.items(), answer_count)))
            return find_disputes(earlier.without_machine_labels(), self._machine_labels)

        avoided = {question.item_indices for question in avoid}
        disputes = (
            question
            for question in map(
                self.widen_question, self._get_cached("disputes", find_questions, answer_count)
            )
            if question.item_indices not in avoided and self.store.is_open(question)
        )
        # The view keeps its cache, so that the query model is still refitted on its schedule.
        view = copy(self)
        view._machine_labels = {}
        view._cache = self._get_cached("query model", dict, 0)
        return self._alternate_questions(view._select_questions(count, avoid), disputes, count)

    def _alternate_questions(self, own: Iterable[Q], disputes: Iterable[Q], count: int) -> list[Q]:
        """Return `count` questions from both in turn, starting with the one that is due."""
        queues = [islice(disputes, count), own]
        pairs = zip_longest(*(queues[::-1] if len(self.answers) % 2 else queues))
        return list(dict.fromkeys(q for pair in pairs for q in pair if q is not None))[:count]

    def _accept_machine_labels(self) -> tuple[Self, Mapping[int, float]]:
        """Return a learner that holds the trusted machine labels as answers, and their accuracy."""
        learner, accuracies = self._get_cached(
            "accepted machine labels",
            lambda: accept_machine_labels(self.without_machine_labels(), self._machine_labels),
        )
        return cast(Self, learner), accuracies

    def _create_item_question(self, index: int) -> Question | None:
        create = cast(Callable[[int], Question] | None, self.item_question_type)
        return create(index) if create else None

    def _report_withdrawal(self) -> None:  # noqa: B027
        """Log what no longer applies, now that an answer has been withdrawn."""

    def _get_cached[T](
        self, name: str, compute: Callable[[], T], answer_count: int | None = None
    ) -> T:
        """Return `compute()`, cached under `name` until the first `answer_count` answers change."""
        key = list(self.store.answers.items())[:answer_count]
        if name not in self._cache or self._cache[name][0] != key:
            self._cache[name] = key, compute()
        return cast(T, self._cache[name][1])


def use_machine_labels[L: Learner[Any, Any], **P, R](
    method: Callable[Concatenate[L, P], R],
) -> Callable[Concatenate[L, P], R]:
    """Make a learner's method run as if the trusted machine labels were answers.

    Decorate `trained`, and the methods that predict for the pool. Don't decorate one that changes
    the learner, or that reports what is answered.
    """

    @wraps(method)
    def call_method(learner: L, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        if learner.machine_labels:
            learner = learner._accept_machine_labels()[0]
        return method(learner, *arguments, **keywords)

    return call_method


def round_down_to_refit(answer_count: int, max_interval: int, refits_per_doubling: int = 12) -> int:
    """Return `answer_count` rounded down to the refit interval of the query model.

    The interval is a power of two of at most `max_interval`. It grows with `answer_count`, so that
    at least `refits_per_doubling` refits happen while the answers double.

    >>> [round_down_to_refit(count, 16) for count in (5, 30, 31, 100, 1000)]
    [5, 30, 30, 96, 992]
    """
    exponent = max((answer_count // refits_per_doubling).bit_length() - 1, 0)
    return answer_count - answer_count % min(1 << exponent, max_interval)
