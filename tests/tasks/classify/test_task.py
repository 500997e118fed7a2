import polars as pl
import pytest
from helpers import build_taxonomy, generate_tickets

from askless import Contradiction, HasLabel, HasRelation, InputError, Taxonomy, WhichLabels
from askless.tasks.classify.importer import parse_labels
from askless.tasks.classify.options import ClassifyOptions

INVALID_OPTIONS = {
    "unknown-name": ({"sed": 1}, "unknown option 'sed'"),
    "wrong-type": ({"seed": "x"}, "seed"),
    "zero-sample": ({"sample": 0}, "sample"),
    "unknown-value": ({"questions": "all"}, "'all'"),
    "model-object": ({"model": object()}, "model"),
    "unknown-target": ({"targets": ["ghost"]}, "unknown label 'ghost'"),
    "pairs-without-relation": ({"pairs": [{"left": 0, "right": 1}]}, "relation"),
}


@pytest.mark.parametrize(
    ("options", "message"), INVALID_OPTIONS.values(), ids=list(INVALID_OPTIONS)
)
def test_invalid_option_raises_input_error(create_project, options, message):
    with pytest.raises(InputError, match=message):
        create_project(build_taxonomy(), **options)


def test_options_read_format_1_values():
    options = ClassifyOptions.model_validate({"sample": None, "randomise": 1, "seed": True})
    assert options == ClassifyOptions(randomise=True, seed=1)


@pytest.mark.parametrize(
    ("sample", "expected"), [(None, [1_000]), (1_000, [])], ids=["all-items", "sample-option"]
)
def test_startup_sample_sizes_are_below_final_size(create_project, sample, expected):
    project = create_project(build_taxonomy(), list(map(str, range(1_200))), sample=sample)
    assert project.task.list_startup_sample_sizes() == expected


def test_question_modes_list_default_first(create_project):
    project = create_project(build_taxonomy(), questions="yes-no")
    assert project.task.list_question_modes() == ["yes-no", "labels"]


def test_audits_skip_blank_items(create_project):
    project = create_project(build_taxonomy(), ["one", "", "two", " "])
    questions = project.task.sample_audit_questions(project.learner())
    assert {question.item for question in questions} == {0, 2}


def test_status_is_finished_when_only_blank_items_remain(create_project):
    project = create_project(Taxonomy(["a"]), ["one", "", "one"])
    assert project.status()["finished"] is False
    project.teach(WhichLabels(0), {"a"})
    assert project.status()["finished"] is True


def test_card_shows_known_labels_unless_blind(create_project):
    project = create_project(build_taxonomy())
    project.teach(HasLabel(0, "refund"), True)
    card = project.task.build_card_content(WhichLabels(0), project.learner().store)
    assert card.items == [{"text": "one"}]
    assert card.known == ["refund"]
    assert not project.task.build_card_content(WhichLabels(0), None).known


def test_relation_card_and_export(create_project, tmp_path):
    taxonomy = Taxonomy(["person"], rules=["knows(x, y) implies person(x)"])
    project = create_project(taxonomy, pairs=[{"left": 0, "right": 1, "text": "met"}])
    question = HasRelation(0, 1, "knows")
    assert project.task.build_card_content(question, None).evidence == ["met"]
    project.teach(question, True)
    project.export(tmp_path / "pairs.csv", "relations")
    assert pl.read_csv(tmp_path / "pairs.csv").to_dicts() == [{"left": 0, "right": 1, "knows": 1}]


def test_hints_rank_suggestion_then_prediction(create_project):
    texts, leaves = generate_tickets()
    project = create_project(build_taxonomy(), texts)
    for item in range(40):
        project.teach(WhichLabels(item), {leaves[item]})
    questions, suggestions = [WhichLabels(50), WhichLabels(51)], {WhichLabels(51): {"delivery"}}
    suggestions = {question: frozenset(labels) for question, labels in suggestions.items()}
    hints = project.task.build_hints(project.learner(), questions, suggestions)
    assert hints[0].likely[0].label == leaves[50]
    assert [entry.label for entry in hints[1].likely[:2]] == ["delivery", leaves[51]]


def test_disagreement_is_highest_for_wrong_answer(create_project):
    texts, leaves = generate_tickets()
    project = create_project(build_taxonomy(), texts)
    for item in range(40):
        project.teach(WhichLabels(item), {leaves[item]})
    answers = {WhichLabels(50): frozenset([leaves[50]]), WhichLabels(52): frozenset([leaves[50]])}
    right_score, wrong_score = project.task.score_disagreement(project.learner(), answers)
    assert right_score < 0.5 < wrong_score
    assert project.task.score_audits(project.learner(), answers) == [True, False]


def test_deductions_are_described(create_project):
    project = create_project(build_taxonomy())
    store = project.task.create_store()
    describe_deductions = project.task.track_deductions(store, HasLabel(0, "refund"))
    store.add(HasLabel(0, "refund"), True)
    assert describe_deductions(store, True) == "also: billing; ruled out: 5"


def test_why_query_lists_steps_for_copy(create_project):
    project = create_project(Taxonomy(["a", "b"], rules=["a implies b"]), ["one", "one", "two"])
    project.teach(HasLabel(0, "a"), True)
    assert project.run_query("why", item=1, label="B").steps == [
        "item 1: 'b' applies",
        "it is a copy of item 0",
        "earlier answer: 'a' applies",
        "so 'b' applies (the rule says: a implies b)",
    ]
    assert project.run_query("why", item=2, label="b").steps == []


def test_rule_is_flagged_after_three_contradictions(create_project):
    project = create_project(Taxonomy(["a", "b"]))
    project.teach(WhichLabels(0), {"a", "b"})
    assert project.run_query("check_rule", rule="a implies not b").exception_count == 1
    project.edit("add_rule", "a implies not b")
    for item in (1, 2):
        with pytest.raises(Contradiction):
            project.teach(WhichLabels(item), {"a", "b"})
    [row] = project.run_query("rules").model_dump()["rules"]
    assert row == {"rule": "a implies not b", "contradicted": 3, "flagged": True}


def test_rejected_rule_is_not_proposed(create_project):
    project = create_project(Taxonomy(["a", "b"]), list(map(str, range(60))))
    for item in range(60):
        project.teach(WhichLabels(item), [{"a", "b"}, {"b"}, set()][item % 3])
    assert [entry.rule for entry in project.run_query("rules").proposed] == ["a implies b"]
    project.edit("reject_rule", "a implies b")
    assert project.run_query("rules").proposed == []


def test_similar_query_returns_items_of_same_topic(create_project):
    texts, leaves = generate_tickets()
    indices = create_project(build_taxonomy(), texts).run_query("similar", item=0).indices
    assert {leaves[index] for index in indices[:3]} == {leaves[0]}


@pytest.mark.parametrize("cell", ["a; 1", "a|1", "a, 1", "a#1", '["a", 1]'])
def test_label_list_syntaxes(cell):
    assert parse_labels(cell, Taxonomy(["a", "1"])) == ["a", "1"]
