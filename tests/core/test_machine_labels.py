"""The generic treatment of machine labels, on the segment and dedupe learners."""

from dataclasses import replace

import pytest

from askless import Deduplicator, SameEntity, Segmenter, WhichFields
from askless.evaluation.samples import addresses, firms

TEXTS, SPANS = addresses(60)
TRUTH = dict(enumerate(SPANS))
SWAPPED = {
    index: [replace(span, label="unit") if span.label == "house" else span for span in spans]
    for index, spans in TRUTH.items()
}


@pytest.fixture(scope="module")
def untrained():
    return Segmenter(TEXTS, ["house", "street", "unit", "city", "postcode"])


def teach_first(learner, count):
    return learner.with_answers({WhichFields(i): tuple(SPANS[i]) for i in range(count)})


def test_answers_decide_between_a_source_and_the_model(untrained):
    learner = teach_first(untrained, 12)
    expected = learner.predict()
    learner.add_machine_labels(SWAPPED, "bad")
    assert learner.predict()[12:] != list(SWAPPED.values())[12:]
    assert learner.predict() == expected
    assert learner.ask_batch(3) == learner.without_machine_labels().ask_batch(3)


def test_good_source_wins_over_a_bad_one_and_caps_the_confidence(untrained):
    learner = teach_first(untrained, 4)
    learner.add_machine_labels(SWAPPED, "bad")
    learner.add_machine_labels(TRUTH, "good")
    assert learner.predict() == [list(spans) for spans in SPANS]
    assert learner.confidence()[:4].min() == 1
    assert learner.confidence()[4:].max() < 1


def test_every_second_question_is_a_disagreement(untrained):
    learner = teach_first(untrained, 12)
    own_question = learner.ask()
    agreeing = dict(list(enumerate(learner.predict()))[12:])
    learner.add_machine_labels({**agreeing, 40: SWAPPED[40]})
    assert learner.ask_batch(2) == [WhichFields(40), own_question]


def test_chain_of_machine_labels_displaces_no_answer():
    learner = Deduplicator(firms(30)[0])
    learner.teach(SameEntity(0, 1), True)
    learner.teach(SameEntity(0, 3), False)
    learner.add_machine_labels({SameEntity(1, 2): True, SameEntity(2, 3): True})
    clusters = learner.clusters()
    assert clusters[0] == clusters[1] == clusters[2] != clusters[3]
    assert len(learner.answers) == 2
