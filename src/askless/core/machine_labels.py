"""Machine labels as noisy evidence, for any task.

Where a source disagrees with the model, people's answers show which of the two is right more often.
Comparing both on the same questions cancels most of the bias of actively selected questions.
"""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from askless.core.errors import Contradiction, InputError, format_count
from askless.core.html import HtmlReport
from askless.core.questions import Question
from askless.core.store import AnnotationStore

if TYPE_CHECKING:
    from askless.core.learner import Learner

MAX_SOURCE_NAME_LENGTH = 200
FOLD_COUNT = 4
PRIOR_WIN_RATE = 0.7
"""Before any answer, the probability that a source is right where it disagrees with the model."""
PRIOR_CONFIRMED_ACCURACY = 0.85
"""Before any answer, the probability that a label is right if the model agrees with it."""
PRIOR_STRENGTH = 2
"""The number of answers that each prior is worth."""
MIN_DISPUTE_WIN_RATE = 0.25
"""People are not asked about the disagreements of a source that wins fewer of them."""
MAX_DISPUTE_CANDIDATES = 512

type MachineLabels[Q, A] = Mapping[str, Mapping[Q, A]]
"""For each source's name, its normalised answer to each question."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MachineLabelReport(HtmlReport):
    """The outcome of adding machine labels.

    Attributes
    ----------
    added_count : int
        The labels that were new or changed.
    skipped : dict
        For the key of each label that is invented, malformed or against the rules, the reason.
    """

    added_count: int
    skipped: Mapping[object, str]


@dataclass(frozen=True)
class Vote[A]:
    """An answer, the `sources` that give it, and whether the model predicts it too."""

    answer: A
    sources: tuple[str, ...]
    is_predicted: bool

    @property
    def group(self) -> object:
        """Equal for the votes that share a reliability. A bool is a group of its own."""
        return self.sources, self.is_predicted, self.answer is True


@dataclass
class Reliability:
    """Counts of votes that people's answers have judged, against a model that did not see them."""

    _right_counts: Counter[object] = field(default_factory=Counter)
    _judged_counts: Counter[object] = field(default_factory=Counter)
    _win_counts: Counter[object] = field(default_factory=Counter)
    _decided_counts: Counter[object] = field(default_factory=Counter)

    @classmethod
    def fit[Q: Question, A](cls, model: Learner[Q, A], labels: MachineLabels[Q, A]) -> Self:
        """Cross-validate `model`, which has no machine labels, on the questions of `labels`."""
        reliability, answers = cls(), group_by_items(model.answers)
        questions = list_questions(labels)
        judged = [q for q in questions if q.item_indices in answers and not model.store.is_open(q)]
        folds = {indices: index % FOLD_COUNT for index, indices in enumerate(answers)}
        for fold in range(FOLD_COUNT):
            if not (held_out := [q for q in judged if folds[q.item_indices] == fold]):
                continue
            kept = {q: a for q, a in model.answers.items() if folds[q.item_indices] != fold}
            for question, predicted, votes in iter_votes(
                model.with_answers(kept), labels, held_out
            ):
                truth = answers[question.item_indices]
                is_model_right = are_consistent(model.store, predicted, truth)
                for vote in votes:
                    is_right = are_consistent(model.store, {question: vote.answer}, truth)
                    reliability._count_vote(vote, is_right, is_model_right)
        return reliability

    def estimate_win_rate[A](self, vote: Vote[A]) -> float:
        """Return the probability that a vote against the model is right, if either of them is."""
        return _estimate_rate(vote, self._win_counts, self._decided_counts, PRIOR_WIN_RATE)

    def estimate_accuracy[A](self, vote: Vote[A]) -> float:
        """Return the probability that `vote` is right."""
        prior = PRIOR_CONFIRMED_ACCURACY if vote.is_predicted else PRIOR_WIN_RATE
        return _estimate_rate(vote, self._right_counts, self._judged_counts, prior)

    def _count_vote[A](self, vote: Vote[A], is_right: bool, is_model_right: bool) -> None:
        for key in (vote.group, *((source, vote.is_predicted) for source in vote.sources)):
            self._right_counts[key] += is_right
            self._judged_counts[key] += 1
            self._win_counts[key] += is_right and not is_model_right
            self._decided_counts[key] += is_right != is_model_right


def accept_machine_labels[Q: Question, A](
    model: Learner[Q, A], labels: MachineLabels[Q, A]
) -> tuple[Learner[Q, A], dict[int, float]]:
    """Select the labels that `model` confirms, or that are more probably right than it is.

    Returns
    -------
    learner : Learner
        A copy of `model` that also holds those labels as answers. None displaces an answer.
    accuracies : dict
        For the index of each item with such labels, the lowest probability that one is right.
    """
    reliability, candidates = Reliability.fit(model, labels), []
    open_questions = list(filter(model.store.is_open, list_questions(labels)))
    for question, _, votes in iter_votes(model, labels, open_questions):
        winners = [
            vote for vote in votes if vote.is_predicted or reliability.estimate_win_rate(vote) > 0.5
        ]
        if winners:
            best = max(winners, key=reliability.estimate_accuracy)
            candidates.append((reliability.estimate_accuracy(best), question, best.answer))
    learner, accuracies = model.with_answers(model.answers), dict[int, float]()
    for accuracy, question, answer in sorted(candidates, key=lambda entry: -entry[0]):
        if add_if_consistent(learner.store, question, answer):
            accuracies |= dict.fromkeys(question.item_indices, accuracy)
    return learner, accuracies


