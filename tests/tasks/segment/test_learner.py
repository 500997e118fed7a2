"""What `Segmenter` learns, and which questions it asks."""

import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from askless import Field, Segmenter, Span, WhichFields
from askless.evaluation.samples import addresses
from askless.evaluation.simulation import answer_questions
from askless.sequence.hyperparameters import CrfHyperparameters
from askless.tasks.segment.hyperparameters import Hyperparameters

FIELDS = ["house", "street", "unit", "city", "postcode"]
TEXTS, SPANS = addresses(400)
ANNOTATION_PATTERN = re.compile(r"\[(\w+) (.+?)\]")


def train_on_addresses(answer_count=12, fields=FIELDS, **options):
    learner = Segmenter(TEXTS, fields, **options)
    answer_questions(learner, lambda question: SPANS[question.item], answer_count)
    return learner


def parse_markup(markup):
    """Return the text and the spans of a string such as "[house 12] Mill Lane"."""
    spans = []
    for match in ANNOTATION_PATTERN.finditer(markup):
        start = len(ANNOTATION_PATTERN.sub(r"\2", markup[: match.start()]))
        spans.append(Span(start, start + len(match[2]), match[1]))
    return ANNOTATION_PATTERN.sub(r"\2", markup), spans


def compare_parses(predicted, expected):
    return np.array([left == right for left, right in zip(predicted, expected, strict=True)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "min_accuracy"),
    [({}, 0.9), ({"model": "hmm", "strategy": "committee", "em": 1}, 0.5)],
    ids=["crf", "hmm"],
)
def test_fields_in_any_order_are_learned(options, min_accuracy):
    texts, expected = addresses(200, seed=1)
    predicted = train_on_addresses(25, **options).predict(texts)
    assert compare_parses(predicted, expected).mean() > min_accuracy


@pytest.mark.slow
def test_confidence_ranks_correct_parses_higher():
    learner, (texts, expected) = train_on_addresses(8), addresses(300, seed=1)
    is_correct = compare_parses(learner.predict(texts), expected)
    assert roc_auc_score(is_correct, learner.confidence(texts)) > 0.75


GENERALIZATION_CASES = {
    "no spaces": [
        "[year 2004];[volume 12]:[pages 33-41]",
        "[year 1998];[volume 7]:[pages 101-9]",
        "[year 2011];[volume 45]:[pages 2-17]",
    ],
    "unspaced script": [
        "[area 東京都][ward 渋谷区]",
        "[area 京都][ward 中央区]",
        "[area 東京都][ward 港区]",
    ],
    "code point offsets": [
        "[street Mühlweg] [house 3]",
        "😀 [street Ringstraße] [house 14]",
        "😀 [street Straße] [house 7]",
    ],
    "repeats and unmarked text": [
        "please call [phone 5551] or [phone 5552] today",
        "ring [phone 7781] or [phone 9920] today",
        "you can reach us on [phone 3310] or [phone 4471] today",
        "call [phone 1234] or [phone 9876] today",
    ],
    "included comma": ["[city Leeds,] [code 12]", "[city York,] [code 34]"],
    "excluded comma": ["[city Leeds], [code 12]", "[city York], [code 34]"],
    "sign inside brackets": ["[city Leeds] ([change -5.5])", "[city York] ([change -7.25])"],
    "dash as separator and as sign": [
        "[low -5]-[high 7] C",
        "[low 2]-[high 9] C",
        "[low -3]-[high 4] C",
    ],
}


@pytest.mark.parametrize("markups", GENERALIZATION_CASES.values(), ids=GENERALIZATION_CASES)
def test_last_string_is_predicted_from_the_others(markups):
    *examples, (text, expected) = map(parse_markup, markups)
    fields = sorted({span.label for _, spans in examples for span in spans})
    learner = Segmenter([example_text for example_text, _ in examples], fields)
    for index, (_, spans) in enumerate(examples):
        learner.teach(WhichFields(index), spans)
    assert learner.predict([text]) == [expected]


def test_blank_strings_have_no_spans():
    assert train_on_addresses(2).predict(["", " "]) == [[], []]


def test_untrained_learner_predicts_no_spans():
    assert Segmenter(TEXTS, FIELDS).predict(TEXTS[:2]) == [[], []]


@pytest.mark.parametrize("model", ["auto", "hmm"])
def test_constraints_override_answers(model):
    fields = [
        Field("house", once=True),
        "street",
        Field("unit", required=True),
        Field("city", values=["Leeds"], closed=True),
        Field("postcode", pattern=r"\d{4}"),
    ]
    texts = [*addresses(60, seed=2)[0], "1 Mill Lane Leeds 1234 2 High Road Leeds 5678"]
    table = train_on_addresses(fields=fields, model=model).trained(calibrated=False).table(texts)
    assert not table["house"].str.contains(" | ", literal=True).any()
    assert (table["unit"] != "").all()
    assert set(table["city"].str.split(" | ").explode()) == {"", "Leeds"}
    assert table["postcode"].str.split(" | ").explode().str.contains(r"^(\d{4})?$").all()


def test_known_values_are_recognised_without_answers():
    fields = [Field("city", values=["Leeds", "York"]), Field("tree", values=["Oak", "Elm"])]
    text, expected = parse_markup("[tree Oak] [city York]")
    assert Segmenter(["Leeds Oak", "Elm York"], fields).predict([text]) == [expected]


@pytest.mark.slow
def test_partial_answers_are_kept_and_learned_from():
    learner, answer_count = Segmenter(TEXTS, FIELDS), 90
    for index in range(answer_count):
        learner.teach(WhichFields(index, partial=True), SPANS[index][index % 2 :: 2])
    predicted = learner.predict()
    for question, spans in learner.answers.items():
        assert set(spans) <= set(predicted[question.item])
    assert compare_parses(predicted, SPANS)[answer_count:].mean() > 0.7


def test_given_tokens_are_tagged_one_by_one():
    learner = Segmenter([["the", "U.S.", "dog"], ["a", "cat"]], ["D", "N"], model="hmm")
    learner.teach(WhichFields(0), parse_markup("[D the] [N U.S.] [N dog]")[1])
    _, expected = parse_markup("[D the] [N dog] [N U.S.]")
    assert learner.predict([["the", "dog", "U.S."]]) == [expected]


@pytest.mark.parametrize("strategy", ["auto", "committee", "random"])
def test_batch_has_each_open_string_once(strategy):
    texts = ["1 Mill Lane", "2 High Road", " ", "2 High Road", "3 Kiln Lane", "4 Oak Way"]
    learner = Segmenter(texts, FIELDS, strategy=strategy)
    learner.teach(WhichFields(0), [Span(0, 1, "house")])
    batch = learner.ask_batch(10, avoid=[WhichFields(5)])
    assert sorted(question.item for question in batch) == [1, 4]


@pytest.mark.parametrize("round_count", [0, 1], ids=["supervised", "self-trained"])
def test_hyperparameters_reach_the_model(round_count):
    hyperparameters = Hyperparameters(crf=CrfHyperparameters(self_training_rounds=round_count))
    segmenter = train_on_addresses(3, hyperparameters=hyperparameters).trained(calibrated=False)
    has_pool_features = len(segmenter.tagger.weights) > len(segmenter.supervised_tagger.weights)
    assert has_pool_features == bool(round_count)
