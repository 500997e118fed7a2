from helpers import build_taxonomy, generate_tickets

from askless import Classifier
from askless.annotators.oracle import OracleAnnotator, run_annotator


def test_declined_questions_are_skipped_and_the_loop_ends_with_the_pool():
    learner = Classifier(generate_tickets(6)[0], build_taxonomy(), features="words")
    annotator = OracleAnnotator(lambda question: {"refund"} if question.item % 2 else None)
    run_annotator(learner, annotator, 100)
    assert sorted(question.item for question in learner.answers) == [1, 3, 5]
    assert learner.ask() is None
