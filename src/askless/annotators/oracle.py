"""An annotator that knows the ground truth, and the loop that lets an annotator teach."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from askless.core.annotations import Source, SourceType
from askless.core.cancellation import raise_if_cancelled
from askless.core.interfaces import Annotator
from askless.core.learner import Learner
from askless.core.questions import Question


@dataclass(frozen=True)
class OracleAnnotator[Q: Question, A]:
    """Answers each question with `get_true_answer(question)`."""

    get_true_answer: Callable[[Q], A]
    source = Source("oracle", SourceType.MACHINE)

    def annotate_batch(self, questions: Sequence[Q]) -> list[A]:
        """Return the true answer to each question."""
        return [self.get_true_answer(question) for question in questions]


def run_annotator[Q: Question, A](
    learner: Learner[Q, A], annotator: Annotator[Q, object], question_count: int
) -> None:
    """Let `annotator` answer the next `question_count` questions, or all that are open."""
    for _ in range(question_count):
        raise_if_cancelled()
        if (question := learner.ask()) is None:
            return
        [answer] = annotator.annotate_batch([question])
        if answer is None:
            learner.skip(question)
        else:
            learner.teach(question, answer)
