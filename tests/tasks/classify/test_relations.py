"""Learning relations together with the labels of their items."""

import pytest

from askless import HasLabel, HasRelation, InputError, Project, RelationClassifier, Taxonomy
from askless.evaluation.simulation import answer_questions
from askless.labeling.service import LabelingService

TAXONOMY = Taxonomy(
    ["person", "city"], [["person", "city"]], ["mayor(x, y) implies person(x) and city(y)"]
)
TEXTS = [f"{word} {index}" for index in range(6) for word in ("xx", "yy")]


def is_mayor(left, right):
    return left % 2 == 0 and right == left + 1


PAIRS = [
    {"left": left, "right": right, "text": "governs" if is_mayor(left, right) else "visited"}
    for left in range(12)
    for right in range(12)
    if left != right
]


def get_answer(question):
    if isinstance(question, HasRelation):
        return is_mayor(question.left, question.right)
    return question.label == ("person", "city")[question.item % 2]


@pytest.fixture(scope="module")
def finished_learner():
    learner = RelationClassifier(TEXTS, TAXONOMY, PAIRS, features="words")
    answer_questions(learner, get_answer, 500)
    return learner


def test_items_and_pairs_are_both_queried(finished_learner):
    assert {type(question) for question in finished_learner.answers} == {HasLabel, HasRelation}


def test_argument_types_rule_out_most_pairs(finished_learner):
    assert len(finished_learner.answers) < len(PAIRS) / 2


def test_every_pair_is_determined_once_questions_end(finished_learner):
    expected = [is_mayor(pair["left"], pair["right"]) for pair in PAIRS]
    assert finished_learner.relation_proba()["mayor"].tolist() == expected


def test_mixed_questions_are_predicted_in_order(finished_learner):
    questions = [
        HasRelation(0, 1, "mayor"),
        HasLabel(0, "city"),
        HasRelation(0, 0, "mayor"),
        HasLabel(1, "city"),
    ]
    assert finished_learner.predict_answers(questions) == [True, False, False, True]


def test_pairs_need_no_evidence_column():
    pairs = [{"left": pair["left"], "right": pair["right"]} for pair in PAIRS]
    learner = RelationClassifier(TEXTS, TAXONOMY, pairs, features="words", model="naive-bayes")
    assert len(set(learner.ask_batch(5))) == 5


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        pytest.param([{"left": 0}], "left and right", id="missing-column"),
        pytest.param([{"left": 0, "right": 12}], "from 0 to 11", id="index-out-of-range"),
    ],
)
def test_invalid_pairs_are_rejected(pairs, message):
    with pytest.raises(InputError, match=message):
        RelationClassifier(TEXTS, TAXONOMY, pairs, features="words")


def test_correcting_an_answer_about_a_withdrawn_relation_advises_withdrawal(tmp_path):
    options = {"taxonomy": TAXONOMY, "pairs": PAIRS, "features": "words"}
    with Project.create(tmp_path / "p", "classify", TEXTS, **options) as project:
        project.teach(HasRelation(0, 1, "mayor"), True)
        project.edit("withdraw_rule", TAXONOMY.rules[0])
        browser = LabelingService(project).browser
        [conflict] = browser.list_conflicts().rows
        with pytest.raises(InputError, match=r"no rule declares .*'mayor'.* Withdraw the answer"):
            browser.open_annotation(conflict.id)
        with pytest.raises(InputError, match="unknown relation 'mayor': none is defined"):
            project.teach(HasRelation(0, 1, "mayor"), False)
