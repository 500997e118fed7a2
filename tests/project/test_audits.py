import random

import pytest

from askless import HasLabel, InputError, Project, Taxonomy, WhichLabels
from askless.core.annotations import Purpose
from askless.labeling.messages import Session
from askless.labeling.service import LabelingService

TOPICS = {"refund": "money back", "delivery": "late parcel", "login": "wrong password"}


def create_project(directory, taxonomy, texts, **options):
    path = directory / "audits.askless"
    return Project.create(path, "classify", texts, taxonomy=taxonomy, features="words", **options)


def create_tickets(directory, **options):
    labels = [list(TOPICS)[index % 3] for index in range(150)]
    texts = [f"{TOPICS[label]} ticket{index}" for index, label in enumerate(labels)]
    taxonomy = Taxonomy(list(TOPICS), exclusive=[list(TOPICS)])
    return create_project(directory, taxonomy, texts, **options), labels


def list_purposes(project):
    return [annotation.provenance.purpose for annotation in project.annotations]


def test_every_tenth_question_of_the_loop_is_an_audit(tmp_path):
    project, labels = create_tickets(tmp_path)
    with project:
        for _ in range(30):
            question = project.ask()
            assert project.ask() == question
            project.teach(question, {labels[question.item]})
        assert list_purposes(project) == ([Purpose.QUERY] * 9 + [Purpose.AUDIT]) * 3
        assert project.status()["quality"]["audited"] == 3


def test_a_yes_no_loop_gets_only_yes_no_audits(tmp_path):
    project, labels = create_tickets(tmp_path, questions="yes-no")
    with project:
        for _ in range(30):
            question = project.ask()
            assert isinstance(question, HasLabel)
            project.teach(question, question.label == labels[question.item])
        assert list_purposes(project).count(Purpose.AUDIT) == 3
        assert project.status()["quality"]["value"] == 1


def test_an_unfinished_yes_no_audit_is_continued_and_not_scored(tmp_path):
    project, _ = create_tickets(tmp_path, questions="yes-no")
    with project:
        first = project.ask_audit()
        project.teach(first, False)
        assert project.status()["quality"] is None
        second = project.ask_audit()
        assert second.item == first.item
        project.teach(second, True)
        assert project.status()["quality"]["value"] == 0
        assert project.status()["quality"]["audited"] == 1


def test_an_answer_that_was_not_asked_is_no_audit(tmp_path):
    project, labels = create_tickets(tmp_path)
    with project:
        audit = project.ask_audit()
        other = (audit.item + 1) % len(labels)
        project.teach(WhichLabels(other), {labels[other]})
        project.teach(audit, {labels[audit.item]})
        assert list_purposes(project) == [Purpose.QUERY, Purpose.AUDIT]


def test_the_audit_mode_assigns_only_audits(tmp_path):
    project, _ = create_tickets(tmp_path)
    with project:
        service = LabelingService(project)
        service.trainer.refill_queues()
        assert service.get_next_card(Session(mode="audit")).card.purpose is Purpose.AUDIT
        assert service.get_next_card(Session()).card.purpose is Purpose.QUERY


def test_a_model_that_always_says_no_is_not_good_enough(tmp_path):
    rng = random.Random(0)
    texts = [" ".join(rng.choices("abcdefghijklmnop", k=6)) + " note" for _ in range(400)]
    with create_project(tmp_path, Taxonomy(["fraud"]), texts) as project:
        for index in range(150):
            purpose = "query" if index < 30 else "audit"
            answer = {"fraud"} if index in (50, 100) else set()
            project.teach(WhichLabels(index), answer, purpose=purpose)
        status = project.status()
    assert status["quality"]["low"] > 0.9
    assert status["minority_quality"]["value"] == 0
    assert status["advice"].startswith("Too early to tell: most audits have the same answer")


def test_the_advice_follows_the_stored_goal(tmp_path):
    project, labels = create_tickets(tmp_path)
    with project:
        for index in range(60):
            purpose = "query" if index < 12 else "audit"
            project.teach(WhichLabels(index), {labels[index]}, purpose=purpose)
        assert project.status()["advice"] == "You can stop: quality is very likely above 90%."
        project.set_goal(0.99)
        with pytest.raises(InputError, match="goal must be a number between 0 and 1"):
            project.set_goal(95)
    with Project(project.path) as reopened:
        assert reopened.status()["goal"] == 0.99
        assert "You can stop" not in reopened.status()["advice"]