def find_disputes[Q: Question, A](model: Learner[Q, A], labels: MachineLabels[Q, A]) -> list[Q]:
    """Return a random sample of the open questions on which a credible source opposes `model`."""
    reliability, questions = Reliability.fit(model, labels), list_questions(labels)
    random.Random(int(model.seed)).shuffle(questions)
    candidates = list(filter(model.store.is_open, questions))[:MAX_DISPUTE_CANDIDATES]
    return [
        question
        for question, _, votes in iter_votes(model, labels, candidates)
        if any(
            not vote.is_predicted and reliability.estimate_win_rate(vote) >= MIN_DISPUTE_WIN_RATE
            for vote in votes
        )
    ]


def iter_votes[Q: Question, A](
    learner: Learner[Q, A], labels: MachineLabels[Q, A], questions: Sequence[Q]
) -> Iterator[tuple[Q, dict[Q, A], list[Vote[A]]]]:
    """Yield each question, the prediction of `learner` for its items, and the sources' votes."""
    store, whole_questions = learner.store, list(map(learner.widen_question, questions))
    predictions = learner.predict_answers(whole_questions) if questions else []
    for question, whole, prediction in zip(questions, whole_questions, predictions, strict=True):
        groups: list[tuple[A, list[str]]] = []
        for source in (source for source in labels if question in labels[source]):
            answer = labels[source][question]
            equal = (group for group in groups if store.is_equivalent(question, group[0], answer))
            if (group := next(equal, None)) is None:
                groups.append(group := (answer, []))
            group[1].append(source)
        predicted = {whole: prediction}
        votes = [
            Vote(answer, tuple(sources), are_consistent(store, {question: answer}, predicted))
            for answer, sources in groups
        ]
        yield question, predicted, votes


def are_consistent[Q: Question, A](
    store: AnnotationStore[Q, A], first: Mapping[Q, A], second: Mapping[Q, A]
) -> bool:
    """Return whether two sets of answers can both be true. The answers of `store` are ignored."""
    if first.keys() == second.keys():
        return all(store.is_equivalent(q, answer, second[q]) for q, answer in first.items())
    trial = store.with_answers({})
    try:
        for question, answer in (*first.items(), *second.items()):
            trial.add(question, answer)
    except Contradiction, InputError:
        return False
    return True


def add_if_consistent[Q: Question, A](store: AnnotationStore[Q, A], question: Q, answer: A) -> bool:
    """Add an answer to an open question unless it contradicts `store`. Return whether it did."""
    if not store.is_open(question):
        return False
    try:
        store.add(question, answer)
    except Contradiction:
        return False
    return True


def parse_machine_labels[Q: Question, A](
    store: AnnotationStore[Q, A],
    labels: Mapping[Any, object],
    get_item_question: Callable[[int], Question | None],
) -> tuple[dict[Q, A], dict[object, str]]:
    """Return `normalize_labels` of a mapping from item indices or questions, and log the skips."""
    if not isinstance(labels, Mapping):
        raise InputError(f"labels must map item indices to answers, not {type(labels).__name__}")
    entries = []
    for key, answer in labels.items():
        is_question = isinstance(key, Question)
        if (question := key if is_question else get_item_question(key)) is None:
            raise InputError(f"this task's machine labels are keyed by question, not by {key!r}")
        for index in question.item_indices:
            store.validate_index(index)
        entries.append((key, question, answer))
    valid, skipped = normalize_labels(store, entries)
    for key, reason in list(skipped.items())[:1]:
        count = format_count(len(skipped), "machine label")
        logger.warning("skipped %s, such as that of %r: %s", count, key, reason)
    return valid, skipped


def normalize_labels[Q: Question, A](
    store: AnnotationStore[Q, A], labels: Iterable[tuple[object, Question, object]]
) -> tuple[dict[Q, A], dict[object, str]]:
    """Return the valid ones of (key, question, answer), and why each other key is skipped."""
    valid, skipped = {}, {}
    for key, question, answer in labels:
        try:
            canonical = store.validate_question(question)
            valid[canonical] = store.normalize_answer(canonical, answer)
        except Contradiction as error:
            skipped[key] = error.summary
        except InputError as error:
            skipped[key] = str(error)
    return valid, skipped


def validate_source_name(name: object) -> str:
    """Return `name`, or raise `InputError` unless lists of sources can show it."""
    is_text = isinstance(name, str) and name.strip() and name.isprintable() and ";" not in name
    if not is_text or len(str(name)) > MAX_SOURCE_NAME_LENGTH:
        raise InputError(
            f"a source's name must have 1 to {MAX_SOURCE_NAME_LENGTH} printable characters and no "
            f"semicolon, not {name!r}"
        )
    return str(name).strip()


def list_questions[Q, A](labels: MachineLabels[Q, A]) -> list[Q]:
    """Return each question that any source answers, once."""
    return list(dict.fromkeys(question for answers in labels.values() for question in answers))


def group_by_items[Q: Question, A](answers: Mapping[Q, A]) -> dict[tuple[int, ...], dict[Q, A]]:
    """Return `answers` by the `item_indices` of their questions."""
    groups: dict[tuple[int, ...], dict[Q, A]] = defaultdict(dict)
    for question, answer in answers.items():
        groups[question.item_indices][question] = answer
    return dict(groups)


def _estimate_rate[A](
    vote: Vote[A], hit_counts: Counter[object], total_counts: Counter[object], prior: float
) -> float:
    """Return the rate in the vote's group, shrunk toward that of the best of its sources."""

    def shrink_rate(key: object, mean: float) -> float:
        return (hit_counts[key] + PRIOR_STRENGTH * mean) / (total_counts[key] + PRIOR_STRENGTH)

    source_rates = (shrink_rate((source, vote.is_predicted), prior) for source in vote.sources)
    return shrink_rate(vote.group, max(source_rates))
