import pickle

import polars as pl
import pytest
from examples import TASK_NAMES, load_example

import askless
from askless import InputError, Project, Taxonomy, WhichLabels
from askless.loading import load_pipeline

TOPICS = {"refund": "money back", "delivery": "late parcel"}
LABELS = [list(TOPICS)[index % 2] for index in range(300)]
BLANK_ITEM = 299


def is_ambiguous(index):
    return index % 5 == 4


@pytest.fixture
def project(tmp_path):
    texts = [
        f"{'hello there' if is_ambiguous(index) else TOPICS[label]} ticket{index}"
        for index, label in enumerate(LABELS)
    ]
    texts[BLANK_ITEM] = " "
    taxonomy = Taxonomy(list(TOPICS), exclusive=[list(TOPICS)])
    path = tmp_path / "project"
    with Project.create(path, "classify", texts, taxonomy=taxonomy, features="words") as project:
        for index in range(20):
            project.teach(WhichLabels(index), {LABELS[index]})
        yield project


def answer_audits(project, count):
    for _ in range(count):
        question = project.ask_audit()
        project.teach(question, {LABELS[question.item]})


def test_only_precise_predictions_and_answers_are_accepted(project, tmp_path):
    answer_audits(project, 100)
    acceptance = project.export(tmp_path / "rows.parquet", min_precision=0.95)
    rows = pl.read_parquet(tmp_path / "rows.parquet").with_columns(expected=pl.Series(LABELS))
    answered = rows.filter(askless_status="answered")
    assert acceptance.audit_count == 100
    assert answered.height == 120
    assert answered["askless_accepted"].all()
    assert (answered["askless_labels"] == answered["expected"]).all()
    predicted = rows.filter(askless_status="predicted")
    expected = [not is_ambiguous(index) for index in predicted["askless_row"]]
    assert predicted["askless_accepted"].to_list() == expected


def test_too_few_audits_accept_no_prediction(project, tmp_path):
    acceptance = project.export(tmp_path / "rows.parquet", min_precision=0.95)
    assert acceptance.missing_audit_count == 59
    assert pl.read_parquet(tmp_path / "rows.parquet")["askless_accepted"].sum() == 20
    with pytest.raises(InputError, match="It takes about 59 more"):
        project.save(tmp_path / "model", min_precision=0.95)
    assert not (tmp_path / "model").exists()


def test_skipped_audits_count_as_errors(project):
    for _ in range(5):
        answer_audits(project, 18)
        project.skip(project.ask_audit())
        project.skip(project.ask_audit())
    acceptance = project.find_threshold(0.95)
    assert acceptance.audit_count == 100
    assert acceptance.threshold is None


def test_a_saved_model_abstains(project, tmp_path):
    answer_audits(project, 100)
    project.save(tmp_path / "model", min_precision=0.95)
    texts = ["money back", "hello there", ""]
    pipeline = pickle.loads(pickle.dumps(load_pipeline(tmp_path / "model")))
    table = pipeline.annotate_table(pl.DataFrame({"text": texts}))
    assert table["askless_labels"].to_list() == ["refund", None, None]
    assert table["askless_accepted"].to_list() == [True, False, False]
    model = askless.load(tmp_path / "model")
    assert model.predict(texts) == [{"refund"}, None, None]
    assert model.predict_proba(texts).shape == (3, 2)


@pytest.mark.parametrize("value", [0, 1, 95, "high"])
def test_the_precision_must_be_a_share(project, tmp_path, value):
    with pytest.raises(InputError, match="min_precision must be a number between 0 and 1"):
        project.export(tmp_path / "rows.csv", min_precision=value)


@pytest.mark.parametrize("task_name", TASK_NAMES)
def test_every_task_accepts_by_its_audits(task_name, tmp_path):
    example = load_example(task_name)
    with example.create_project(tmp_path / "project") as project:
        for ask in [project.ask] * 6 + [project.ask_audit] * 10:
            if (question := ask()) is not None:
                project.teach(question, example.get_true_answer(question))
        assert project.export(tmp_path / "rows.parquet", min_precision=0.1).threshold is not None
        project.save(tmp_path / "model", min_precision=0.1)
    assert pl.read_parquet(tmp_path / "rows.parquet")["askless_accepted"].any()
    assert load_pipeline(tmp_path / "model").annotate_table(example.items)["askless_accepted"].any()
